"""What a record owes once something has happened to it or to its case. The database keeps it until it is done."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from cases.escalation import escalate
from cases.lifecycle import proceed, revise
from cases.models import Case
from cases.vocabulary import ENDED, UNDECIDED, Cause, Outcome, Wake
from cases.vocabulary import Status as CaseStatus
from cases.work import Work, writing
from effects.models import Effect
from effects.outcomes import State, set_status
from effects.records.asking import keeper, quoted, send
from effects.records.hearings import open_hearing
from effects.records.lifecycle import LIVE, Change, Status
from effects.records.models import Record
from effects.records.relations import contradicts
from effects.records.store import add_version, lock_records, present_state, versions_of
from effects.records.visibility import is_quarantined, quarantined
from effects.release import release_now
from policies.records import Wording
from policies.vocabulary import CaseType
from reviewhub.core.changes import SYSTEM
from reviewhub.core.digests import digest
from reviewhub.core.errors import Overloaded
from reviewhub.core.races import retried, together_or_singly

AT_ONCE = 50
MOST_COMPARED = 100
LATER = timedelta(minutes=1)
REFUSING = (Outcome.REJECTED, Outcome.POLICY_BLOCKED)
UNSETTLED = (Outcome.NO_CONSENSUS, Outcome.NO_CONSENSUS_BUT_ACTIONABLE)


def due_records() -> QuerySet[Record]:
    """Under an emergency stop no record changes."""
    return Record.objects.filter(due_at__lte=timezone.now(), domain__stop_reason="")


def _raise_contradictions(work: Work, record: Record) -> None:
    limits, state = work.policy_today(record.domain_id).pack.records, present_state(work, record)
    others = Record.objects.filter(pair=record.pair, status__in=LIVE).exclude(id=record.id).exclude(quarantined())
    for other in others.order_by("-id")[:MOST_COMPARED]:
        pair = sorted([(record, state), (other, present_state(work, other))], key=lambda side: side[0].id)
        if contradicts(limits, *(Wording(**side.wording) for _, side in pair)):
            statements = [f"{one.label}, {quoted(side.wording['statement'])}" for one, side in pair]
            send(
                work,
                keeper(),
                [one for one, _ in pair],
                must_open=False,
                # One signal for each pair of wordings, whichever side finds it.
                id=digest([[one.id, side.wording] for one, side in pair]),
                type="contradiction",
                case_type=CaseType.RELATION_CONFLICT.value,
                statement=f"These records contradict each other: {', and '.join(statements)}",
            )


def _uphold(work: Work, record: Record, hearing: Case) -> None:
    """The decision undoes the effect that marked the record as disputed."""
    dispute = versions_of(work, record)[-1]
    (raised,) = work.lock([dispute.case_id])
    effect = next(effect for effect in work.of(raised, Effect) if effect.key == dispute.effect_key)
    set_status(work, raised, effect, State.UNDONE, f"{hearing.label} upheld the record.")
    decided = hearing.decision_version
    add_version(work, record, hearing, Change.UPHELD, SYSTEM, decision_version=decided, effect_key=effect.key)


def _follow_ending(work: Work, record: Record, case: Case) -> None:
    if record.status == Status.CANDIDATE and case.outcome in UNSETTLED and not (case.quarantine_id or case.erased_at):
        case.terms = case.terms.needing_a_person("STALLED")
        revise(work, case, Cause.REOPENED, SYSTEM, review=False)
        proceed(work, case, asked_for=True)
    elif record.status == Status.CANDIDATE:
        change = Change.REJECTED if case.outcome in REFUSING else Change.DROPPED
        add_version(
            work, record, case, change, SYSTEM, decision_version=case.decision_version if case.outcome else None
        )
    elif case.outcome in REFUSING:
        _uphold(work, record, case)
    else:  # It reached no verdict, or the gate blocked the retraction, so the dispute is still unanswered.
        open_hearing(work, record, for_a_person=True)


def _watch(work: Work, record: Record, case: Case) -> None:
    allowed = timedelta(seconds=work.policy_today(record.domain_id).pack.records.stalls_after)
    waits = case.status in UNDECIDED - {CaseStatus.WAITING_HUMAN, CaseStatus.QUARANTINED}
    if waits and case.wake_on not in (Wake.DATE, Wake.INCIDENT) and case.updated_at + allowed <= work.now:
        escalate(work, case, SYSTEM, by_hand=True)
    record.due_at = case.updated_at + allowed if case.updated_at + allowed > work.now else work.now + allowed


def _follow(work: Work, record: Record) -> None:
    record.due_at = None
    case = work.cases.get(record.case_id or 0)
    if record.erased_at:
        return
    quotes = not record.is_compared or (record.status == Status.DISPUTED and (not case or case.status in ENDED))
    is_held = quotes and is_quarantined(record)
    if case and case.status in ENDED and not (is_held and record.status == Status.DISPUTED):
        _follow_ending(work, record, case)
    elif record.status == Status.DISPUTED and not case and not is_held:
        open_hearing(work, record)
    if not record.is_compared and not is_held:
        if record.status in LIVE:
            _raise_contradictions(work, record)
        record.is_compared, record.due_at = True, None
    if record.case_id:
        _watch(work, record, work.cases[record.case_id])
        if work.cases[record.case_id].status in ENDED:
            record.due_at = work.now
    if is_held:
        record.due_at = work.now + 15 * LATER


@retried
def _follow_each(record_ids: Sequence[int]) -> None:
    try:
        with writing() as work:
            # A case is locked before its record, here as at the gate.
            due = dict(due_records().filter(id__in=record_ids).values_list("id", "case_id"))
            work.lock([case_id for case_id in due.values() if case_id])
            for record in lock_records(work, due):
                if record.case_id == due[record.id] and record.due_at and record.due_at <= timezone.now():
                    _follow(work, record)
    except Overloaded:
        _postpone(record_ids)


def _postpone(record_ids: Sequence[int]) -> None:
    Record.objects.filter(id__in=record_ids).update(due_at=timezone.now() + LATER)


def _follow_all(record_ids: Sequence[int]) -> None:
    if record_ids and (failed := together_or_singly(_follow_each, record_ids)):
        _postpone(failed)


def follow_records() -> bool:
    record_ids = list(due_records().order_by("due_at").values_list("id", flat=True)[:AT_ONCE])
    _follow_all(record_ids)
    return len(record_ids) == AT_ONCE


def catch_up(record_id: int, case_id: int | None) -> None:
    """For a caller that is about to be shown the record, and should not see it a moment behind its case."""
    if case_id and Case.objects.filter(id=case_id, outbox_at__isnull=False).exists():
        release_now(case_id)
    _follow_all(list(due_records().filter(id=record_id).values_list("id", flat=True)))
