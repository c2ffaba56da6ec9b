import re

import pytest

from tests.support.programs import CHECKOUT

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
QUICK_START = (CHECKOUT / "docs" / "quickstart.md").read_text()


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors_in(linked), f"{target}#{anchor}"


def test_every_test_that_the_guarantees_name_exists():
    named = set(re.findall(r"`(test_\w+)`", (CHECKOUT / "docs" / "guarantees.md").read_text()))
    sources = (path.read_text() for path in (CHECKOUT / "tests").rglob("test_*.py"))
    assert named
    assert (
        named - {name for source in sources for name in re.findall(r"^def (test_\w+)", source, re.MULTILINE)} == set()
    )


def test_the_requests_that_show_a_grant_work(hub):
    (_, signal), (_, redemption), (_, result) = re.findall(
        r"^api (\S+) '(.+?)'$", (CHECKOUT / "docs" / "api.md").read_text(), re.MULTILINE | re.DOTALL
    )
    case_id = hub.submitter.ok("signals", signal)["case_id"]
    assert hub.reviewer.decide(case_id).status_code == 201
    hub.submitter.ok(f"review-cases/{case_id}/redeem", redemption)
    assert hub.submitter.ok(f"review-cases/{case_id}/result", result)["status"] == "RESOLVED"


def test_the_quick_starts_configuration_loads(hub):
    assert "policy support@1" in hub.apply(re.search(r"```yaml\n(.+?)```", QUICK_START, re.DOTALL)[1]).changed
