from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from cases.models import Case
from effects.records.models import Record
from tests.support.hub import OPPOSE, SUPPORT
from tests.support.records import CLAIM, COUNTER, PROOF, Store


def changes(record):
    return [version["change"] for version in record["history"]]


def test_on_an_empty_installation_people_take_a_record_through_its_whole_life(hub):
    store = Store(hub, "default")
    record = store.submit(by=hub.agent)
    assert (record["status"], record["version"]) == ("candidate", 1)
    hub.wait(days=1)
    assert (store.read(record)["status"], store.listed()) == ("candidate", [])

    record = store.decide(record)
    assert (record["status"], store.listed(by=hub.submitter)) == ("asserted", [record["id"]])
    hub.jump(days=1)
    record = store.dispute(record).data
    assert (record["status"], record["dispute"], store.listed()) == ("disputed", "It was a year later.", [record["id"]])
    hub.jump(days=1)
    record = store.hear(record, "APPROVE")
    assert (record["status"], store.listed()) == ("retracted", [])
    hub.jump(days=1, minutes=1)
    record = store.decide(store.propose(record, "resubmit", statement="The bridge opened in 1933."))
    assert changes(record) == ["submitted", "asserted", "disputed", "retracted", "resubmitted", "asserted"]

    days = [store.read(record, f"?as_of=2030-01-0{day}") for day in range(2, 7)]
    assert [day["status"] for day in days] == ["candidate", "asserted", "disputed", "retracted", "asserted"]
    assert [day["statement"] for day in days] == [CLAIM] * 4 + ["The bridge opened in 1933."]
    why = days[3]["history"][-1]
    assert (why["decided_by"], why["decision_reason"]) == ("second-reviewer, authority", "Checked.")
    assert [store.listed(f"as_of=2030-01-0{day}") for day in (1, 2, 3, 5)] == [[], [], [record["id"]], []]
    assert hub.auditor.get("records?as_of=2030-01-03").data["results"][0]["statement"] == CLAIM
    assert hub.auditor.get(f"records/{record['id']}?as_of=2030-01-01").data["code"] == "not_yet"


@pytest.mark.parametrize(("answer", "status"), [(SUPPORT, "asserted"), (OPPOSE, "rejected")])
def test_a_panel_decides_a_candidate_where_the_mode_allows(hub, answer, status):
    hub.configure(["first"], mode="auto_low_risk")
    hub.answers["first"] = answer
    record = Store(hub).submit()
    hub.run()
    assert Record.objects.get().status == status
    assert Store(hub).read(record)["history"][-1]["decided_by"] == "panel"


def test_a_copy_of_a_live_record_is_refused_and_a_retry_is_not(hub, store):
    record = store.submit()
    assert (store.post().status_code, store.post().data["id"]) == (200, record["id"])
    copy = store.post("  the BRIDGE opened\u200b in 1932", by=hub.second_submitter)
    assert (copy.status_code, copy.data["code"], copy.data["record_id"]) == (409, "duplicate_record", record["id"])
    assert store.post(evidence=COUNTER).status_code == 409
    assert Store(hub, "default").post().status_code == 201


def test_concurrent_submissions_of_one_statement_make_one_record(hub, store):
    senders = [hub.account(f"sender-{number}", "submitter") for number in range(8)]

    def submit(sender):
        try:
            return store.post(by=sender)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(senders)) as pool:
        replies = list(pool.map(submit, senders))
    assert sorted(reply.status_code for reply in replies) == [201] + [409] * 7
    assert {reply.data.get("record_id") or reply.data["id"] for reply in replies} == {Record.objects.get().label}
    assert Case.objects.count() == 1


@pytest.mark.parametrize(
    "body",
    [
        {"statement": " . "},
        {"predicate": "before"},
        {"valid_from": "2020-01-01", "valid_until": "2019-01-01"},
        {"domain": "nowhere"},
    ],
)
def test_a_malformed_record_is_refused(store, body):
    assert (store.post(**body).status_code, Record.objects.count()) == (400, 0)


def test_resubmitting_needs_a_cool_down_and_something_new_and_ends_after_three_times(hub, store):
    record = store.decide(store.submit(), "REJECT")
    assert store.post(evidence=COUNTER).data["code"] == "cooling_down"
    for number in range(3):
        hub.jump(days=1, minutes=1)
        assert store.post(CLAIM.upper(), by=hub.second_submitter).data["code"] == "nothing_new"
        again = store.submit(evidence=[*PROOF, {"text": f"Witness {number} remembers it."}])
        assert (again["id"], again["status"]) == (record["id"], "candidate")
        record = store.decide(again, "REJECT")
    hub.jump(days=2)
    assert store.post(evidence=COUNTER).data["code"] == "resubmission_limit"
    assert store.ask(record, "resubmit", statement="It opened later.").data["code"] == "resubmission_limit"


def test_a_rejected_wording_does_not_come_back_as_a_fresh_record_after_a_revision(hub, store):
    record = store.decide(store.submit(), "REJECT")
    hub.jump(days=2)
    store.propose(record, "resubmit", statement="The bridge opened in 1933.")
    assert store.post(by=hub.second_submitter).data["record_id"] == record["id"]


def test_a_withdrawn_candidate_is_not_left_waiting(hub, store):
    record = store.submit()
    hub.submitter.ok(f"review-cases/{record['case_id']}/cancel", reason="Sent by mistake.")
    hub.run()
    assert Record.objects.get().status == "rejected"
    assert changes(store.read(record)) == ["submitted", "dropped"]


def test_an_edit_asserts_the_edited_wording_but_cannot_drop_the_effect(hub, store):
    record = store.submit()
    hub.run()
    assert hub.reviewer.decide(record["case_id"], "EDIT", effects=[]).status_code == 400
    params = {"version": 1, "statement": "The bridge opened in May 1932."}
    effects = [{"action": "record.assert", "target": record["id"], "params": params}]
    record = store.decide(record, "EDIT", effects=effects, qualifications=["To the public."])
    assert (record["statement"], record["qualifications"]) == (params["statement"], ["To the public."])


def test_a_disputes_panel_is_larger_and_has_none_of_the_first_ones_members(hub):
    hub.configure([f"r{number}" for number in range(7)], mode="auto_low_risk")
    store = Store(hub)
    record = store.submit()
    hub.run()
    first = {name for name, _ in hub.briefs}
    hub.briefs.clear()
    hearing = store.dispute(store.read(record)).data["case_id"]
    hub.run()
    second = {name for name, _ in hub.briefs}
    assert (len(first), len(second), first & second) == (3, 4, set())
    assert {item.text for item in hub.briefs[0][1].evidence} == {PROOF[0]["text"], COUNTER[0]["text"]}
    assert (store.read(record)["status"], hub.auditor.case(hearing)["decisions"][0]["decided_by"]) == (
        "retracted",
        "panel",
    )


def test_a_dispute_whose_panel_cannot_be_filled_goes_to_a_person_and_no_rule_decides_it(hub):
    rules = [{"id": "yes", "when": "signal.type == 'record.retract'", "action": "OPEN_CASE", "review": "yes"}]
    reviews = {"yes": {"strategy": "rule", "decision": "approve"}}
    hub.configure(["a", "b", "c", "d"], mode="auto_low_risk", rules=rules, reviews=reviews)
    store = Store(hub)
    record = store.submit()
    hub.run()
    hearing = store.dispute(store.read(record)).data["case_id"]
    hub.run()
    assert (hub.auditor.case(hearing)["status"], store.read(record)["status"]) == ("WAITING_HUMAN", "disputed")


def test_a_dispute_needs_more_people_than_asserted_it_and_none_who_took_part(hub, store):
    author, disputer = hub.account("author", "reviewer"), hub.account("disputer", "reviewer")
    record = store.dispute(store.asserted(by=author), disputer).data
    hub.run()
    for person in (author, disputer, hub.reviewer):
        assert {person.decide(record["case_id"], choice).status_code for choice in ("APPROVE", "REJECT")} == {403}
    assert disputer.post(f"review-cases/{record['case_id']}/cancel", reason="Never mind.").status_code == 403
    assert store.decide(record, "REJECT", [hub.second_reviewer])["status"] == "disputed"
    upheld = store.decide(record, "REJECT", [hub.authority])
    assert (upheld["status"], upheld["dispute"], changes(upheld)[-1]) == ("asserted", None, "upheld")
    assert hub.auditor.case(upheld["history"][-2]["case_id"])["effects"][0]["status"] == "undone"


def test_disputes_need_evidence_and_are_limited_for_a_record_and_for_an_account(hub):
    hub.configure(records={"daily_disputes": 3})
    store = Store(hub)
    record, other = store.asserted(), store.asserted("The tunnel opened in 1950.")
    assert store.ask(record, "dispute", hub.reviewer, reason="I doubt it.").data["code"] == "evidence_required"
    for _ in range(3):
        record = store.hear(store.dispute(record).data, "REJECT")
    assert store.dispute(record, hub.second_reviewer).data["code"] == "dispute_limit"
    assert store.dispute(other).data["code"] == "account_dispute_limit"
    hub.jump(days=1, minutes=1)
    assert store.dispute(other).data["status"] == "disputed"


def test_a_newcomer_has_no_standing_to_dispute_by_any_route(hub, store):
    record = store.asserted()
    assert store.dispute(record, hub.agent).data["code"] == "tier_too_low"
    assert store.signal("record.dispute", record, reason="No.")["effects"][0]["status"] == "blocked"


def test_policy_may_have_a_person_admit_a_dispute(hub):
    hub.configure(rules=[{"id": "admit", "when": "signal.type == 'record.dispute'", "action": "HUMAN_GATE"}])
    store = Store(hub)
    asked = store.dispute(store.asserted()).data
    assert asked["status"] == "asserted"
    assert store.decide(asked, by=[hub.authority])["status"] == "disputed"


def test_a_case_that_waits_for_evidence_too_long_goes_back_to_a_person(hub, store):
    record = store.decide(store.submit(), "REQUEST_EVIDENCE")
    hub.wait(days=6)
    assert hub.auditor.case(record["case_id"])["status"] == "WAITING_EVIDENCE"
    hub.wait(days=1, minutes=5)
    assert (hub.auditor.case(record["case_id"])["status"], store.read(record)["status"]) == (
        "WAITING_HUMAN",
        "candidate",
    )


def test_a_case_that_ends_without_a_verdict_goes_to_a_person(hub):
    hub.configure(["a", "b"], mode="auto_low_risk")
    hub.answers.update(a=SUPPORT | {"recommended_action": "hold"}, b=OPPOSE | {"recommended_action": "hold"})
    store = Store(hub)
    record = store.submit()
    hub.run()
    case = hub.auditor.case(record["case_id"])
    assert (case["decisions"][0]["outcome"], case["status"]) == ("NO_CONSENSUS_BUT_ACTIONABLE", "WAITING_HUMAN")
    assert store.decide(record)["status"] == "asserted"


def test_contradicting_relations_raise_one_signal(hub, store):
    def conflicts():
        hub.run()
        return [case.statement for case in Case.objects.filter(case_type="RELATION_CONFLICT")]

    store.asserted("The storm came first.", subject="storm", predicate="before", object="outage")
    store.submit("The outage came second.", subject="outage", predicate="after", object="storm")
    store.submit("They were close.", subject="outage", predicate="near", object="storm")
    assert conflicts() == []
    store.asserted("The outage came first.", subject="Outage", predicate="BEFORE", object="storm")
    assert len(conflicts()) == 2
    assert any("The storm came first." in text and "The outage came first." in text for text in conflicts())
