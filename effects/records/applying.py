"""Effects with `via: record`. Each runs in the transaction in which it passes the gate, so exactly once."""

from collections.abc import Sequence
from functools import partial

from cases.contributions import note_outcome
from cases.models import Case, Decision
from cases.vocabulary import ENDED, Decider
from cases.work import Work
from effects.models import Effect
from effects.outcomes import State, approved_form, decision_for, log_act, set_status
from effects.records.lifecycle import WORDING, Change, id_of_record
from effects.records.limits import Asked, Stale, require_possible
from effects.records.models import Record, RecordVersion
from effects.records.store import add_version, lock_records, look_again, new_record, present_state, versions_of
from policies.records import Operation, changes_records, plain, read_params
from policies.vocabulary import RECORD
from reviewhub.core.changes import SYSTEM
from reviewhub.core.errors import Conflict, Problem
from reviewhub.core.models import User


def load_records(work: Work, cases: Sequence[Case]) -> None:
    """Ahead of a batch, which also locks its records in one order."""
    concerned = [case for case in cases if changes_records(case.effects)]
    targets = [item["target"] for case in concerned for item in case.effects if item["via"] == RECORD]
    work.load(RecordVersion, "record_id", [record.id for record in lock_records(work, map(id_of_record, targets))])
    work.load(Record, "case_id", [case.id for case in concerned], lock=True)
    work.load(User, "id", [case.submitter_id for case in concerned if case.submitter_id])


def _read(work: Work, case: Case, decision: Decision, effect: Effect) -> Asked:
    operation = work.policy_today(case.domain_id).operation_of(effect.action)
    if operation is None or operation != case.policy.operation_of(effect.action) or not case.submitter_id:
        raise Conflict("This action no longer does what was approved.")
    if case.sent_to != case.domain_id:
        raise Conflict("A signal that was sent to another domain cannot change this domain's records.")
    approved = approved_form(work, case, effect)["params"]
    of_signal = {} if "statement" in approved else {"statement": case.statement, "subject": case.subject}
    try:
        params = read_params(operation, approved, of_signal)
    except Problem:
        raise Conflict("Its parameters do not describe a change to a record.") from None
    (account,) = work.all(User, "id", case.submitter_id)
    asked = Asked(operation, case.domain_id, effect.target, params, account, case.evidence_count > 0, case.id)
    if operation == Operation.RETRACT and not asked.params.dispute and not decision.authorities:
        raise Conflict("Outside a dispute, only an authority retracts a record.")
    # A panel votes on the case's statement, which therefore has to hold whatever is to be asserted.
    voted, said = plain(case.statement), [plain(wording.statement) for wording in asked.wordings]
    was_read = said == [voted] if operation == Operation.ASSERT else all(statement in voted for statement in said)
    if decision.decider == Decider.PANEL and not was_read:
        raise Conflict("The panel reviewed another statement than the one that this would assert.")
    return asked


def _carry_qualifications(work: Work, record: Record, into: Record) -> None:
    """Each stays with the case that decided it, so that erasing or quarantining that case reaches the copy."""
    versions = versions_of(work, record)
    since = max(index for index, version in enumerate(versions) if version.change in WORDING)
    for version in versions[since:]:
        if fresh := [text for text in version.qualifications if text not in present_state(work, into).qualifications]:
            (case,) = work.lock([version.case_id])
            grounds = {"decision_version": version.decision_version, "effect_key": version.effect_key}
            more = {"related": [record.id], "qualifications": fresh, **grounds}
            add_version(work, into, case, Change.QUALIFIED, version.asked_by, None, **more)


def _change(work: Work, case: Case, decision: Decision, effect: Effect, asked: Asked, records: list[Record]) -> None:
    params, name, conditions = asked.params, asked.account.username, list(decision.qualifications)
    add = partial(add_version, work, case=case, asked_by=name, decision_version=decision.version, effect_key=effect.key)
    record = records[0] if records else new_record(work, case.domain_id)
    match asked.operation:
        case Operation.ASSERT:
            add(record, change=Change.ASSERTED, wording=params, qualifications=conditions)
        case Operation.QUALIFY:
            add(record, change=Change.QUALIFIED, qualifications=[params.qualification, *conditions])
        case Operation.DISPUTE:
            add(record, change=Change.DISPUTED, reason=params.reason)
            tally = f"disputes {case.domain_id} {name}"
            work.shared[tally] = work.shared.get(tally, 0) + 1
        case Operation.RETRACT:
            name = versions_of(work, record)[-1].asked_by if params.dispute else name
            add(record, change=Change.RETRACTED, reason=params.reason, asked_by=name)
        case Operation.MERGE:
            _carry_qualifications(work, record, records[1])
            add(record, change=Change.MERGED, related=[records[1].id])
            add(records[1], change=Change.ABSORBED, related=[record.id], qualifications=conditions)
        case Operation.SUPERSEDE | Operation.SPLIT:
            successors = [new_record(work, case.domain_id) for _ in asked.wordings]
            ending = Change.SPLIT if asked.operation == Operation.SPLIT else Change.SUPERSEDED
            add(record, change=ending, related=[successor.id for successor in successors])
            for successor, wording in zip(successors, asked.wordings, strict=True):
                add(successor, change=Change.ASSERTED, wording=wording, related=[record.id], qualifications=conditions)


def apply_effect(work: Work, case: Case, effect: Effect) -> None:
    """A record that has moved on is left as it is, and an operator reconciles the effect."""
    decision = decision_for(work, case, effect)
    try:
        asked = _read(work, case, decision, effect)
        records = require_possible(work, asked)
        if decision.people and any(record.author in decision.decided_by.split(", ") for record in records):
            raise Conflict("A record's author does not approve a change to it.")
    except Problem as problem:
        set_status(work, case, effect, State.FAILED if isinstance(problem, Stale) else State.BLOCKED, problem.detail)
        return
    _change(work, case, decision, effect, asked, records)
    effect.attempts += 1
    set_status(work, case, effect, State.COMMITTED, covers=[log_act(work, effect, RECORD, SYSTEM, "applied")])


def notice_ending(work: Work, case: Case) -> None:
    """A record that still waits for this case must follow it."""
    if case.status in ENDED and changes_records(case.effects):
        note_outcome(work, case)
        for record in work.of(case, Record):
            if record.case_id == case.id:
                look_again(work, record)
