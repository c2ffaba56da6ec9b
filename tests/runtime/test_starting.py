import socket
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.servers import free_port

USER = ("user", "reviewer", "--role", "reviewer")


def refusal(deployment, *arguments, **variables):
    """What a command says as it refuses to run."""
    result = deployment.run(*arguments, check=False, env={f"REVIEWHUB_{k}": v for k, v in variables.items()})
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def test_help_lists_our_commands_and_writes_nothing(embedded):
    listing = embedded.run("--help").stdout

    assert {"serve", "worker", "apply", "user", "token"} <= {line.split()[0] for line in listing.splitlines() if line}
    assert "--port" in embedded.run("serve", "--help").stdout
    assert "no command 'srve'" in refusal(embedded, "srve")
    assert not embedded.data.exists()


def test_commands_that_start_together_on_an_empty_database_share_one_private_key(deployment):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda name: deployment.run("user", name, "--role", "reviewer"), ["one", "two", "three"]))

    assert deployment.run("token", "three").stdout
    assert (deployment.data / "secret.key").read_text()
    for path in (deployment.data, *deployment.data.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_process_without_the_original_key_refuses_to_start(deployment):
    deployment.run(*USER)
    key_file = deployment.data / "secret.key"
    key = key_file.read_text().strip()
    serve = ("serve", "--port", deployment.port)

    assert "not the one" in refusal(deployment, *serve, SECRET_KEY="another key" * 4)
    key_file.unlink()
    assert "original key" in refusal(deployment, *serve)
    assert not key_file.exists()
    assert deployment.run("token", "reviewer", env={"REVIEWHUB_SECRET_KEY": key}).stdout


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("LEASE_SECONDS", "31"),
        ("DATABASE_URL", "mysql://root:hidden@localhost/reviewhub"),
        ("DATABASE_URL", "postgresql://localhost"),
        ("DATABASE_URL", "sqlite://:memory:"),
        ("REDIS_URL", "localhost:6379"),
        ("REQUIRE_TOTP", "true"),
        ("OIDC_CLIENT_ID", "without-an-issuer"),
        ("BASE_URL", "https://example.com/review"),
    ],
)
def test_a_bad_setting_is_named(embedded, name, value):
    message = refusal(embedded, *USER, **{name: value})

    assert f"REVIEWHUB_{name}" in message
    assert "hidden" not in message


def test_what_stands_in_the_way_of_a_start_is_named(embedded):
    nobody = f"user:hidden@127.0.0.1:{free_port()}"

    assert "at least 32 characters" in refusal(embedded, *USER, SECRET_KEY="short")
    assert "REVIEWHUB_REDIS_URL is not set" in refusal(embedded, "worker")
    no_database = refusal(embedded, *USER, DATABASE_URL=f"postgresql://{nobody}/reviewhub")
    no_redis = refusal(embedded, "worker", REDIS_URL=f"redis://{nobody}/0")
    assert no_database.startswith("Cannot use the database")
    assert no_redis.startswith("Cannot reach Redis")
    assert "hidden" not in no_database + no_redis
    # As another ReviewHub would hold it.
    with socket.create_server(("127.0.0.1", embedded.port), reuse_port=True):
        assert "already in use" in refusal(embedded, "serve", "--port", embedded.port)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_a_database_that_cannot_hold_every_text_is_refused(embedded, postgres, encoding):
    url = postgres.create_database(f"ENCODING '{encoding}' TEMPLATE template0")
    assert f"its encoding is {encoding}" in refusal(embedded, *USER, DATABASE_URL=url)


def test_the_servers_own_isolation_level_is_not_taken_over(embedded, postgres):
    embedded.env["REVIEWHUB_DATABASE_URL"] = postgres.create_database()
    embedded.env["PGOPTIONS"] = "-c default_transaction_isolation=serializable"
    asking = "from django.db import connection as c; print(c.cursor().execute('SHOW transaction_isolation').fetchone())"
    assert "read committed" in embedded.run("shell", "--no-imports", "--command", asking).stdout
