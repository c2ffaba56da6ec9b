"""Options and fixtures for the whole suite."""

import os
import shutil
import tempfile
from pathlib import Path

import django
import hypothesis
import pytest

from tests.support import programs
from tests.support.deployment import Deployment
from tests.support.endpoints import Endpoint
from tests.support.servers import Postgres, Redis

hypothesis.settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
hypothesis.settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--database", choices=["sqlite", "postgresql"], default="sqlite", help="for in-process tests")
    parser.addoption("--database-only", action="store_true", help="leave out tests that --database does not affect")


def pytest_configure(config):
    folder = tempfile.mkdtemp(prefix="reviewhub-tests-")
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    for name in [name for name in os.environ if name.startswith("REVIEWHUB_")]:
        del os.environ[name]
    os.environ["PATH"] = programs.search_path()
    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewhub.settings"
    os.environ["REVIEWHUB_DATA"] = folder
    os.environ["REVIEWHUB_SECRET_KEY"] = "a-key-that-only-the-test-suite-ever-uses"
    if config.getoption("database") == "postgresql":
        # The port is filled in when the first test that needs the server starts it.
        os.environ["REVIEWHUB_DATABASE_URL"] = "postgresql://postgres@127.0.0.1:1/reviewhub"
    django.setup()
    # A parallel worker that inherited this would load its settings too early, and share this process's database.
    del os.environ["DJANGO_SETTINGS_MODULE"]
    django.conf.settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    # Loaded here because its fixtures import models.
    if (Path(__file__).parent / "support" / "hub.py").exists():
        config.pluginmanager.import_plugin("tests.support.hub")


def pytest_collection_modifyitems(config, items):
    if config.getoption("database_only"):
        config.hook.pytest_deselected(items=[item for item in items if not uses_database(item)])
        items[:] = filter(uses_database, items)


def uses_database(item):
    fixtures = {"db", "transactional_db", "live_server", "django_db_setup"}
    return bool(item.get_closest_marker("django_db") or fixtures.intersection(item.fixturenames))


def require(*names):
    for name in names:
        if reason := programs.why_missing(name):
            pytest.skip(reason)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        require(*marker.args)


def refuse_skip_in_ci(report):
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI runs every test, but this one was not run. {report.longrepr[-1]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skip_in_ci((yield))


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    database = django.conf.settings.DATABASES["default"]
    if request.config.getoption("database") == "postgresql":
        database["PORT"] = request.getfixturevalue("postgres").port
    else:
        # A file, so that threads share it and lock it as they do in a real installation.
        database["TEST"]["NAME"] = database["NAME"]
        database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"


@pytest.fixture(scope="session")
def postgres():
    require("postgres")
    with Postgres(durable=False) as server:
        yield server


@pytest.fixture
def redis():
    require("redis-server")
    with Redis() as server:
        yield server


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        yield server


@pytest.fixture
def embedded(tmp_path):
    """One `serve` on SQLite, not yet started."""
    with Deployment(tmp_path / "hub") as deployment:
        yield deployment


@pytest.fixture
def production(tmp_path, postgres, redis):
    """`serve` and a `worker` on PostgreSQL and Redis, not yet started."""
    with Deployment(tmp_path / "hub", postgres=postgres, redis=redis) as deployment:
        yield deployment


@pytest.fixture(params=["embedded", "production"])
def deployment(request):
    """Each of the two ways to run, not yet started."""
    return request.getfixturevalue(request.param)
