import json

import pytest

from cases.models import Audit, Case, Certificate
from effects.models import Effect
from policies.models import Domain
from reviewers.exchange import Failure
from reviewers.models import Label
from reviewhub.core.errors import Invalid
from tests.cases.panel.scripts import fails
from tests.importing.test_importer import lines, run
from tests.importing.test_uploads import imported
from tests.support.browser import signed_in
from tests.support.hub import OPPOSE, SUPPORT, effect

ROWS = "statement,truth\nIt is so.,Approved\nIt is not.,Rejected\n"


def past(content, name="rows.csv"):
    return run(content, name, "work", past=True)


def endings():
    return list(Case.objects.order_by("id").values_list("status", "end_reason"))


def test_past_decisions_train_a_rule_with_one_blind_round_and_reach_no_person(hub):
    hub.configure(["first", "second"], mode="shadow", certify={"max_error": 0.1, "train_on": 30})
    hub.answers["first"] = lambda brief: SUPPORT if "sound" in brief.statement else OPPOSE
    rows = [f"Claim {n} is sound.,approved\nClaim {n} is weak.,rejected\n" for n in range(20)]
    past("statement,truth\n" + "".join(rows[:15]))
    hub.run()
    hub.jump(minutes=2)
    hub.run()
    assert Certificate.objects.get().trained_on == 30

    past("statement,truth\n" + "".join(rows))
    hub.run()
    assert (endings(), len(hub.briefs)) == ([("CANCELLED", "imported")] * 40, 80)
    assert not Audit.objects.exists()
    assert not Case.objects.filter(stop_reason="BUDGET_EXHAUSTED").exists()
    page = signed_in(hub.reviewer).get(f"/cases/{Case.objects.latest('id').label}/")
    assert "in which people rejected it" in page.text


def test_no_rule_mode_or_person_acts_on_a_past_decision(hub):
    rules = [
        {"id": "at-once", "when": 'signal.type == "small"', "action": "OPEN_CASE", "review": "yes"},
        {"id": "stop", "when": 'signal.type == "grave"', "action": "EMERGENCY_STOP", "incident": True},
        {"id": "hold", "when": 'signal.type == "forged"', "action": "QUARANTINE", "quarantine": "source"},
    ]
    reviews = {"yes": {"strategy": "rule", "decision": "approve"}}
    hub.configure(["first"], mode="auto_low_risk", rules=rules, reviews=reviews)
    row = {"effects": [effect("add_note")], "expires_at": "2020-01-01", "truth": "approved"}
    past(lines(*(row | {"type": kind} for kind in ("small", "plain", "grave", "forged"))), "rows.jsonl")
    assert hub.reviewer.decide(Case.objects.earliest("id").label, revision=1).status_code == 409
    hub.run()

    assert endings() == [("CANCELLED", "imported")] * 3 + [("QUARANTINED", "")]
    assert (hub.deliveries, Effect.objects.count()) == ([], 0)
    assert Domain.objects.values_list("state_reason", "stop_reason").get(id="work") == ("", "")


def test_a_past_decision_and_live_signals_never_share_a_case(hub):
    hub.configure(["first"])
    claim = {"subject": "order:7", "statement": "It is so."}
    live = hub.submitter.send(**claim)
    past(lines(claim | {"truth": "no"}, claim | {"subject": "order:8", "truth": "no"}), "rows.jsonl")
    later = [hub.submitter.send(**claim | {"subject": "order:8"}), hub.submitter.send(subject="order:8", type="seen")]
    hub.run()
    assert [hub.reviewer.case(case_id)["status"] for case_id in (live, *later)] == ["WAITING_HUMAN"] * 3
    assert endings().count(("CANCELLED", "imported")) == 2


def test_an_older_past_decision_keeps_no_observation_from_the_live_case_on_its_subject(hub):
    hub.configure(["first"])
    past(lines({"subject": "order:7", "statement": "It was so.", "truth": "no"}), "rows.jsonl")
    live = hub.submitter.send(subject="order:7", statement="It is so.")
    assert hub.submitter.send(subject="order:7", type="seen") == live


@pytest.mark.parametrize("hindrance", ["cap", "outage"])
def test_a_past_decision_waits_for_a_panel_that_could_not_sit(hub, hindrance):
    hub.configure(["first"], daily={"calls": 1 if hindrance == "cap" else 100})
    hub.answers["first"] = fails(Failure.REJECTED) if hindrance == "outage" else SUPPORT
    past(ROWS)
    hub.run()
    assert ("DEFERRED", "") in endings()
    hub.answers["first"] = SUPPORT
    hub.jump(days=1)
    hub.run()
    cases = [hub.reviewer.case(case.label) for case in Case.objects.all()]
    assert [(case["end_reason"], len(case["reviews"])) for case in cases] == [("imported", 1)] * 2


def test_a_past_decision_needs_a_truth_that_takes_a_side(hub):
    hub.configure(["first"])
    with pytest.raises(Invalid, match="a column named truth"):
        past("statement,outcome\nIt is so.,Approved\n")
    tally, bad = past(ROWS + "Who knows?,Pending\nNor this.,\n")
    assert (tally.added, tally.notes, list(bad)) == (2, [], [4, 5])
    assert sorted(Label.objects.values_list("truth", flat=True)) == ["oppose", "support"]


def test_an_ordinary_import_says_what_its_truths_will_not_do(hub):
    notes = json.dumps(run(ROWS + "Who knows?,Pending\n")[0].notes)
    assert ("--past" in notes, "measure no reviewer" in notes) == (True, True)


def test_only_someone_who_may_label_uploads_past_decisions(hub):
    hub.configure(["first"])
    assert "may decide or administer" in imported(hub, hub.submitter, ROWS, domain="work", past="on").text
    imported(hub, hub.reviewer, ROWS, domain="work", past="on")
    hub.run()
    assert endings() == [("CANCELLED", "imported")] * 2
