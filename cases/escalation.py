"""The ladder: a wider panel, then a reviewer, then an authority, then reminders. It never closes a case."""

from cases.lifecycle import RECONCILE_WITHIN, adjourn, proceed, raise_priority, send_to_person, sla_from_now
from cases.models import Case
from cases.panel.seats import can_widen
from cases.vocabulary import ACTIVE, Status, StopReason, WaitReason
from cases.work import Work
from policies import priority

STEPS = {1: "wider_panel", 2: "reviewer", 3: "authority"}


def escalate(work: Work, case: Case, actor: str, *, by_hand: bool = False) -> None:
    """One step, however long ago the deadline passed."""
    if case.status not in ACTIVE and not by_hand:  # It waits to be reconciled, and only its owner can be reminded.
        case.escalations = max(case.escalations + 1, 2)
        case.escalate_at = work.now + RECONCILE_WITHIN
        work.record(case, "review_case.escalated", actor, step="reminder", owner=case.decision_owner)
        return
    step = case.escalations + 1
    if step == 1 and (by_hand or not can_widen(work, case)):
        step = 2
    if step == 2 and by_hand and case.status == Status.WAITING_HUMAN:
        step = 3
    case.escalations = step
    case.terms = case.terms.needing_a_person("ESCALATED")
    work.record(case, "review_case.escalated", actor, step=STEPS.get(step, "reminder"), missed_sla=not by_hand)
    if step == 1:
        case.panel = case.panel | {"settled": None, "widen": True}
        proceed(work, case)
    elif case.status != Status.WAITING_HUMAN:
        if case.panel.get("settled") != case.revision:
            case.stop_reason = StopReason.HUMAN_REQUIRED
        adjourn(case)
        case.outcome = case.decided_by = ""
        send_to_person(work, case, case.wait_reason or WaitReason.NO_PROGRESS)
    if step in (2, 3):
        due_at = case.due_at
        raise_priority(work, case, priority.raised(case.priority))
        case.due_at = case.due_at if by_hand else due_at
    if not by_hand:
        case.escalate_at = sla_from_now(work, case)
