"""Writing a decision version, whoever made it."""

from dataclasses import dataclass, field
from typing import Any

from cases import once
from cases.holds import lock_over
from cases.lifecycle import adjourn, end_recompute, is_past, resolve, set_disposition, stop_clock
from cases.models import Case, Decision
from cases.stewards import steward_of
from cases.vocabulary import APPROVING, Decider, Disposition, Outcome, Status
from cases.work import Work
from policies.vocabulary import Autonomy, CaseType
from reviewhub.core.errors import Conflict


@dataclass(frozen=True)
class Grounds:
    decider: Decider
    by: str
    reason: str = ""
    reason_codes: list[str] = field(default_factory=list)
    qualifications: list[str] = field(default_factory=list)
    open_questions: list[str] = field(default_factory=list)
    confidence: float | None = None
    people: int = 0
    authorities: int = 0


def bar_to_automation(work: Work, case: Case) -> str | None:
    """Why neither a rule nor the panel may decide this case alone, as a code that pages put into words."""
    if case.terms.people:
        return "gate"
    if case.flagged:
        return "flagged"
    if min(case.policy.autonomy, work.policy_today(case.domain_id).autonomy) < Autonomy.ACT_ALONE:
        return "autonomy"
    if work.domain(case.domain_id).degrade_reason:
        return "degraded"
    if case.is_expired(work.now):
        return "expired"
    if lock_over(work, case):
        return "locked"
    return "repeat" if once.repeated(work, case) else None


def _routed(work: Work, case: Case) -> list[dict[str, Any]]:
    destinations = work.policy_today(case.domain_id).destinations if case.effects else {}
    return [
        {**effect, "route": destinations[effect["via"]].url} if effect["via"] in destinations else effect
        for effect in once.keyed_effects(work, case)
    ]


def write_decision(work: Work, case: Case, outcome: Outcome, grounds: Grounds) -> Decision:
    """Add a version. On its own this ends nothing, which suits a deferral, a quarantine or an escalation."""
    case.decision_version += 1
    decision = Decision(
        case_id=case.id,
        version=case.decision_version,
        revision=case.revision,
        outcome=outcome,
        decider=grounds.decider,
        decided_by=grounds.by,
        people=grounds.people,
        authorities=grounds.authorities,
        agreement=case.agreement,
        confidence=grounds.confidence,
        reason_codes=grounds.reason_codes,
        reason=grounds.reason,
        qualifications=grounds.qualifications,
        open_questions=grounds.open_questions,
        policy_revision_id=case.policy_revision_id,
        effects=_routed(work, case) if outcome in APPROVING else [],
        at=work.now,
    )
    decision.approval = decision.approval_digest()
    if outcome != Outcome.ESCALATED:
        case.outcome, case.decided_by = outcome, grounds.by
    work.record(case, "review_case.decided", grounds.by, [decision], version=decision.version, outcome=outcome)
    return work.add(decision)


def decide(work: Work, case: Case, outcome: Outcome, grounds: Grounds) -> None:
    """Settle the question. An approval with effects goes to the outbox; anything else ends the case."""
    if case.replica_of_id:
        end_recompute(work, case, outcome)
        return
    if is_past(case):
        raise Conflict(f"{case.label} is an imported past decision, and is not decided again.", code="case_ended")
    if (steward := steward_of(work, case)) and steward.take_decision(outcome, grounds):
        return
    case.move(Status.DECIDED)
    stop_clock(case)
    adjourn(case)
    case.closed_at, case.barred = work.now, []
    write_decision(work, case, outcome, grounds)
    if outcome in APPROVING and (case.effects or case.dependency_count):
        once.take_keys(work, case)
        case.outbox_at = work.now
        return
    if outcome == Outcome.POLICY_BLOCKED:
        set_disposition(work, case, Disposition.DENIED, "prohibited")
    elif case.attention.get("owner") != "operator":
        set_disposition(work, case, Disposition.NEUTRAL)
    resolve(work, case)
    if case.case_type == CaseType.INCIDENT and case.submitter_id is None:
        case.wake_at = work.now  # The timers pass the decision on to its children.
