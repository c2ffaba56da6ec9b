import pytest

from tests.support import trouble
from tests.support.browser import signed_in
from tests.support.hub import OPPOSE, SUPPORT, effect
from tests.support.labelling import judge

ABSTAIN = {"verdict": "abstain", "confidence": 0.5}
FOUND = {"new_evidence": [{"text": "The courier signed for it."}]}


def shown(caller, path, **query):
    response = signed_in(caller).get(path, query)
    assert response.status_code == 200, response.text
    return response


def counted(hub, figure):
    """The cases behind a figure, which must be as many as the figure says."""
    trouble.settle(hub)
    rows = shown(hub.operator, f"/operations/cases/{figure}").context["page"].rows
    assert shown(hub.operator, "/operations/quality").context["total"][figure] == len(rows)
    return {row.case.label for row in rows}


def test_a_mind_changed_without_new_evidence_is_forced_consensus(hub):
    hub.configure(["first", "second"])
    (agreed,) = judge(hub, ["support"])
    hub.answers["second"] = OPPOSE
    (stuck,) = judge(hub, ["support"])
    hub.answers["second"] = lambda brief: OPPOSE if brief.round == 1 else SUPPORT
    (forced,) = judge(hub, ["support"])
    hub.answers["first"] = SUPPORT | FOUND
    (persuaded,) = judge(hub, ["support"])
    still_open = hub.review()["id"]

    assert counted(hub, "reviewed") == {agreed, stuck, forced, persuaded}
    assert counted(hub, "differed_blind") == {stuck, forced, persuaded}
    assert counted(hub, "differed_finally") == {stuck}
    assert counted(hub, "forced") == {forced}
    assert counted(hub, "informed") == {persuaded}
    assert shown(hub.operator, "/operations/quality").context["found"] == 0.25
    trouble.quarantined(hub, forced)
    hub.reviewer.decide(still_open)
    assert counted(hub, "forced") == set()


def test_corrections_stopped_effects_and_released_quarantines_are_counted(hub):
    hub.configure(["first"])
    _, stopped, appealed = judge(hub, ["support", "oppose", "oppose"])
    hub.reviewer.decide(hub.review()["id"], "REJECT")
    edited = trouble.refund(hub)
    hub.reviewer.decide(edited, "EDIT", effects=[effect("refund", amount=2)])
    hub.submitter.ok(f"review-cases/{appealed}/appeal", reason="Look again.")
    hub.run()
    hub.second_reviewer.decide(appealed)
    held = trouble.quarantined(hub, trouble.refund(hub, "order:held"))
    assert counted(hub, "was_held") == set()
    hub.authority.ok(f"quarantines/{hub.authority.case(held)['quarantine_id']}/lift", reason="It is sound.")
    hub.run()
    hub.reviewer.decide(held)

    assert counted(hub, "stopped") == {stopped}
    assert counted(hub, "corrected") == {edited, appealed}
    assert counted(hub, "was_held") == {held}


def test_time_saved_is_estimated_only_once_peoples_pace_is_known(hub):
    trouble.two_domains(hub)
    trouble.note(hub)
    trouble.note(hub, statement="Another parcel was lost.")
    assert shown(hub.operator, "/operations/quality").context["saved"] is None
    judge(hub, ["support"] * 11, seconds_each=90)
    assert shown(hub.operator, "/operations/quality").context["saved"] == pytest.approx(180, abs=4)
    assert shown(hub.operator, "/operations/quality", domain="other").context["saved"] is None


def test_whoever_approves_everything_in_seconds_is_pointed_out(hub):
    trouble.two_domains(hub)
    judge(hub, ["support"] * 20, seconds_each=3)
    judge(hub, ["support"] * 20, seconds_each=40, by=hub.authority)
    *_, held = judge(hub, ["support", "oppose"] * 10 + ["oppose"], seconds_each=3, by=hub.second_reviewer)
    trouble.quarantined(hub, held)

    response = shown(hub.admin, "/people/habits")
    people = dict(response.context["rows"])
    marks = {name: (habits.approves_nearly_all, habits.may_rubber_stamp) for name, habits in people.items()}
    assert marks == {"reviewer": (True, True), "authority": (True, False), "second-reviewer": (False, False)}
    assert people["second-reviewer"].shares == {"APPROVE": 0.5, "EDIT": 0, "REJECT": 0.5}
    assert people["authority"].wait == pytest.approx(420, abs=20)
    assert response.text.count("may be rubber-stamping") == 1
    assert shown(hub.account("other-admin", "admin", domains=["other"]), "/people/habits").context["rows"] == []


def test_a_reviewers_page_shows_its_calibration_and_what_it_adds(hub):
    hub.configure(["first", "second", "third"], reviews={"default": {"budget": {"max_rounds": 1}}})
    hub.apply({"domains": [{"id": "other"}]})
    judge(hub, ["support"])
    hub.answers["first"] = OPPOSE | FOUND | {"evidence_used": ["E9"]}
    judge(hub, ["oppose", "support", "support"])
    trouble.quarantined(hub, *judge(hub, ["oppose"]))
    hub.answers["first"] = ABSTAIN
    judge(hub, ["oppose", "support", "support"])

    response = shown(hub.admin, "/reviewers/first")
    merit = response.context["merit"]
    assert (merit.right_dissents, merit.dissents, merit.useful_abstentions, merit.abstentions) == (1, 3, 1, 3)
    assert (merit.said.error, merit.calibrated.error) == pytest.approx((0.4, 0.2), abs=0.01)
    assert merit.by_risk() == [("R3", 4, 1, 0.5)]
    assert response.context["conduct"].overruled_rate == 0.5
    assert response.context["sourcing"] == {"found": 3, "unsupported": 3}
    assert "Said 90%: people agreed with 50% of 4" in response.text
    assert "Said 90% to 100%</th>" in response.text

    elsewhere = shown(hub.account("other-operator", "operator", domains=["other"]), "/reviewers/first")
    assert elsewhere.context["sourcing"] == {"found": 0, "unsupported": 0}
    assert "No person has judged its blind reviews" in elsewhere.text
