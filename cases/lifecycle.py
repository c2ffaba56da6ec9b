"""The moves that every feature shares: to a person, to a new revision, aside, and to an end."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from django.contrib.auth.models import Group
from django.db.models import Q

from cases.models import Case, Revision
from cases.stewards import steward_of
from cases.vocabulary import ACTING, ACTIVE, UNDECIDED, Cause, Disposition, Status, WaitReason, Wake
from cases.work import Work
from policies import priority
from policies.records import changes_records
from policies.ruling import awaits_grant
from policies.vocabulary import Priority
from reviewhub.core.changes import SYSTEM
from reviewhub.core.models import User
from reviewhub.core.seals import Sealed

RECONCILE_WITHIN = timedelta(hours=2)
PAST = Q(terms_document__contains='"past":true')  # The cases of which `is_past` holds.


def place_in_queue(case: Case) -> None:
    case.rank = priority.rank(case.priority, case.opened_at, awaits_grant(case.effects))


def sla_from_now(work: Work, case: Case) -> datetime:
    pack = case.policy.pack
    allowed = pack.sla_of(case.priority)
    # A P0 does not wait for the office to open.
    if pack.working_hours and case.priority != Priority.P0:
        return pack.working_hours.after(work.now, allowed)
    return work.now + allowed


def start_clock(work: Work, case: Case) -> None:
    if case.due_at is None:
        case.due_at = case.escalate_at = sla_from_now(work, case)


def stop_clock(case: Case) -> None:
    """Only the deadline for reconciling runs on."""
    deadline = case.attention.get("deadline")
    case.escalate_at = datetime.fromisoformat(deadline) if deadline else None
    case.wake_at = case.claimed_by_id = case.claimed_until = None
    case.wake_on = ""


def raise_priority(work: Work, case: Case, level: str) -> None:
    if level < case.priority:
        case.priority = level
        place_in_queue(case)
        if case.due_at and case.escalate_at:
            sooner = sla_from_now(work, case)
            case.due_at, case.escalate_at = min(case.due_at, sooner), min(case.escalate_at, sooner)


def assign_by_name(work: Work, case: Case, name: str) -> bool:
    if (key := f"assignee {name}") not in work.shared:
        user = User.objects.filter(username=name, is_active=True, is_program=False).values_list("id", flat=True).first()
        group = None if user else Group.objects.filter(name=name).values_list("id", flat=True).first()
        work.shared[key] = user, group
    case.assignee_id, case.assigned_group_id = work.shared[key]
    return any(work.shared[key])


def can_wait(case: Case) -> bool:
    return case.priority >= Priority.P3 and not awaits_grant(case.effects)


def next_day(work: Work) -> datetime:
    return datetime.combine(work.now.date() + timedelta(days=1), time(), UTC)


def park(case: Case, status: Status, wake_on: Wake, until: datetime | None = None) -> None:
    """Out of the queue, with no SLA."""
    case.move(status)
    stop_clock(case)
    case.due_at, case.wake_on, case.wake_at = None, wake_on, until


def send_to_person(work: Work, case: Case, reason: str, *, asked_for: bool = False) -> None:
    """Past the domain's daily capacity it is deferred instead, if it can wait and no person has `asked_for` it."""
    case.wait_reason = reason
    if case.replica_of_id:
        end_recompute(work, case, "person")
        return
    if is_past(case):
        _end_past(work, case)
        return
    if steward := steward_of(work, case):
        steward.going_to_person()
    capacity = work.policy_today(case.domain_id).pack.daily_capacity
    if capacity is not None and case.status != Status.WAITING_HUMAN:
        (load,) = work.lock_loads([case.domain_id])
        if load.sent_to_people >= capacity and can_wait(case) and not (asked_for or case.answers or case.escalations):
            if case.wake_on != Wake.CAPACITY:
                work.record(case, "review_case.deferred", SYSTEM, until=Wake.CAPACITY)
            park(case, Status.DEFERRED, Wake.CAPACITY, next_day(work))
            return
        load.sent_to_people += 1
    case.move(Status.WAITING_HUMAN)
    case.wake_on, case.wake_at = "", None
    start_clock(work, case)
    work.record(case, "human_gate.requested", SYSTEM, reason=reason, revision=case.revision)


def end_recompute(work: Work, case: Case, result: str) -> None:
    """A recompute only says what would have happened: an outcome, or `person`."""
    case.panel = case.panel | {"would": result}
    wait_reason = case.wait_reason
    cancel(work, case, "recomputed", SYSTEM)
    case.wait_reason = wait_reason


def is_past(case: Case) -> bool:
    return "past" in case.terms_document


def _end_past(work: Work, case: Case) -> None:
    """An imported decision has its answer. It waits only for a panel that the day's cap or an outage stopped."""
    if case.panel.get("limit") == "daily" or case.panel.get("outage"):
        case.panel = case.panel | {"settled": None}
        park(case, Status.DEFERRED, Wake.BUDGET, next_day(work))
        work.record(case, "review_case.deferred", SYSTEM, until=Wake.BUDGET)
    else:
        cancel(work, case, "imported", SYSTEM)


def proceed(work: Work, case: Case, *, asked_for: bool = False) -> None:
    """Back to the panel if it still has work on this revision, and otherwise to a person."""
    case.outcome = case.decided_by = ""
    if (steward := steward_of(work, case)) and steward.proceed():
        return
    if case.panel.get("settled") == case.revision:
        send_to_person(work, case, case.wait_reason or WaitReason.HARD_GATE, asked_for=asked_for)
        return
    case.move(Status.OPEN)
    case.wake_on, case.wake_at, case.wait_reason = "", None, ""
    start_clock(work, case)


def adjourn(case: Case) -> None:
    """The panel has nothing more to do for this revision."""
    case.panel = case.panel | {"settled": case.revision}


def store_revision(work: Work, case: Case, cause: Cause, actor: str) -> Revision:
    case.revision += 1
    case.answers = []
    place_in_queue(case)
    return work.add(
        Revision(
            case_id=case.id,
            number=case.revision,
            signal_id=case.signal_id,
            statement=case.statement,
            effects=case.effects,
            terms=case.terms_document,
            cause=cause,
            actor=actor,
            at=work.now,
        )
    )


def revise(work: Work, case: Case, cause: Cause, actor: str, covers: Sequence[Sealed] = (), *, review: bool) -> None:
    """Make a revision of the case as it now stands. Every approval of the last one is stale."""
    revision = store_revision(work, case, cause, actor)
    work.record(case, "review_case.revised", actor, [revision, *covers], revision=case.revision, cause=cause)
    if review:
        case.agreement = case.stop_reason = ""
    else:
        adjourn(case)
    if case.closed_at:
        _reopen(work, case, cause, actor)


def _key_is_taken(work: Work, case: Case) -> bool:
    in_hand = any(other.merge_key == case.merge_key and not other.closed_at for other in work.cases.values())
    return in_hand or Case.objects.filter(merge_key=case.merge_key, closed_at=None).exists()


def _reopen(work: Work, case: Case, cause: Cause, actor: str) -> None:
    if case.effects or case.status in ACTING or cause == Cause.UNDO:
        case.outbox_at = work.now
    if case.merge_key and (case.effects or _key_is_taken(work, case)):
        case.merge_key = None
    case.closed_at = case.due_at = case.reopen_proposed_at = None
    case.outcome = case.decided_by = ""
    case.escalations = 0
    if case.disposition == Disposition.DENIED:
        set_disposition(work, case, Disposition.NEUTRAL)
    work.record(case, "review_case.reopened", actor, cause=cause)


def set_disposition(work: Work, case: Case, disposition: Disposition, cause: str = "", owner: str = "") -> None:
    if (case.disposition, case.attention.get("cause", "")) == (disposition, cause):
        return
    case.disposition = disposition
    case.attention = {key: value for key, value in (("cause", cause), ("owner", owner)) if value}
    if owner:
        deadline = work.now + RECONCILE_WITHIN
        case.attention |= {"deadline": deadline.isoformat()}
        case.escalate_at = min(case.escalate_at or deadline, deadline)
    elif case.status not in ACTIVE:
        case.escalate_at = None
    work.record(case, "disposition.changed", SYSTEM, disposition=disposition, cause=cause)


def resolve(work: Work, case: Case) -> None:
    case.move(Status.RESOLVED)
    stop_clock(case)
    if changes_records(case.effects):  # A record follows its case, however that ends.
        case.outbox_at = work.now
    work.record(case, "review_case.resolved", SYSTEM, outcome=case.outcome)


def cancel(work: Work, case: Case, why: str, actor: str, covers: Sequence[Sealed] = ()) -> None:
    """End a case with no verdict: it `expired`, was `withdrawn` or `imported`, or was `dismissed` with its incident."""
    if case.decision_version or changes_records(case.effects):
        case.outbox_at = work.now
    case.move(Status.CANCELLED)
    stop_clock(case)
    case.closed_at = case.closed_at or work.now
    case.outcome, case.decided_by, case.wait_reason, case.end_reason = "", "", "", why
    set_disposition(work, case, Disposition.NEUTRAL)
    if steward := steward_of(work, case):
        steward.cancelled()
    work.record(case, "review_case.cancelled", actor, covers, why=why)


def expire_if_due(work: Work, case: Case) -> bool:
    if due := case.status in UNDECIDED and not case.closed_at and case.is_expired(work.now):
        cancel(work, case, "expired", SYSTEM)
    return due
