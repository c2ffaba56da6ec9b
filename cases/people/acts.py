"""A person's or a sender's act on a case, kept with its reason."""

from typing import Any

from cases.models import Case, HumanDecision
from cases.vocabulary import Status
from cases.work import Work
from policies.access import Access
from policies.roles import Ability
from reviewhub.core.errors import Conflict, Invalid


def require_reason(reason: str) -> None:
    if not reason.strip():
        raise Invalid("Give a reason.", code="reason_required", field="reason")


def require_sent(case: Case) -> None:
    if not case.signal_id:
        raise Conflict(f"{case.label} is a notice from ReviewHub, and asks for nothing to be done.", code="notice")


def require_undecided(work: Work, case: Case) -> None:
    if case.quarantine_id:
        raise Conflict(f"{case.label} is quarantined. An authority must lift that first.", code="quarantined")
    if case.end_reason == "expired" or (not case.closed_at and case.is_expired(work.now)):
        raise Conflict(f"{case.label} has expired, so nothing that it asked for can run.", code="expired")
    if case.status == Status.CANCELLED:
        raise Conflict(f"{case.label} was {case.end_reason}.", code="case_ended")
    if case.closed_at:
        outcome = case.outcome.replace("_", " ").lower()
        detail = f"{case.label} was already decided by {case.decided_by}: {outcome}."
        raise Conflict(detail, code="already_decided", decided_by=case.decided_by, outcome=case.outcome)


def record_act(
    work: Work, case: Case, access: Access, choice: str, reason: str, *, event: str, **columns: Any
) -> HumanDecision:
    act = HumanDecision(
        case_id=case.id,
        revision=case.revision,
        person=access.name,
        choice=choice,
        as_authority=access.can(Ability.AUTHORISE, case.domain_id),
        reason=reason,
        at=work.now,
        **columns,
    )
    work.record(case, event, access.name, [act], choice=choice, revision=case.revision)
    return work.add(act)
