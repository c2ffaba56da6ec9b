import json

from cases.models import Case, Signal
from policies.models import Domain
from reviewhub.configuration.drafting import read_pack, text_of
from tests.support.hub import ACTIONS, effect

LARGE = {"id": "large", "when": "signal.attributes.size > 100", "action": "HUMAN_GATE"}
QUIET = {"id": "quiet", "when": 'signal.type == "heartbeat"', "action": "IGNORE"}


def pack(*rules, **keys):
    return json.dumps({"id": "work", "mode": "auto_low_risk", "actions": ACTIONS, "rules": rules, **keys})


def test_the_simulator_says_what_intake_then_does_and_stores_nothing(hub):
    hub.configure(rules=[LARGE | {"priority": "P1", "reasons": ["LARGE"]}])
    signal = {"domain": "work", "attributes": {"size": 101}, "effects": [effect("add_note")]}
    simulated = hub.reviewer.ok("domains/work/simulate", signal=signal)
    assert (Case.objects.count(), Signal.objects.count()) == (0, 0)

    reply = hub.submitter.ok("signals", signal)
    assert (simulated["action"], simulated["terms"]["reasons"]) == (reply["action"], reply["reason_codes"])
    assert simulated["priority"] == hub.reviewer.case(reply["case_id"])["priority"] == "P1"


def test_a_backtest_lists_loosened_decisions_first_with_the_daily_load(hub):
    hub.configure(mode="auto_low_risk", rules=[LARGE, QUIET])
    large = [hub.submitter.send(attributes={"size": 500}, effects=[effect("add_note")]) for _ in range(4)]
    hub.submitter.send(attributes={"size": 5}, effects=[effect("add_note")])
    hub.submitter.send(attributes={"size": 0}, type="heartbeat")
    hub.jump(days=2)

    result = hub.admin.ok("domains/work/backtest", policy=pack())["backtest"]
    assert (result["inputs"], result["changed"], result["loosened"]) == (6, 5, 4)
    assert [(row["before"]["handler"], row["after"]["handler"]) for row in result["differences"]] == [
        *[("person", "panel")] * 4,
        ("nobody", "panel"),
    ]
    assert {row["case_id"] for row in result["differences"][:4]} == set(large)
    assert (round(result["daily_load_before"], 2), result["daily_load_after"]) == (2, 0)


def test_a_backtest_reads_no_quarantined_input(hub):
    hub.configure(rules=[QUIET])
    held = hub.submitter.send(source="feed", statement="The secret plan.")
    hub.submitter.send(source="feed", type="heartbeat")
    hub.reviewer.ok(f"review-cases/{held}/quarantine", scope="source", reason="Suspect.")
    assert hub.admin.ok("domains/work/backtest", policy=pack())["backtest"]["inputs"] == 0
    assert hub.auditor.ok("domains/work/backtest", policy=pack())["backtest"]["inputs"] == 2


def test_a_reviewer_proposes_and_only_an_admin_activates(hub):
    hub.configure()
    draft = hub.reviewer.ok("domains/work/drafts", policy=pack(QUIET), note="Less noise.")
    closing = f"drafts/{draft['id']}/close"
    assert hub.reviewer.post(closing, activate=True, take_over=True).status_code == 403
    assert hub.reviewer.get("domains/work").data["policy_revision"] == "work@1"

    assert hub.admin.ok(closing, activate=True, take_over=True)["activated_as"] == "work@2"
    latest = hub.admin.get("domains/work/revisions").data["results"][0]
    assert (latest["author"], latest["approver"], latest["note"]) == ("reviewer", "admin", "Less noise.")


def test_a_draft_of_an_older_revision_undoes_nobodys_change(hub):
    hub.configure()
    draft = hub.reviewer.ok("domains/work/drafts", policy=pack(QUIET))
    hub.configure(rules=[LARGE])
    assert hub.admin.post(f"drafts/{draft['id']}/close", activate=True, take_over=True).data["code"] == "stale_revision"


def test_rolling_back_adds_a_revision(hub):
    hub.configure(rules=[QUIET])
    hub.configure()
    assert hub.admin.ok("domains/work/roll-back", number=1, take_over=True)["changed"] == ["policy work@3"]
    third, _, first = hub.admin.get("domains/work/revisions").data["results"]
    assert third["digest"] == first["digest"]


def test_a_policy_is_written_back_with_its_lengths_of_time_in_units(hub):
    hub.configure(sla={"P0": 0.5, "P1": "15m", "P2": "1.5h", "P3": 90, "P4": "7d"})
    text = text_of(Domain.objects.get(id="work").revision)

    assert "P0: 0.5 P1: 15m P2: 90m P3: 90s P4: 7d" in " ".join(text.split())
    assert list(read_pack("work", text).content.domains[0].sla.values()) == [0.5, 900, 5400, 90, 604800]


def test_a_backtest_counts_deciding_in_bulk_as_looser_only_above_the_risk_that_always_allows_it(hub):
    hub.configure(mode="auto_low_risk", rules=[LARGE])
    refund = hub.submitter.send(attributes={"size": 500}, effects=[effect("refund", amount=5)])
    hub.submitter.send(attributes={"size": 500}, effects=[effect("add_note")])

    result = hub.admin.ok("domains/work/backtest", policy=pack(LARGE | {"bulk": True}))["backtest"]

    assert [(row["case_id"], row["loosened"]) for row in result["differences"]] == [(refund, True)]
