import pytest

from cases.models import Case
from cases.panel import lookups
from tests.cases.panel.scripts import briefs_to, calls_of, crash, reviewed_by, row_of, run_until, run_until_only
from tests.support.endpoints import Reply
from tests.support.hub import OPPOSE, scripted

FOUND = {"results": [{"source": "archive", "text": "Signed for at 09:12.", "rank": 1}]}
ASKS = OPPOSE | {"queries": ["who signed"]}


def configure(hub, endpoint, *answers, reviewers=("first", "second"), search=None, **pack):
    archive = {"id": "archive", "url": endpoint.on("/search", *answers), **(search or {})}
    hub.configure(reviewers, search=[archive], **pack)
    hub.answers["second"] = ASKS


def look_ups(case):
    return [(call.body["query"], call.failure or call.state) for call in calls_of(case) if call.seat < 0]


def test_a_query_runs_once_and_what_it_finds_joins_the_next_round(hub, endpoint, monkeypatch):
    monkeypatch.setenv("REVIEWHUB_KEY_SEARCH", "a-test-key")
    configure(hub, endpoint, FOUND, search={"secret_env": "REVIEWHUB_KEY_SEARCH"}, redact=["signed$"])
    case = hub.review()
    (request,) = endpoint.received("/search")
    assert request.json == {"case_id": case["id"], "query": "who [redacted]"}
    assert request.headers["Authorization"] == "Bearer a-test-key"
    assert [[item.text for item in brief.evidence] for brief in briefs_to(hub, "first")] == [
        [],
        ["Signed for at 09:12."],
    ]
    assert (case["revision"], case["evidence"][0]["added_by"]) == (1, "search:archive")
    assert (case["budget"]["spent"]["queries"], case["budget"]["spent"]["calls"]) == (1, 4)


def test_queries_stop_at_their_budget(hub, endpoint):
    configure(hub, endpoint, FOUND, **reviewed_by(strategy="dual", budget={"max_external_queries": 3}))
    hub.answers["second"] = lambda brief: OPPOSE | {"queries": [f"{brief.round} a", f"{brief.round} b"]}
    assert [query for query, _ in look_ups(hub.review())] == ["1 a", "1 b", "2 a"]


def test_nothing_is_looked_up_when_no_round_is_left_to_read_it(hub, endpoint):
    configure(hub, endpoint, FOUND, **reviewed_by(strategy="dual", budget={"max_rounds": 1}))
    assert (hub.review()["stop_reason"], endpoint.requests) == ("BUDGET_EXHAUSTED", [])


@pytest.mark.parametrize(
    ("reply", "failure"),
    [(Reply(status=500), "server_error"), ({"results": "none"}, "invalid"), (Reply(hang=True), "timeout")],
)
def test_a_failed_look_up_is_kept_with_its_query_and_the_review_goes_on(hub, endpoint, reply, failure):
    configure(hub, endpoint, reply, search={"timeout": 0.2} if failure == "timeout" else {})
    hub.answers["second"] = lambda brief: ASKS if brief.round == 1 else OPPOSE
    case = hub.review()
    assert (look_ups(case), case["stop_reason"]) == ([("who signed", failure)], "NO_NEW_EVIDENCE")


def test_a_look_up_lost_with_its_worker_is_charged_and_made_again(hub, endpoint):
    configure(hub, endpoint, Reply(hang=True), FOUND)
    case_id = hub.submitter.send(statement="It is so.")
    run_until(hub, lambda: endpoint.requests)
    crash(hub)
    hub.run()
    case = hub.reviewer.case(case_id)
    assert look_ups(case) == [("who signed", "lost"), ("who signed", "answered")]
    assert (len(case["evidence"]), case["budget"]["spent"]["queries"]) == (1, 2)


def test_a_look_up_dropped_while_the_case_was_deferred_is_made_when_it_comes_back(hub, endpoint, monkeypatch):
    configure(hub, endpoint, FOUND)
    case_id = hub.submitter.send(statement="It is so.")
    with monkeypatch.context() as busy:
        busy.setattr(lookups, "SLOTS", 0)
        hub.run()
    assert hub.reviewer.decide(case_id, "DEFER", wake_on="evidence").status_code == 201
    hub.run()
    hub.reviewer.ok(f"review-cases/{case_id}/resume")
    hub.run()
    assert look_ups(case_id) == [("who signed", "dropped"), ("who signed", "answered")]


def test_a_query_is_not_sent_to_an_endpoint_whose_clearance_was_lowered_meanwhile(hub, endpoint, monkeypatch):
    configure(hub, endpoint, FOUND)
    case_id = hub.submitter.send(statement="It is so.", evidence=[{"text": "For staff only."}])
    with monkeypatch.context() as busy:
        busy.setattr(lookups, "SLOTS", 0)
        hub.run()
    configure(hub, endpoint, FOUND, search={"clearance": "public"})
    hub.run()
    assert (look_ups(case_id), endpoint.requests) == ([("who signed", "unavailable")], [])
    assert row_of(case_id).status == "WAITING_HUMAN"


def test_results_are_as_restricted_as_the_query_that_they_may_echo(hub, endpoint):
    reviewers = ["first", scripted("second", clearance="local_only")]

    def echo(request):
        return {"results": [{"text": f"Nothing on {request.json['query']}", "sensitivity": "public"}]}

    configure(hub, endpoint, echo, reviewers=reviewers, search={"clearance": "local_only"})
    case = hub.review(evidence=[{"text": "Who signed is a secret.", "sensitivity": "local_only"}])
    assert [item["sensitivity"] for item in case["evidence"]] == ["local_only"] * 2
    assert [brief.evidence for brief in briefs_to(hub, "first")] == [[], []]


def test_a_hanging_endpoint_takes_no_slot_from_another(hub, endpoint, monkeypatch):
    monkeypatch.setattr(lookups, "SLOTS", 2)
    configure(hub, endpoint, FOUND)
    stuck = {"id": "archive", "url": endpoint.on("/stuck", Reply(hang=True)), "timeout": 120}
    hub.apply({"domains": [{"id": "other", "search": [stuck]}]})
    for number in range(3):
        hub.submitter.send(domain="other", statement=f"Claim {number}.")
    run_until(hub, lambda: len(endpoint.received("/stuck")) == 2)

    case_id = hub.submitter.send(statement="It is so.")
    run_until_only(hub, 2)
    assert (row_of(case_id).status, look_ups(case_id)) == ("WAITING_HUMAN", [("who signed", "answered")])
    assert Case.objects.filter(domain="other", status="REVIEWING").count() == 3
