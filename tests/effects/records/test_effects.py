import pytest

from effects.records.models import Record
from reviewhub.core.errors import Problem
from tests.support.records import CLAIM, Store

PARTS = [{"statement": "The bridge opened."}, {"statement": "That was in 1932."}]


def test_a_qualification_is_added_only_once_it_is_approved(store):
    asked = store.propose(store.asserted(), "qualify", qualification="To pedestrians only.")
    assert asked["qualifications"] == []
    again = store.ask(asked, "qualify", qualification="To pedestrians only.")
    assert (again.status_code, again.data["case_id"]) == (200, asked["case_id"])
    record = store.decide(asked)
    assert (record["status"], record["version"], record["qualifications"]) == ("asserted", 3, ["To pedestrians only."])


def test_only_an_authority_retracts_an_undisputed_record(hub, store):
    asked = store.propose(store.asserted(), "retract", reason="The plaque is a fake.")
    assert store.decide(asked)["status"] == "asserted"
    assert store.decide(asked, by=[hub.authority])["status"] == "retracted"


def test_an_author_does_not_decide_a_change_to_their_own_record(hub, store):
    asked = store.propose(store.asserted(by=hub.authority), "retract", reason="It is wrong.")
    assert hub.authority.decide(asked["case_id"], "REJECT").status_code == 403
    own = store.asserted("Another.", by=hub.second_authority)
    change = {"action": "record.qualify", "target": own["id"], "params": {"version": 2, "qualification": "Surely."}}
    case_id = hub.submitter.send(domain="work", effects=[change])
    hub.run()
    assert hub.second_authority.decide(case_id).status_code == 403

    case_id = hub.submitter.send(domain="work", effects=[change | {"target": asked["id"]}])
    hub.run()
    assert hub.second_authority.decide(case_id, "EDIT", effects=[change]).status_code == 201
    hub.run()
    assert is_blocked(hub.auditor.case(case_id), "author does not approve")


def test_an_agent_gets_no_seat_on_a_signal_that_changes_its_record(hub, store):
    own = store.asserted(by=hub.agent)
    hub.configure(["first", {"id": "itself", "kind": "external", "account": hub.agent.name}])
    change = {"action": "record.retract", "target": own["id"], "params": {"version": 2, "reason": "Wrong."}}
    case_id = hub.submitter.send(domain="work", effects=[change])
    hub.run()
    assert hub.agent.get(f"review-cases/{case_id}").status_code == 404
    assert hub.auditor.case(case_id)["status"] == "WAITING_HUMAN"


def test_a_newer_record_supersedes_the_old_one(store):
    old = store.decide(store.propose(store.asserted(), "supersede", statement="The bridge opened on 2 May 1932."))
    assert (old["status"], old["superseded_by"]) == ("superseded", store.listed())
    new = store.read({"id": old["superseded_by"][0]})
    assert (new["statement"], new["history"][0]["related"]) == ("The bridge opened on 2 May 1932.", [old["id"]])


def test_a_merge_keeps_one_record_and_a_split_makes_several(hub, store):
    kept, twin = store.asserted(), store.asserted("1932 saw the bridge open.")
    twin = store.decide(store.propose(twin, "qualify", qualification="On foot."))
    assert store.ask(twin, "merge", into=twin["id"], into_version=3).status_code == 400
    twin = store.decide(store.propose(twin, "merge", into=kept["id"], into_version=kept["version"]))
    kept = store.read(kept)
    assert (twin["superseded_by"], store.listed(), kept["qualifications"]) == ([kept["id"]], [kept["id"]], ["On foot."])
    assert store.post("1932 saw the bridge open.", by=hub.agent).data["record_id"] == kept["id"]

    parts = [{"statement": CLAIM}, {"statement": "1932 saw the bridge open."}]
    kept = store.decide(store.propose(kept, "split", parts=parts))
    assert [store.read({"id": part})["statement"] for part in kept["superseded_by"]] == [p["statement"] for p in parts]
    assert store.listed()[::-1] == kept["superseded_by"]


@pytest.mark.parametrize(
    ("action", "params"),
    [
        ("assert", {"statement": "Something else."}),
        ("qualify", {"qualification": "Roughly."}),
        ("dispute", {"reason": "No."}),
        ("retract", {"reason": "No."}),
        ("supersede", {"statement": "Something newer."}),
        ("merge", {"into": "OTHER", "into_version": 2}),
        ("split", {"parts": PARTS}),
    ],
)
def test_an_effect_on_a_record_that_has_moved_on_is_reconciled_and_never_forced(hub, store, action, params):
    record, other = store.asserted(), store.asserted("Another.")
    moved = store.decide(store.propose(record, "qualify", qualification="To pedestrians."))
    params = {key: other["id"] if value == "OTHER" else value for key, value in params.items()}
    if action != "assert":
        assert store.ask(record, action, **params).data["code"] == "stale_version"
    case = store.signal(f"record.{action}", record, **params)
    (effect,) = case["effects"]
    assert (effect["status"], case["disposition"], case["decision_owner"]) == (
        "failed",
        "unknown_reconcile",
        "operator",
    )
    assert hub.operator.ok(f"effects/{effect['key']}/retry", reason="Again.")["status"] == "failed"
    assert hub.operator.post(f"effects/{effect['key']}/reconcile", result="committed", reason="Ran.").status_code == 409
    hub.operator.ok(f"effects/{effect['key']}/reconcile", result="failed", reason="Overtaken.")
    hub.run()
    assert (hub.auditor.case(case["id"])["status"], store.read(record)) == ("RESOLVED", moved)


def test_a_merge_checks_the_version_of_both_records(store):
    kept, twin = store.asserted(), store.asserted("Its twin.")
    asked = store.propose(twin, "merge", into=kept["id"], into_version=kept["version"])
    store.decide(store.propose(kept, "qualify", qualification="Roughly."))
    assert store.decide(asked)["status"] == "asserted"


def test_a_domains_own_actions_change_records_and_set_the_risk_of_the_built_in_ones(hub):
    own = {"publish": {"risk": "R3", "via": "record", "does": "assert"}, "qualify_fact": {"via": "record"}}
    hub.configure(actions=own)
    store = Store(hub)
    assert store.signal("publish", statement=CLAIM)["effects"][0]["status"] == "committed"
    record = store.read({"id": store.listed()[0]})
    store.signal("qualify_fact", record, qualification="Roughly.")
    assert store.read(record)["qualifications"] == ["Roughly."]
    assert hub.auditor.case(store.submit("Another.")["case_id"])["risk"] == "R3"
    refused = hub.submitter.post("signals", domain="work", effects=[{"action": "qualify_fact", "target": record["id"]}])
    assert (refused.status_code, refused.data["field"]) == (400, "effects[0].params.version")


@pytest.mark.parametrize("actions", [{"publish": {"via": "record"}}, {"record.assert": {"risk": "R2"}}])
def test_a_pack_must_say_what_a_record_action_does(hub, actions):
    with pytest.raises(Problem, match=r"add does|needs via: record"):
        hub.configure(actions=actions)


def is_blocked(case, because):
    (effect,) = case["effects"]
    return effect["status"] == "blocked" and because in effect["reason"]


def test_an_ordinary_signal_cannot_get_round_the_life_cycle(hub):
    hub.configure(records={"disputes": 1})
    store = Store(hub)
    candidate = store.submit()
    assert is_blocked(store.signal("record.assert", candidate, statement=CLAIM), "Only its own case")
    rejected = store.decide(candidate, "REJECT")
    assert is_blocked(store.signal("record.assert", rejected, statement=CLAIM), "Only its own case")
    assert is_blocked(store.signal("record.assert", statement=CLAIM), "Resubmit that record")
    assert hub.submitter.post(f"review-cases/{candidate['case_id']}/appeal", reason="Please.").status_code == 409
    assert hub.submitter.post(f"review-cases/{candidate['case_id']}/evidence", text="More.").status_code == 409

    held = store.asserted("Another.")
    assert is_blocked(store.signal("record.supersede", held, statement=CLAIM), "Resubmit that record")
    assert is_blocked(store.signal("record.retract", held, reason="No.", dispute="RC-1"), "does not hear")
    store.signal("record.dispute", held, hub.reviewer, reason="No.")
    held = store.read(held)
    assert is_blocked(store.signal("record.retract", held, reason="No.", dispute=held["case_id"]), "does not hear")
    assert is_blocked(store.signal("record.retract", held, reason="No."), "needs an asserted record")
    held = store.hear(held, "REJECT")
    assert is_blocked(store.signal("record.dispute", held, hub.reviewer, reason="No."), "at most 1")


def test_a_rules_key_cannot_join_another_signal_to_a_records_case(hub):
    hub.configure(rules=[{"id": "one", "when": "true", "action": "OPEN_CASE", "key": "'all'"}])
    record = Store(hub).submit()
    assert hub.submitter.send(statement="Else.", effects=[{"action": "add_note"}]) != record["case_id"]


def test_a_panel_asserts_the_statement_that_it_voted_on_and_no_other(hub):
    hub.configure(["first"], mode="auto_low_risk")
    case = hub.review(
        statement=f"It is false that {CLAIM}", effects=[{"action": "record.assert", "params": {"statement": CLAIM}}]
    )
    assert is_blocked(case, "another statement")
    assert not Record.objects.exists()
    hub.review(statement=CLAIM, subject="bridge", effects=[{"action": "record.assert"}])
    (record,) = hub.reviewer.get("records").data["results"]
    assert (record["statement"], record["subject"]) == (CLAIM, "bridge")
    unversioned = hub.review(statement="Else.", effects=[{"action": "record.assert", "target": record["id"]}])
    assert is_blocked(unversioned, "must name the version")


def test_no_signal_reaches_another_domains_records(hub):
    hub.configure(actions={"tag": {"via": "record", "does": "qualify"}}, accepts_from=["other"])
    hand_over = {"id": "over", "when": "true", "action": "OPEN_CASE", "route": "work"}
    hub.apply({"domains": [{"id": "other", "audit_rate": 0, "rules": [hand_over]}]})
    record, outside = Store(hub).asserted(), Store(hub, "other")
    stranger = hub.account("stranger", "submitter", domains=["other"])
    assert is_blocked(outside.signal("record.qualify", record, stranger, qualification="No."), "no such record")
    assert is_blocked(outside.signal("tag", record, stranger, qualification="No."), "another domain")
    own = outside.asserted("Ours.", by=stranger)
    assert outside.ask(own, "merge", stranger, into=record["id"], into_version=2).status_code == 400
    assert outside.ask(record, "qualify", stranger, qualification="No.").status_code == 404
    assert (stranger.get(f"records/{record['id']}").status_code, outside.listed(by=stranger)) == (404, [own["id"]])
    assert outside.read(record) == record
