"""ReviewHub as it is installed, in an environment of its own and away from the checkout."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.deployment import Deployment
from tests.support.main_job import Refunds
from tests.support.programs import CHECKOUT

pytestmark = [pytest.mark.needs("uv", "git"), pytest.mark.timeout(900)]


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    run("uv", "build", "--quiet", "--python", sys.executable, "--out-dir", folder, cwd=CHECKOUT)
    (file,) = folder.glob("*.whl")
    return file


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", *settings, "commit", "--quiet", "--message", "Snapshot", cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_package_runs_the_main_job_and_serves_its_pages(package, tmp_path, endpoint):
    environment = tmp_path / "environment"
    run("uv", "venv", "--quiet", "--python", sys.executable, environment, cwd=tmp_path)
    pins = ["--constraint", CHECKOUT / "constraints.txt"]
    run("uv", "pip", "install", "--quiet", "--python", environment, *pins, package(tmp_path / "source"), cwd=tmp_path)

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
