from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.steps import NOTE, act, decided, refusal, waiting


def pages(caller, path, between=lambda page: None):
    while path:
        page = caller.get(path).data
        yield from page["results"]
        between(page["results"])
        path = page["next"]


def test_a_list_pages_stably_while_its_items_change_and_new_ones_arrive(hub):
    hub.configure()
    cases = [waiting(hub) for _ in range(7)]

    def churn(page):
        hub.reviewer.decide(page[0]["id"])
        act(hub.reviewer, cases[0], "escalate", reason="Sooner.")
        waiting(hub)

    assert [case["id"] for case in pages(hub.reviewer, "review-cases?status=WAITING_HUMAN&limit=3", churn)] == cases[
        ::-1
    ]


def test_every_list_of_a_case_pages_to_its_end(hub):
    hub.configure()
    for number in range(3):
        case_id = waiting(hub, subject="order:1", evidence=[{"text": str(number)}])
    decided(hub, NOTE, NOTE, NOTE)
    hub.run()
    for path in ("effects", *(f"review-cases/{case_id}/{part}" for part in ("events", "revisions", "signals"))):
        whole = hub.reviewer.get(path).data["results"]
        assert (len(whole) >= 3, list(pages(hub.reviewer, f"{path}?limit=2"))) == (True, whole)


def test_filters_narrow_a_list_of_scalars_whose_cost_does_not_grow(hub):
    hub.configure()
    one, two, three = decided(hub, subject="a&b"), waiting(hub, subject="a&b"), waiting(hub, domain="default")
    costs = set()
    for query, expected in [
        ("domain=&status=&subject=", [three, two, one]),
        ("domain=work&status=resolved", [one]),
        ("subject=a%26b", [two, one]),
    ]:
        with CaptureQueriesContext(connection) as captured:
            found = hub.reviewer.get(f"review-cases?{query}").data["results"]
        costs.add(len(captured))
        assert [case["id"] for case in found] == expected
        assert not any(isinstance(value, list | dict) for value in found[0].values())
    assert len(costs) == 1


def test_a_bad_query_is_refused_and_a_far_cursor_is_harmless(hub):
    bad = ["cursor=x", "limit=0", "status=LOST", "colour=red", "domain=a&domain=b", "subject=%00", "a=1&" * 2000]
    assert {refusal(hub.reviewer.get(f"review-cases?{query}")) for query in bad} == {(400, "invalid")}
    far = ["cursor=" + "9" * 400, "cursor=-" + "9" * 400, "incident=nonsense"]
    assert {hub.reviewer.get(f"review-cases?{query}").status_code for query in far} == {200}
