import pytest

from reviewers.models import Reviewer
from tests.cases.panel.scripts import AUTO, COURIER, ending_of, reviewed_by, says
from tests.support.hub import OPPOSE, SUPPORT

OUTSIDE = {"id": "outside", "kind": "external", "account": "agent", "timeout": 600}
DISSENT = says("oppose", "It was signed for.", new_evidence=[{"text": "A signature."}], flagged_evidence=["E1"])


def seat_agent(hub, reviewers=("first", OUTSIDE), **pack):
    hub.configure(reviewers, **{"mode": AUTO, **pack})
    return hub.review(evidence=[COURIER])["id"]


def seats_of(agent):
    return agent.get("seats").data["results"]


def refusal(response):
    return response.status_code, response.data["code"]


def test_an_agent_fetches_its_seat_and_posts_a_review_and_waiting_for_it_is_free(hub):
    case_id = seat_agent(hub)
    (seat,) = seats_of(hub.agent)
    assert (hub.reviewer.case(case_id)["status"], seat["brief"]["case_id"]) == ("ASSIGNED", case_id)
    hub.wait(seconds=590)
    receipt = hub.agent.ok(f"review-cases/{case_id}/reviews", SUPPORT)
    assert (hub.reviewer.case(case_id)["outcome"], seats_of(hub.agent)) == ("APPROVED", [])

    assert hub.agent.ok(f"review-cases/{case_id}/reviews", SUPPORT) == receipt
    assert refusal(hub.agent.post(f"review-cases/{case_id}/reviews", OPPOSE)) == (409, "no_seat")


def test_a_review_after_the_deadline_is_refused_even_before_any_worker_has_noticed(hub):
    case_id = seat_agent(hub)
    hub.jump(seconds=601)
    assert refusal(hub.agent.post(f"review-cases/{case_id}/reviews", SUPPORT)) == (409, "no_seat")
    hub.run()
    assert ending_of(hub.reviewer.case(case_id)) == ("WAITING_HUMAN", "HUMAN_REQUIRED", "no_quorum")
    assert Reviewer.objects.get(id="outside").recent_calls == "t"


def test_only_the_agent_that_holds_the_seat_may_fill_it(hub):
    case_id = seat_agent(hub)
    callers = (hub.second_agent, hub.reviewer, hub.submitter)
    assert [caller.post(f"review-cases/{case_id}/reviews", SUPPORT).status_code for caller in callers] == [
        404,
        403,
        403,
    ]
    assert seats_of(hub.second_agent) == []


@pytest.mark.parametrize("roles", [["agent"], ["agent", "submitter"], ["agent", "auditor"]])
def test_no_route_tells_an_agent_what_another_seat_said_in_an_open_round(hub, roles):
    agent = hub.account("agent", *roles)
    hub.answers["first"] = DISSENT
    case_id = seat_agent(hub)
    case = f"review-cases/{case_id}"
    paths = ("seats", "review-cases", case, f"{case}/events", f"{case}/revisions", "reviewers")
    told = b"".join(agent.get(path).content for path in paths).decode()
    assert case_id in told
    assert [word for word in ("oppose", "signed for", "signature", '"flagged":true') if word in told] == []

    agent.ok(f"{case}/reviews", SUPPORT)
    assert seats_of(agent)[0]["brief"]["arguments"][0]["claim"] == "It was signed for."


def test_a_review_written_for_an_earlier_revision_cannot_approve_the_new_one(hub):
    case_id = seat_agent(hub)
    hub.submitter.ok(f"review-cases/{case_id}/evidence", text="It turned up after all.")
    hub.run()
    path = f"review-cases/{case_id}/reviews"
    assert refusal(hub.agent.post(path, SUPPORT | {"revision": 1})) == (409, "no_seat")
    assert refusal(hub.agent.post(path, SUPPORT)) == (409, "stale_revision")
    assert [seat["brief"]["revision"] for seat in seats_of(hub.agent)] == [2]
    assert hub.agent.ok(path, SUPPORT | {"revision": 2})["revision"] == 2


def test_an_agent_with_two_seats_must_say_which_it_answers(hub):
    roles = ["primary", "challenger"]
    path = f"review-cases/{seat_agent(hub, [OUTSIDE | {'roles': roles}], **reviewed_by(seats=roles))}/reviews"
    assert refusal(hub.agent.post(path, SUPPORT)) == (409, "which_seat")
    assert [hub.agent.ok(path, SUPPORT | {"seat": 1})["seat"] for _ in range(2)] == [1, 1]
    assert [seat["seat"] for seat in seats_of(hub.agent)] == [0]


def test_an_agent_has_no_seat_on_a_case_that_it_sent(hub):
    agent = hub.account("agent", "agent", "submitter")
    hub.configure([OUTSIDE], mode=AUTO)
    case_id = agent.send(statement="My own work is good.")
    hub.run()
    assert (seats_of(agent), hub.reviewer.case(case_id)["status"]) == ([], "WAITING_HUMAN")


@pytest.mark.parametrize(("change", "seats"), [({"family": "other"}, 1), ({"clearance": "public"}, 0)])
def test_an_agent_keeps_its_seat_through_a_change_unless_its_clearance_changes(hub, change, seats):
    seat_agent(hub)
    hub.apply({"reviewers": [OUTSIDE | change]})
    assert len(seats_of(hub.agent)) == seats


def test_an_agent_that_is_cut_off_loses_its_seat_to_another_reviewer_and_is_not_blamed(hub):
    case_id = seat_agent(hub, [OUTSIDE, "spare"], **reviewed_by(strategy="single"))
    hub.operator.ok("reviewers/outside/breaker", action="open", reason="Its token has leaked.")
    assert refusal(hub.agent.post(f"review-cases/{case_id}/reviews", SUPPORT)) == (409, "no_seat")
    hub.wait(seconds=601)
    assert [review["reviewer"] for review in hub.reviewer.case(case_id)["reviews"]] == ["spare"]
    assert Reviewer.objects.get(id="outside").recent_calls == ""


def test_a_quarantined_case_is_hidden_from_the_agent_seated_on_it(hub):
    case_id = seat_agent(hub)
    hub.reviewer.ok(f"review-cases/{case_id}/quarantine", scope="case", reason="Looks hostile.")
    assert (seats_of(hub.agent), hub.agent.post(f"review-cases/{case_id}/reviews", SUPPORT).status_code) == ([], 404)
