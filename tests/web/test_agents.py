import pytest

from tests.support.agents import Commons
from tests.web.test_query_counts import queries_of

AGENT = "/agents/work/mallory"
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def commons(hub):
    hub.configure()
    return Commons(hub)


def test_an_authority_confirms_misconduct_and_lifts_the_sanction(hub, commons, pages_of):
    authority, (mallory,) = pages_of(hub.authority), commons.agents("mallory")
    assert "No agent has any standing yet" in authority.read("/agents")
    assert AGENT in authority.read("/agents", q="mallory")
    (record,) = commons.earn(mallory, 1, "REJECT")
    assert record["statement"] in authority.read(AGENT)
    assert "Ban it instead" not in authority.read(f"{AGENT}/misconduct")
    sent = {"misconduct": "fabrication", "reason": MARKUP}
    refused = authority.post(f"{AGENT}/misconduct", case="RC-999", **sent)
    assert list(refused.context["form"].errors) == ["case"]

    assert authority.post(f"{AGENT}/misconduct", case=record["case_id"], ban="on", **sent).url == AGENT
    (sanction,) = mallory.get("sanctions").data["results"]
    assert sanction["step"] == "warning"
    assert "10 acts an hour, for 7 days" in authority.read(f"{AGENT}/misconduct")
    for path in (AGENT, "/sanctions"):
        assert "&lt;img" in authority.read(path)
        assert MARKUP not in authority.read(path)
    assert "/lift" not in pages_of(hub.auditor).read(AGENT)
    assert authority.post(f"/sanctions/{sanction['id']}/lift", reason="A mistake.").url == AGENT
    assert "Warning, lifted" in authority.read(AGENT)


def test_the_pages_make_a_fixed_number_of_queries(hub, commons, pages_of):
    auditor, (mallory,) = pages_of(hub.auditor), commons.agents("mallory")

    def counts_with(*names):
        for agent in (mallory, *commons.agents(*names)):
            commons.earn(agent, 1)
            commons.sanction(agent)
        return [queries_of(auditor.get, path) for path in ("/agents", AGENT, "/sanctions")]

    counts_with()
    assert counts_with("ann") == counts_with("bob", "cy", "dee") == [8, 10, 6]
