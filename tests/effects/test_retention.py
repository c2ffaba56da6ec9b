from django.db import connection

from cases.locks import unlock_subject
from cases.models import SubjectLock
from cases.quarantine import lift_quarantine
from cases.recompute import recompute
from cases.vocabulary import id_of
from effects.webhooks import Result, Sent
from tests.support.hub import SUPPORT, effect
from tests.support.steps import EMAIL, NOTE, REFUND, act, decided, fields, refusal, rule, state, waiting

MARK = "private"


def tables_holding(text):
    holding = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            if text in repr(cursor.fetchall()):
                holding.add(table)
    return holding


def test_erasure_leaves_no_copy_of_the_content_anywhere_and_the_trail_still_verifies(hub):
    hub.configure(["first", "second"])
    argument = {"position": "oppose", "claim": MARK, "evidence_ids": ["E1"]}
    hub.answers["first"] = SUPPORT | {"unknowns": [MARK], "new_evidence": [{"text": f"{MARK} find"}]}
    hub.answers["second"] = {"verdict": "oppose", "confidence": 0.8, "arguments": [argument]}
    asked = [effect("add_note", MARK, text=MARK), effect("send_email", MARK, **{MARK: 1})]
    signal = dict.fromkeys(("id", "type", "source", "subject", "statement"), MARK) | {"attributes": {MARK: MARK}}
    case_id = waiting(hub, *asked, **signal, evidence=[dict.fromkeys(("source", "text", "url"), MARK)])
    act(hub.reviewer, case_id, "comments", text=MARK)
    hub.reviewer.decide(case_id, "LOCK", reason=MARK)
    unlock_subject(hub.authority.access, SubjectLock.objects.get().id, MARK)
    for scope in ("case", "subject"):
        act(hub.reviewer, case_id, "quarantine", scope=scope, reason=MARK)
        lift_quarantine(hub.authority.access, state(hub, case_id, "quarantine_id"), MARK)
    hub.reviewer.decide(case_id, "EDIT", effects=asked, reason=MARK, qualifications=[MARK])
    act(hub.submitter, case_id, "redeem", **asked[1], attempt=MARK)
    act(hub.submitter, case_id, "result", status="committed", detail=MARK)
    hub.run()
    act(hub.second_reviewer, case_id, "labels", truth="oppose", note=MARK)
    act(hub.submitter, case_id, "evidence", text=f"{MARK} afterthought")
    recompute(hub.admin.access, [id_of(case_id)])
    hub.run()
    hub.answers.clear()
    before, kept = hub.auditor.case(case_id), waiting(hub, statement="Another case.")
    assert len(tables_holding(MARK)) == 14

    assert act(hub.authority, case_id, "erase", reason="Asked for.").status_code == 403
    after = act(hub.admin, case_id, "erase", reason="Asked for.").data
    assert (tables_holding(MARK), hub.altered()) == (set(), [])
    assert fields(after, "statement", "outcome") == ("", "APPROVED_WITH_QUALIFICATION")
    assert [item["digest"] for item in after["evidence"]] == [item["digest"] for item in before["evidence"]]
    assert {
        hub.auditor.get(f"review-cases/{case_id}/{part}").status_code for part in ("signals", "events", "revisions")
    } == {200}
    assert refusal(act(hub.submitter, case_id, "appeal", reason="No.")) == (409, "erased")
    assert state(hub, kept, "statement") == "Another case."


def test_erasing_again_takes_what_was_written_since(hub):
    hub.configure()
    case_id = decided(hub)
    for _ in range(2):
        act(hub.reviewer, case_id, "comments", text=MARK)
        act(hub.admin, case_id, "erase", reason="Asked for.")
        assert tables_holding(MARK) == set()


def test_a_case_that_is_open_or_whose_effect_is_unsettled_cannot_be_erased(hub):
    hub.configure()
    hub.destination = lambda payload: Sent(Result.REFUSED)
    for case_id in (decided(hub, NOTE), decided(hub, EMAIL), waiting(hub)):
        assert refusal(act(hub.admin, case_id, "erase", reason="Asked for.")) == (409, "in_use")


def test_by_default_nothing_is_erased_and_retention_goes_by_risk(hub):
    rules = [rule("IGNORE", "signal.type == 'ping'"), rule("LOG_ONLY", "signal.type == 'info'")]
    hub.configure(rules=rules)
    low, high, held = decided(hub, NOTE), decided(hub, REFUND), decided(hub)
    act(hub.reviewer, held, "quarantine", reason="Keep it whole.")
    for kind in ("ping", "info"):
        hub.submitter.send(type=kind, subject=MARK)
    still_open = waiting(hub)
    hub.wait(days=4000)
    recent = decided(hub)
    cases = (low, high, held, still_open, recent)
    assert all(state(hub, case_id, "statement") for case_id in cases)
    hub.configure(rules=rules, retention={"R0": "1d", "R1": "30d"})
    hub.run()
    assert [case_id for case_id in cases if not state(hub, case_id, "statement")] == [low]
    assert tables_holding(MARK) == set()
