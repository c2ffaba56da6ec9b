from functools import partial

import pytest

from reviewers.standing.models import Sanction
from tests.support.agents import outside
from tests.support.hub import effect
from tests.support.records import COUNTER, PROOF
from tests.support.steps import at_once

WHY = {"reason": "The source is real, and only moved."}


@pytest.fixture
def mallory(hub, commons):
    return hub.account("mallory", "agent", "submitter")


def states(agent):
    return [(one["step"], one["state"]) for one in reversed(agent.get("sanctions").data["results"])]


def test_an_agent_is_sanctioned_step_by_step_and_only_an_admin_bans(hub, commons, mallory):
    hub.configure(standing={"limited_to": 2})
    cases = [commons.write(mallory)["case_id"] for _ in range(4)]
    assert commons.accuse(mallory, cases[0]).data["step"] == "warning"
    assert commons.accuse(mallory, cases[0]).data["code"] == "already_sanctioned"
    for _ in range(3):
        commons.write(mallory)

    assert commons.accuse(mallory, cases[1]).data["step"] == "rate_limit"
    replies = [commons.post(f"Claim {number}.", mallory) for number in range(3)]
    assert [reply.status_code for reply in replies] == [201, 201, 429]
    assert 3500 < int(replies[2]["Retry-After"]) <= 3600
    hub.jump(hours=1)
    batch = mallory.post("signals", [{"domain": "work", "statement": f"Signal {number}."} for number in range(3)])
    assert [reply.get("code") for reply in batch.data] == [None, None, "rate_limited"]

    assert [commons.accuse(mallory, case).data["step"] for case in cases[2:]] == ["suspension"] * 2
    assert commons.post(by=mallory).data["code"] == "suspended"
    assert commons.accuse(mallory, cases[3], ban=True).status_code == 403
    ban = commons.accuse(mallory, cases[3], hub.admin, ban=True).data
    hub.jump(days=100)
    assert commons.post(by=mallory).data["code"] == "banned"
    assert hub.authority.post(f"sanctions/{ban['id']}/lift", WHY).status_code == 403
    assert hub.admin.ok(f"sanctions/{ban['id']}/lift", WHY)["state"] == "lifted"
    assert commons.post(by=mallory).status_code == 201


def test_acts_sent_at_once_do_not_pass_the_rate_limit(hub, commons, mallory):
    hub.configure(standing={"limited_to": 3})
    waiting = [mallory.send(statement=f"Waiting {number}.") for number in range(4)]
    commons.sanction(mallory, 2)
    acts = [partial(mallory.post, "signals", domain="work", statement=f"Signal {number}.") for number in range(4)]
    acts += [partial(commons.post, f"Claim {number}.", mallory) for number in range(4)]
    acts += [partial(mallory.post, f"review-cases/{case_id}/evidence", text="Seen.") for case_id in waiting]
    assert sorted(reply.status_code for reply in at_once(*acts)) == [201] * 3 + [429] * 9


def test_sanctions_end_and_then_fade(hub, commons, mallory):
    commons.sanction(mallory, 3)
    assert states(mallory) == [("warning", "on_record"), ("rate_limit", "in_force"), ("suspension", "in_force")]
    hub.jump(days=15)
    assert (commons.standing(mallory)["restriction"], commons.post(by=mallory).status_code) == (None, 201)
    hub.jump(days=85)
    assert [state for _, state in states(mallory)] == ["faded", "faded", "on_record"]
    assert commons.sanction(mallory)["step"] == "rate_limit"
    hub.jump(days=100)
    assert commons.sanction(mallory)["step"] == "warning"


def test_a_suspension_binds_every_act_in_its_domain_but_winding_up(hub, commons, mallory):
    record = commons.asserted()
    granted, used, waiting = (mallory.send(effects=[effect("send_email", name)]) for name in "abc")
    refused = mallory.send(statement="It is so.")
    hub.run()
    for case_id, decision in ((granted, "APPROVE"), (used, "APPROVE"), (refused, "REJECT")):
        hub.reviewer.decide(case_id, decision)
    mallory.ok(f"review-cases/{used}/redeem", **effect("send_email", "b"), attempt="one")
    hub.configure([outside("mallory", domains=["work"])])
    seat = hub.review()["id"]
    assert commons.seated([mallory], seat) == [mallory]
    commons.sanction(mallory, 3)

    version, signal = {"version": record["version"]}, {"domain": "work", "statement": "More."}
    alert = {"status": "firing", "labels": {"alertname": "Down"}, "startsAt": "2030-01-02T11:00:00Z"}
    acts = {
        "signals": signal,
        "review-cases": signal,
        "signals/cloudevents?domain=work": {"specversion": "1.0", "id": "1", "source": "shop", "type": "placed"},
        "signals/alertmanager?domain=work": {"alerts": [alert]},
        "records": signal | {"evidence": PROOF},
        f"records/{record['id']}/qualify": version | {"qualification": "Roughly."},
        f"records/{record['id']}/dispute": version | WHY | {"evidence": COUNTER},
        f"review-cases/{waiting}/evidence": {"text": "Seen."},
        f"review-cases/{waiting}/escalate": WHY,
        f"review-cases/{refused}/appeal": WHY,
        f"review-cases/{granted}/redeem": effect("send_email", "a") | {"attempt": "one"},
        f"review-cases/{seat}/reviews": {"verdict": "support", "confidence": 0.9},
    }
    assert {path: mallory.post(path, body).data.get("code") for path, body in acts.items()} == dict.fromkeys(
        acts, "suspended"
    )
    assert mallory.get("seats").data["results"] == []
    assert hub.review(statement="Another was lost.")["status"] == "WAITING_HUMAN"
    hub.wait(hours=2)
    assert (hub.auditor.case(seat)["status"], commons.standing(mallory)["health"]) == ("WAITING_HUMAN", "healthy")

    mallory.ok(f"review-cases/{used}/result", status="committed")
    mallory.ok(f"review-cases/{waiting}/cancel")
    mallory.ok("signals", domain="default", statement="Elsewhere.")


def test_an_appeal_is_a_case_for_another_authority_and_lifts_the_sanction_if_upheld(hub, commons, mallory):
    sanction = commons.sanction(mallory, 3)
    path = f"sanctions/{sanction['id']}/appeal"
    assert hub.authority.post(path, WHY).status_code == 403
    assert mallory.post(path, reason=" ").status_code == 400
    case_id = mallory.ok(path, WHY)["appeal_case_id"]
    assert mallory.post(path, WHY).data["code"] == "already_appealed"
    assert hub.reviewer.case(case_id)["evidence"][-1]["text"] == WHY["reason"]

    assert hub.authority.decide(case_id).data["code"] == "own_decision"
    hub.reviewer.decide(case_id)
    hub.run()
    assert commons.standing(mallory)["restriction"] == "suspension"
    assert hub.second_authority.decide(case_id).status_code == 201
    hub.run()
    assert mallory.get("sanctions").data["results"][0]["appeal"] == "upheld"
    assert (commons.standing(mallory)["restriction"], commons.post(by=mallory).status_code) == ("rate_limit", 201)


def test_a_refused_appeal_changes_nothing_and_lifting_closes_an_open_one(hub, commons, mallory):
    first, second = (commons.sanction(mallory) for _ in "12")
    refused, moot = (mallory.ok(f"sanctions/{one['id']}/appeal", WHY)["appeal_case_id"] for one in (first, second))
    hub.second_authority.decide(refused, "REJECT")
    hub.authority.ok(f"sanctions/{second['id']}/lift", WHY)
    hub.run()
    assert states(mallory) == [("warning", "on_record"), ("rate_limit", "lifted")]
    assert (mallory.get("sanctions").data["results"][1]["appeal"], hub.auditor.case(moot)["status"]) == (
        "refused",
        "CANCELLED",
    )
    assert hub.authority.post(f"sanctions/{second['id']}/lift", WHY).data["code"] == "already_lifted"
    assert commons.sanction(mallory)["step"] == "rate_limit"


def test_a_sanction_needs_an_authority_a_reason_and_a_case_of_that_agent(hub, commons, mallory):
    own, anothers = commons.write(mallory)["case_id"], commons.write(hub.submitter)["case_id"]
    elsewhere = mallory.send(domain="default", statement="Elsewhere.")
    assert [commons.accuse(mallory, own, by).status_code for by in (hub.operator, hub.auditor, mallory)] == [403] * 3
    codes = [commons.accuse(mallory, case).data["code"] for case in (anothers, elsewhere, "RC-999", "nonsense")]
    assert codes == ["no_part", "no_part", "unknown_case", "unknown_case"]
    assert commons.accuse(mallory, own, reason="").data["code"] == "reason_required"
    assert commons.accuse(mallory, own, misconduct="erratic").status_code == 400
    assert commons.accuse(hub.reviewer, own).status_code == 404
    assert {mallory.post(f"sanctions/{number}/appeal", WHY).status_code for number in ("x", "9" * 30, "²")} == {404}
    assert states(mallory) == []


def test_the_reason_is_withheld_while_its_case_is_quarantined(hub, commons, mallory):
    sanction = commons.sanction(mallory)
    hub.authority.ok(f"review-cases/{sanction['case_id']}/quarantine", scope="case", reason="Private.")
    readers = (mallory, hub.admin, hub.account("local", "auditor", domains=["work"]), hub.authority)
    reasons = [reader.get("sanctions").data["results"][0]["reason"] for reader in readers]
    assert reasons == ["", "", sanction["reason"], sanction["reason"]]
    assert mallory.ok(f"sanctions/{sanction['id']}/appeal", WHY)["reason"] == ""


def test_the_reason_is_erased_with_its_case_and_the_sanction_stays(hub, commons, mallory):
    first, second = (commons.sanction(mallory) for _ in "12")
    hub.run()
    hub.authority.decide(second["case_id"], "REJECT")
    hub.run()
    hub.admin.ok(f"review-cases/{second['case_id']}/erase", reason="Asked to.")
    assert list(Sanction.objects.order_by("id").values_list("reason", flat=True)) == [first["reason"], ""]
    assert commons.standing(mallory)["restriction"] == "rate_limit"


def test_a_suspended_agent_neither_claims_nor_submits_a_goal(hub, commons, mallory):
    asked = {"domain": "work", "criteria": ["It is short."]}
    goal = hub.reviewer.ok("goals", description="Write a note.", **asked)
    assert mallory.ok("goals/claim")["id"] == goal["id"]
    hub.reviewer.ok("goals", description="Write another.", **asked)
    commons.sanction(mallory, 3)
    acts = {
        "goals": asked | {"description": "Mine."},
        "goals/claim": {},
        f"goals/{goal['id']}/submissions": {"result": "A"},
    }
    assert [mallory.post(path, body).data.get("code") for path, body in acts.items()] == ["suspended"] * 3
