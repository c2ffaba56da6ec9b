"""The systems that ReviewHub is measured against. Each is installed in an environment of its own."""

import os
import subprocess

from tests.support.programs import CHECKOUT

PACKAGES = {
    "langgraph": ("langgraph==1.3.6", "langgraph-checkpoint-postgres==3.3.1", "psycopg[binary]"),
    "dbos": ("dbos==3.9.0",),
    "alerta": ("alerta-server[postgres]==9.1.0", "gunicorn"),
}
NO_TRACING = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false", "OTEL_SDK_DISABLED": "true"}


def python_of(peer):
    folder, uv = CHECKOUT / ".tools" / "peers" / peer, os.environ.get("UV", "uv")
    python = folder / "bin" / "python"
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, *PACKAGES[peer]], check=True)
    return python


def environment(**settings):
    """Nothing is inherited, so that no account of a tracing service reaches a peer."""
    return {"PATH": os.environ["PATH"], **NO_TRACING, **settings}
