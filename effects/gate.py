"""The gate. It runs at release, and again just before each delivery or redemption."""

from dataclasses import dataclass

from cases import dependencies
from cases.holds import lock_over, quarantine_over
from cases.models import Case, Decision
from cases.once import identity_of
from cases.rulings import is_forbidden, stricter_today
from cases.vocabulary import Decider, Status
from cases.work import Work
from effects.models import Effect
from policies.vocabulary import WITHOUT_DESTINATION, Autonomy, DomainState


@dataclass(frozen=True)
class Refusal:
    reason: str
    status: Effect.Status | None = Effect.Status.BLOCKED  # None: held, and looked at again when things change.


def refusal_of(work: Work, case: Case, decision: Decision, effect: Effect) -> Refusal | None:
    return (
        _is_void(work, case, decision, effect)
        or _policy_objects(work, case, decision, effect)
        or _must_wait(work, case, decision, effect)
    )


def _is_intact(case: Case, decision: Decision, effect: Effect) -> bool:
    if decision.erased or decision.approval != decision.approval_digest():
        return False
    approved = decision.effects[effect.position]
    if (effect.action, effect.target, effect.via) != (approved["action"], approved["target"], approved["via"]):
        return False
    # Today's policy is asked about the effects that the case shows, so those must be the approved ones too.
    shown = case.effects[effect.position : effect.position + 1] if case.revision == decision.revision else [approved]
    return [identity_of(one) for one in shown] == [effect.identity]


def _is_void(work: Work, case: Case, decision: Decision, effect: Effect) -> Refusal | None:
    if not _is_intact(case, decision, effect):
        return Refusal("What is stored does not match what was approved.")
    if case.is_expired(work.now) or (effect.expires_at and effect.expires_at <= work.now):
        return Refusal("The permission expired before it was used.", Effect.Status.EXPIRED)
    if case.quarantine_id or quarantine_over(work, case):
        return Refusal("The case, its subject or its source is quarantined.")
    if case.status == Status.CANCELLED:
        return Refusal(f"The case was {case.end_reason}.")
    if (decision.revision, decision.version) != (case.revision, case.decision_version):
        return Refusal(f"The case changed after revision {decision.revision} was approved.")
    return None


def _policy_objects(work: Work, case: Case, decision: Decision, effect: Effect) -> Refusal | None:
    today = work.policy_today(case.domain_id)
    if today.fault:
        return Refusal("The domain's policy cannot be loaded.", None)
    if is_forbidden(work, case, effect.action):
        return Refusal("Policy forbids this action.")
    destination = today.destinations.get(effect.via)
    moved = effect.via not in WITHOUT_DESTINATION and (
        destination is None or destination.url != decision.effects[effect.position].get("route")
    )
    if moved or today.action(effect.action).via != effect.via:
        return Refusal("It would now go somewhere other than where it was approved to go.")
    if min(today.autonomy, case.policy.autonomy) < Autonomy.STAGE:
        return Refusal("This domain only observes or advises, so no effect runs in it.")
    key = f"stricter {case.id}/{decision.version}"
    if key not in work.shared:
        work.shared[key] = stricter_today(work, case, decision)
    return Refusal(work.shared[key]) if work.shared[key] else None


def _must_wait(work: Work, case: Case, decision: Decision, effect: Effect) -> Refusal | None:
    domain, today = work.domain(case.domain_id), work.policy_today(case.domain_id)
    automatic = decision.decider != Decider.PEOPLE
    if domain.stop_reason:
        reason = "An emergency stop holds every effect in this domain."
    elif domain.declared_state == DomainState.INCIDENT and (automatic or effect.action in today.pack.hold_in_incident):
        reason = "It is held until the domain's incident ends."
    elif today.autonomy == Autonomy.STAGE:
        reason = "This domain stages effects and holds them."
    elif automatic and domain.degrade_reason:
        reason = "The domain has stopped acting alone since this was decided."
    elif automatic and lock_over(work, case):
        reason = "Its subject is locked against automatic changes."
    elif case.dependency_count and not dependencies.judge(work, case):
        reason = "It depends on a case that is not approved."
    elif any(_is_in_doubt(other, effect) for other in work.of(case, Effect)):
        reason = "An earlier decision's attempt at this must be reconciled first."
    else:
        return None
    return Refusal(reason, None)


def _is_in_doubt(other: Effect, effect: Effect) -> bool:
    earlier = other.decision_version < effect.decision_version
    alike = (other.action, other.target) == (effect.action, effect.target)
    return earlier and alike and bool(other.needs_operator_since or (other.is_live and other.attempts))
