import re
import shlex
import subprocess

from tests.support.programs import CHECKOUT


def examples_in(page, language):
    """The fenced blocks of one page of the manual."""
    return re.findall(rf"^```{language}\n(.+?)^```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def in_shell(deployment, commands, check=True):
    """Runs them as a user would type them, and returns all that they print."""
    script = f'reviewhub() {{ {shlex.join(map(str, deployment.program))} "$@"; }}\n{commands}'
    options = {"env": deployment.env, "cwd": deployment.folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(["sh", "-ec", script], check=check, text=True, **options).stdout
