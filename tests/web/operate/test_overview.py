import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases.models import Case
from effects.webhooks import Result
from policies.models import Domain
from reviewhub.metrics.measures import MEASURES
from reviewhub.tasks.lanes import beat_heart
from tests.support import trouble

PINNED = {
    "/operations": 26,
    "/operations?period=30d": 26,
    "/operations/quality": 7,
    "/operations/cases/opened": 7,
    "/operations/sla-misses": 7,
    "/operations/set-aside": 7,
    "/operations/drift": 7,
    "/effects": 7,
    "/effects/all": 6,
    "/incidents": 6,
    "/quarantines": 5,
    "/quarantines/locks": 5,
}


@pytest.fixture
def operator(hub, pages_of):
    trouble.two_domains(hub)
    return pages_of(hub.operator)


def stats(page):
    return dict(re.findall(r'id="stat-(\w+)"[^>]*>[^<]*<strong>([^<]*)', page))


def labels(response):
    return [getattr(row, "case", row).label for row in response.context["page"].rows]


def test_the_headline_figures_are_right(hub, operator):
    for _ in range(3):
        trouble.note(hub)
    decided, _ = trouble.refund(hub), trouble.refund(hub, "order:2", domain="other")
    hub.wait(days=2)
    hub.reviewer.decide(decided)
    hub.run()

    page = operator.read("/operations", period="7d")
    shown = stats(page)
    assert shown.pop("time").endswith(" s")
    assert shown == {"waiting": "1", "overdue": "1", "alone": "75%", "cost": "$0.020"}
    assert "2 missed in this period" in page
    assert stats(operator.read("/operations"))["alone"] == "0%"
    assert stats(operator.read("/operations", domain="work", period="7d"))["waiting"] == "0"


def test_an_empty_installation_shows_no_invented_figure(operator):
    assert stats(operator.read("/operations")) == {
        "waiting": "0",
        "overdue": "0",
        "alone": "–",
        "time": "–",
        "cost": "–",
    }


def test_a_figure_and_a_bar_each_lead_to_their_cases(hub, operator):
    earlier = trouble.note(hub)
    hub.wait(hours=2)
    later, _ = trouble.note(hub), trouble.refund(hub)
    context = operator.get("/operations").context
    assert labels(operator.client.get(context["links"]["alone"])) == [later, earlier]
    bar = context["charts"]["flow"].table[-3]
    assert (bar["name"], bar["cells"]) == ("2 Jan, 12:00", ["1", "0", "0", "1"])
    assert labels(operator.client.get(bar["link"])) == [earlier]


def test_a_chart_is_drawn_to_scale_and_labelled_in_the_readers_zone(hub, operator):
    trouble.note(hub)
    hub.wait(hours=1)
    for _ in range(4):
        trouble.note(hub)
    operator.client.cookies["reviewhub_zone"] = "Asia/Taipei"
    page = operator.read("/operations")
    assert re.findall(r'<rect class="series-green"[^>]*height="([\d.]+)"', page) == ["36.5", "149.0"]
    assert "<title>2 Jan, 21:00: Automatic 4, By a person 0, Cancelled 0, Opened 4</title>" in page


def test_foreign_and_quarantined_cases_are_in_no_figure_or_list(hub, operator, pages_of):
    trouble.undelivered(hub, target="order:secret", domain="other", statement="Secret.")
    trouble.refund(hub, "order:secret-2", domain="other", statement="Secret.")
    held = trouble.undelivered(hub, target="order:secret-3", statement="Secret.")
    trouble.quarantined(hub, held.case.label)
    trouble.quarantined(hub, trouble.refund(hub, "order:secret-4", statement="Secret."))
    own = trouble.refund(hub)
    hub.wait(days=2)
    # Being a reviewer in the other domain shows its cases elsewhere, but not its operations.
    local = hub.account("local", "operator", domains=["work"])
    hub.grant(local, "reviewer", domains=["other"])
    pages = pages_of(local)

    context = pages.get("/operations", period="7d").context
    assert (context["total"]["opened"], context["open_now"]["with_people"], context["overdue_count"]) == (1, 1, 1)
    assert [use.domain for use in context["daily_use"]] == []
    for path in (*PINNED, *(f"/operations/cases/{name}" for name in MEASURES)):
        assert "secret" not in pages.read(path, period="7d").lower()
    assert labels(pages.get("/operations/sla-misses")) == [own]
    assert pages.get("/operations", domain="other").status_code == 400
    assert pages.get(f"/effects/{held.key}").status_code == 404


def test_a_miss_is_listed_even_while_no_worker_runs(hub, operator):
    case_id = hub.submitter.send(statement="Nobody has looked.")
    hub.jump(days=8)
    assert labels(operator.get("/operations/sla-misses")) == [case_id]
    assert "No worker is running" in operator.read("/operations")


def test_workers_are_healthy_only_while_they_beat_and_keep_up(hub, operator):
    trouble.note(hub)
    beat_heart()
    assert "Workers and timers healthy" in operator.read("/operations")

    hub.submitter.send(statement="It waits for a panel.")
    hub.jump(minutes=5)
    beat_heart()
    response = operator.get("/operations")
    assert "Workers are behind" in response.text
    assert list(response.context["workers"].late) == ["Seating panels", "These figures"]


def test_a_daily_cap_that_nears_and_a_pause_are_announced(hub, operator):
    trouble.two_domains(hub, daily={"calls": 5})
    trouble.note(hub)
    assert "daily cap" not in operator.read("/operations")
    trouble.note(hub)
    Domain.objects.filter(id="other").update(degrade_reason="People overturned 12 of 30.")
    page = unescape(operator.read("/operations"))
    assert "work has used 80% of its daily cap" in page
    assert "Automatic decisions are paused in other.</strong> <bdi>People overturned 12 of 30." in page


def test_cases_set_aside_are_listed_with_why(hub, operator):
    doubtful, faulted = trouble.undelivered(hub).case.label, trouble.refund(hub)
    trouble.refund(hub, "order:2")
    Case.objects.filter(id=faulted.removeprefix("RC-")).update(wait_reason="system_fault")
    response = operator.get("/operations/set-aside")
    assert labels(response) == [doubtful, faulted]
    assert "A fault stopped the review" in response.text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/operations?period=1y", 400),
        ("/operations/cases/opened?start=99999999999999999999", 400),
        ("/operations/cases/opened?after=soon&after=1", 400),
        ("/operations/cases/nothing", 404),
        ("/effects/all?status=lost", 400),
        ("/incidents/reports/99999999999999999999", 404),
        ("/quarantines/99999999999999999999", 404),
    ],
)
def test_a_bad_address_is_refused_in_words(operator, path, status):
    assert operator.client.get(path).status_code == status


def test_a_reviewer_may_not_see_operations(reviewer):
    assert {reviewer.get(path).status_code for path in PINNED if not path.startswith("/quarantines")} == {403}


def test_each_page_makes_a_fixed_number_of_queries(hub, operator, pages_of):
    pages = pages_of(hub.auditor)

    def counts_after(names):
        for name in names:
            trouble.undelivered(hub, Result.NO_ANSWER, f"order:{name}")
            trouble.quarantined(hub, trouble.refund(hub, f"held:{name}"))
            trouble.locked(hub, f"locked:{name}")
            hub.auditor.post(f"review-cases/{trouble.note(hub, domain='other')}/recompute")
        hub.wait(days=2)
        trouble.note(hub)
        counted = {}
        for path in PINNED:
            with CaptureQueriesContext(connection) as queries:
                assert pages.client.get(path).status_code == 200
            counted[path] = len(queries)
        return counted

    assert counts_after("a") == PINNED
    assert counts_after("bcde") == PINNED
