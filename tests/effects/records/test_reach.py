"""Who sees a record, and how quarantine, the stop, erasure and the audit reach it."""

import pytest
from django.apps import apps

from effects.records.models import Record, RecordVersion
from tests.support.records import CLAIM, Store


def test_a_contributor_sees_what_was_asserted_and_its_own_but_no_deciders_reason(hub, store):
    held, own, other = store.asserted(), store.submit("Mine.", by=hub.agent), store.submit("Not mine.")
    assert store.listed("status=all", hub.agent) == [own["id"], held["id"]]
    assert hub.agent.get(f"records/{other['id']}").status_code == 404
    assert hub.agent.get(f"records/{held['id']}").data["history"][-1]["decision_reason"] == ""
    assert hub.auditor.post("records", domain="work", statement="No.").status_code == 403
    assert store.ask(held, "qualify", hub.operator, qualification="No.").status_code == 403


def test_a_contributor_keeps_a_records_past_but_does_not_see_its_unreviewed_wording(hub, store):
    record = store.decide(store.propose(store.asserted(), "retract", reason="Wrong."), by=[hub.authority])
    hub.jump(days=2)
    store.propose(record, "resubmit", statement="An unreviewed secret.")
    shown = hub.agent.get(f"records/{record['id']}").text
    assert (CLAIM in shown, "secret" in shown, store.listed("status=all&q=secret", hub.agent)) == (True, False, [])


def test_search_finds_words_subjects_and_ids(store):
    one, two = store.asserted("Die Straße ist 100% neu.", subject="road:1"), store.asserted()
    assert [store.listed(query) for query in ("q=STRASSE+neu", "q=%25", "subject=road:1")] == [[one["id"]]] * 3
    assert (store.listed(f"q={two['id']}"), store.listed("domain=default")) == ([two["id"]], [])


@pytest.mark.parametrize(
    ("scope", "value"),
    [
        ("case", ""),
        ("subject", "bridge"),
        ("subject", "ID"),
        ("source", "archive"),
        ("source", "submitter"),
        ("domain", ""),
    ],
)
def test_a_quarantined_record_is_hidden_and_cannot_change_until_that_is_lifted(hub, store, scope, value):
    record = store.asserted(subject="bridge")
    if scope == "case":
        hub.authority.ok(f"review-cases/{record['case_id']}/quarantine", scope="case", reason="Suspect.")
    else:
        value = value.replace("ID", record["id"])
        hub.authority.ok("quarantines", domain="work", scope=scope, value=value, reason="Suspect.")
    for query in ("", "status=all", "status=asserted", "as_of=2031-01-01", f"q={record['id']}"):
        assert store.listed(query, hub.reviewer) == store.listed(query, hub.authority) == []
    assert (store.listed("status=quarantined", hub.reviewer), store.listed("status=quarantined")) == (
        [],
        [record["id"]],
    )
    assert hub.reviewer.get(f"records/{record['id']}").status_code == 404
    assert (store.read(record)["status"], store.read(record)["statement"]) == ("quarantined", CLAIM)
    own = hub.submitter.get(f"records/{record['id']}").data
    assert (own["status"], own["statement"], own["history"]) == ("quarantined", "", [])
    assert store.ask(record, "qualify", hub.authority, qualification="Roughly.").data["code"] == "quarantined"
    assert "record_id" not in store.post(by=hub.agent).data

    (held,) = hub.authority.get("quarantines").data["results"]
    hub.authority.ok(f"quarantines/{held['id']}/share", to=hub.reviewer.name)
    assert store.listed("status=quarantined", hub.reviewer) == [record["id"]]
    hub.authority.ok(f"quarantines/{held['id']}/lift", reason="Cleared.")
    assert store.listed(by=hub.reviewer) == [record["id"]]


def test_the_words_of_a_quarantined_change_are_hidden_but_the_record_is_not(hub, store):
    record = store.decide(store.propose(store.asserted(), "qualify", qualification="A planted secret."))
    hub.authority.ok(f"review-cases/{record['case_id']}/quarantine", scope="case", reason="Suspect.")
    for path in ("records", f"records/{record['id']}"):
        shown = hub.reviewer.get(path).text
        assert CLAIM in shown
        assert "planted" not in shown


def quarantine(hub, case_id):
    hub.authority.ok(f"review-cases/{case_id}/quarantine", scope="case", reason="Suspect.")
    return max(one["id"] for one in hub.authority.get("quarantines").data["results"])


def lift(hub, quarantine_id):
    hub.authority.ok(f"quarantines/{quarantine_id}/lift", reason="Cleared.")
    hub.run()


def test_quarantining_a_records_case_holds_the_cases_that_quote_it_until_the_last_is_lifted(hub, store):
    first, other = store.asserted("Zelda left."), store.asserted("Zelda went.")
    record = store.decide(store.propose(first, "qualify", qualification="Roughly."))
    merger = store.propose(record, "merge", into=other["id"], into_version=2)["case_id"]
    one, two = quarantine(hub, first["case_id"]), quarantine(hub, other["case_id"])
    own = quarantine(hub, record["case_id"])
    assert "Zelda" not in hub.reviewer.get("review-cases").text
    lift(hub, one)
    assert [hub.reviewer.get(f"review-cases/{case}").status_code for case in (merger, record["case_id"])] == [404, 404]
    lift(hub, two)
    lift(hub, own)
    assert store.decide(record | {"case_id": merger})["status"] == "superseded"


@pytest.mark.parametrize("held", ["source", "dispute"])
def test_a_hearing_is_held_with_the_author_of_its_record_or_with_its_dispute(hub, store, held):
    record = store.dispute(store.asserted()).data
    if held == "source":
        number = hub.authority.ok("quarantines", domain="work", scope="source", value="submitter", reason="So.")["id"]
    else:
        number = quarantine(hub, record["history"][-1]["case_id"])
    assert hub.auditor.case(record["case_id"])["status"] == "QUARANTINED"
    lift(hub, number)
    assert store.hear(record, "APPROVE")["status"] == "retracted"


def test_a_qualification_that_a_merge_carried_over_is_hidden_and_erased_with_its_case(hub, store):
    kept = store.asserted("It opened in 1932.")
    secret = store.decide(store.propose(store.asserted(), "qualify", qualification="Says Zelda."))
    record = store.decide(store.propose(secret, "qualify", qualification="Roughly."))
    store.decide(store.propose(record, "merge", into=kept["id"], into_version=2))
    assert store.read(kept)["qualifications"] == ["Says Zelda.", "Roughly."]
    number = quarantine(hub, secret["case_id"])
    assert hub.reviewer.get(f"records/{kept['id']}").data["qualifications"] == ["Roughly."]
    lift(hub, number)
    hub.admin.ok(f"review-cases/{secret['case_id']}/erase", reason="Asked to.")
    assert (store.read(kept)["qualifications"], is_stored("zelda"), hub.altered()) == (["Roughly."], [], [])


def test_under_an_emergency_stop_no_record_changes(hub, store):
    disputed = store.dispute(store.asserted("Disputed.")).data
    good, bad = store.submit(), store.submit("Bad.")
    hub.operator.ok("domains/work/stop", reason="Something is wrong.")
    after = [store.decide(good), store.decide(bad, "REJECT"), store.hear(disputed, "REJECT")]
    hub.wait(hours=1)
    assert [store.read(record)["status"] for record in after] == ["candidate", "candidate", "disputed"]
    hub.operator.ok("domains/work/stop", reason="It is mended.", stopped=False)
    hub.run()
    assert list(Record.objects.order_by("id").values_list("status", flat=True)) == ["asserted", "asserted", "rejected"]


def is_stored(word):
    return [model.__name__ for model in apps.get_models() if word in str(list(model.objects.values())).lower()]


def test_erasing_a_records_case_erases_every_copy_and_spares_its_successor(hub, store):
    relation = {"subject": "zelda", "predicate": "before", "object": "storm"}
    first = store.asserted("Zelda left first.", **relation)
    other = store.submit("The storm came first.", subject="storm", predicate="before", object="Z\u200belda")
    record = store.hear(store.dispute(first).data, "REJECT")
    record = store.decide(store.propose(record, "supersede", statement="Somebody left."))
    assert hub.admin.post(f"review-cases/{first['case_id']}/erase", reason="Asked to.").status_code == 409
    (conflict,) = [case for case in hub.auditor.get("review-cases").data["results"] if "CONFLICT" in case["case_type"]]
    store.decide(other | {"case_id": conflict["id"]})
    assert is_stored("zelda left")
    hub.admin.ok(f"review-cases/{first['case_id']}/erase", reason="Asked to.")
    assert is_stored("zelda left") == []
    erased = store.read(record)
    assert (erased["erased"], erased["statement"], len(erased["history"])) == (True, "", 5)
    assert store.read({"id": record["superseded_by"][0]})["statement"] == "Somebody left."


def test_an_erased_record_is_no_longer_offered_and_erasing_a_change_takes_only_its_words(hub, store):
    first = store.asserted()
    record = store.decide(store.propose(first, "qualify", qualification="Says Zelda."))
    hub.admin.ok(f"review-cases/{record['case_id']}/erase", reason="Asked to.")
    assert (store.read(record)["statement"], is_stored("zelda")) == (CLAIM, [])
    hub.admin.ok(f"review-cases/{first['case_id']}/erase", reason="Asked to.")
    assert (store.listed(), store.dispute(record).data["code"]) == ([], "erased")
    assert store.submit()["id"] != record["id"]


def test_erasing_a_dispute_erases_the_case_that_heard_it(hub, store):
    asked = store.ask(store.asserted(), "dispute", hub.reviewer, reason="Ask Zelda.", evidence=[{"text": "Zelda: no."}])
    record = store.hear(asked.data, "APPROVE")
    hub.admin.ok(f"review-cases/{record['history'][-2]['case_id']}/erase", reason="Asked to.")
    assert (store.read(record)["statement"], is_stored("zelda")) == (CLAIM, [])


def test_retention_spares_what_a_live_record_rests_on(hub):
    hub.configure(retention={"R1": "30d"})
    store = Store(hub)
    held, rejected = store.asserted(), store.decide(store.submit("Zelda left."), "REJECT")
    hub.wait(days=31)
    assert (store.read(held), store.read(rejected)["erased"], is_stored("zelda")) == (held, True, [])


@pytest.mark.tampers
@pytest.mark.parametrize(
    "tamper",
    [
        lambda: Record.objects.update(status="retracted"),
        lambda: Record.objects.update(text="something else"),
        lambda: Record.objects.update(domain_id="default"),
        lambda: RecordVersion.objects.filter(number=2).update(wording={"statement": "Else."}),
        lambda: RecordVersion.objects.filter(number=3).update(qualifications=[]),
        lambda: RecordVersion.objects.filter(number=3).delete(),
        lambda: RecordVersion.objects.update(at="2020-01-01T00:00:00Z"),
    ],
)
def test_the_audit_finds_an_altered_record(hub, store, tamper):
    store.decide(store.propose(store.asserted(), "qualify", qualification="Roughly."))
    assert hub.altered() == []
    tamper()
    assert hub.altered()
