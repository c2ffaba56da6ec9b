from contextlib import closing

import pytest

from tests.client.desk import CONFIGURATION, Desk
from tests.support.deployment import Deployment


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    secret = {"REVIEWHUB_KEY_LEDGER": "whsec_" + "a" * 32}
    with Deployment(tmp_path_factory.mktemp("client"), env=secret) as deployment:
        deployment.apply(CONFIGURATION)
        tokens = {role: deployment.account(role, role) for role in ("submitter", "reviewer")}
        deployment.run("user", "reviewer", "--role=operator", "--role=authority")
        yield deployment.start(), tokens


@pytest.fixture
def desk(served, monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    with closing(Desk(*served)) as desk:
        yield desk


@pytest.fixture
def ran():
    return []


@pytest.fixture
def refund(ran):
    def refund(order: str, amount: float) -> str:
        """Refund an order."""
        ran.append((order, amount))
        if order == "broken":
            raise RuntimeError("The bank is closed.")
        return f"Refunded {amount:g} on {order}."

    return refund
