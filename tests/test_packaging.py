"""ReviewHub as it is installed, in an environment of its own and away from the checkout."""

import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from tests.client.desk import APPROVE, Desk
from tests.support.deployment import Deployment
from tests.support.main_job import Refunds
from tests.support.programs import CHECKOUT

pytestmark = [pytest.mark.needs("uv", "git"), pytest.mark.timeout(900)]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder, project="."):
    run("uv", "build", "--quiet", "--python", sys.executable, "--out-dir", folder, cwd=CHECKOUT / project)
    (file,) = folder.glob("*.whl")
    return file


def git_url(folder, project=None):
    """A repository of the files as they are now, committed or not."""
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", *settings, "commit", "--quiet", "--message", "Snapshot", cwd=folder)
    return f"git+{folder.as_uri()}" + (f"#subdirectory={project}" if project else "")


def install(package, folder):
    environment = folder / "environment"
    run("uv", "venv", "--quiet", "--python", sys.executable, environment, cwd=folder)
    pins = ["--constraint", CHECKOUT / "constraints.txt"]
    run("uv", "pip", "install", "--quiet", "--python", environment, *pins, package, cwd=folder)
    return environment


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_runs_the_main_job_and_serves_its_pages(package, tmp_path, endpoint):
    environment = install(package(tmp_path / "source"), tmp_path)
    with Deployment(tmp_path / "hub", program=[environment / "bin" / "reviewhub"]) as hub:
        hub.env.pop("PYTHONPATH", None)
        refunds = Refunds(hub, endpoint)
        hub.start()
        refunds.run()

        browser = hub.client()
        page = browser.get(hub.url, follow_redirects=True).raise_for_status()
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert "ReviewHub" in page.text
        assert {browser.get(hub.url + asset).status_code for asset in assets} == {200}


ALONE = """
import importlib.resources, importlib.util, sys
from reviewhub_client import ReviewHub

assert not any(map(importlib.util.find_spec, ["django", "reviewhub", "cases", "langchain", "mcp"]))
assert importlib.resources.files("reviewhub_client").joinpath("py.typed").is_file()

@ReviewHub(*sys.argv[1:]).requires_approval()
def refund(order: str):
    print("Refunded", order)

refund("A")
"""


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_client_installs_alone_and_protects_a_call(package, tmp_path, embedded):
    programs = install(package(tmp_path / "source", "client"), tmp_path) / "bin"
    tokens = {role: embedded.account(role, role) for role in ("submitter", "reviewer")}
    with closing(Desk(embedded.start(), tokens)) as desk, desk.answering(APPROVE):
        assert (
            run(programs / "python", "-I", "-c", ALONE, desk.url, tokens["submitter"], cwd=tmp_path) == "Refunded A\n"
        )
    proxy = subprocess.run([programs / "reviewhub-mcp", "http://127.0.0.1:9"], capture_output=True, text=True)
    assert "reviewhub-client[mcp]" in proxy.stderr
