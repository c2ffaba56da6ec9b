"""Decisions are the outbox. Releasing turns each approved effect into a row that has passed the gate."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from cases import once
from cases.models import Case, Decision
from cases.rulings import load_inputs, policy_has_moved
from cases.vocabulary import Status
from cases.work import Work, writing
from effects.gate import refusal_of
from effects.models import GRANT_QUEUE, Effect
from effects.outcomes import State, conclude_case, decision_for, set_status
from effects.records.applying import apply_effect, load_records, notice_ending
from effects.restoring import doubt_if_restored
from policies.vocabulary import GRANT, WITHOUT_DESTINATION
from reviewhub.core.changes import SYSTEM
from reviewhub.core.digests import digest
from reviewhub.core.races import retried
from reviewhub.core.wake import wake

LOOK_AGAIN = timedelta(minutes=15)


def load_for_gate(work: Work, cases: Sequence[Case]) -> None:
    for case in cases:
        if case.status == Status.DECIDED and case.decision_version == 1:
            work.expect_none(case, Effect)
    work.load_of(cases, Decision, Effect)
    load_records(work, cases)
    load_inputs(work, [case for case in cases if policy_has_moved(work, case)])


def _key(decision: Decision, position: int, approved: dict[str, Any]) -> str:
    # The time keeps keys apart where case numbers repeat: between installations, and after a restore.
    parts = [decision.case_id, decision.version, approved["action"], approved["target"], position]
    return "fx_" + digest([*parts, decision.at.timestamp()])[:32]


def _create(work: Work, case: Case, decision: Decision) -> None:
    effects = []
    for position, approved in enumerate(decision.effects):
        via, expires_at = approved["via"], case.expires_at
        if via == GRANT:
            policies = (case.policy, work.policy_today(case.domain_id))
            lasts = min(policy.action(approved["action"]).grant_expires_after for policy in policies)
            expires_at = min(filter(None, (expires_at, decision.at + timedelta(seconds=lasts))))
        effect = Effect(
            key=_key(decision, position, approved),
            case_id=case.id,
            domain_id=case.domain_id,
            decision_version=decision.version,
            position=position,
            action=approved["action"],
            target=approved["target"],
            via=via,
            identity=once.identity_of(approved),
            queue=GRANT_QUEUE if via in WITHOUT_DESTINATION else via,
            rank=case.rank,
            expires_at=expires_at,
            created_at=work.now,
            updated_at=work.now,
        )
        effects.append(work.add(effect))
    work.record(case, "proposed_effect.created", SYSTEM, effects, version=decision.version)
    # Records went back with the backup, so no change to one can have run unseen.
    doubt_if_restored(work, case, [effect for effect in effects if not effect.changes_record])


def _ran_before(work: Work, case: Case, effect: Effect) -> bool:
    """A decision may list one thing twice, so the nth mention is a repeat only if n of them have really run."""
    alike = [other for other in work.of(case, Effect) if other.identity == effect.identity]
    earlier = [other for other in alike if other.decision_version < effect.decision_version]
    ran = sum(other.status == State.COMMITTED and other.attempts > 0 for other in earlier)
    return ran > sum(o.decision_version == effect.decision_version and o.position < effect.position for o in alike)


def pass_gate(work: Work, case: Case, effect: Effect) -> bool:
    """Whether the effect is to be sent or redeemed now. If not, it is ended or held. A change to a record runs here."""
    refusal = refusal_of(work, case, decision_for(work, case, effect), effect)
    if refusal and refusal.status:
        set_status(work, case, effect, refusal.status, refusal.reason)
    elif refusal:
        if not effect.is_held or effect.reason != refusal.reason:
            work.record(case, "effect.held", SYSTEM, key=effect.key)
        effect.is_held, effect.reason, effect.updated_at = True, refusal.reason, work.now
        # Whatever lifts a hold wakes the gate, but may miss an effect that was being held at that very moment.
        effect.let_go(min(filter(None, (effect.expires_at, work.now + LOOK_AGAIN))))
    elif effect.decision_version > 1 and not effect.attempts and _ran_before(work, case, effect):
        set_status(work, case, effect, State.COMMITTED, "An earlier decision already ran this, so it was not repeated.")
    elif effect.changes_record:
        apply_effect(work, case, effect)
    else:
        if effect.is_held or effect.status == State.PROPOSED:
            effect.status, effect.is_held, effect.reason = State.RELEASED, False, ""
            effect.let_go(effect.expires_at if effect.is_grant else work.now)
        return True
    return False


def release(work: Work, cases: Sequence[Case]) -> None:
    """Bring the effects of locked cases up to date with their decisions and with whatever has changed since."""
    load_for_gate(work, cases)
    ready = []
    for case in cases:
        created = {effect.decision_version for effect in work.of(case, Effect)}
        for decision in work.of(case, Decision):
            if decision.effects and decision.version not in created:
                _create(work, case, decision)
        if case.status == Status.DECIDED and case.effects:
            case.move(Status.EFFECT_PENDING)
        for effect in sorted(work.of(case, Effect), key=lambda effect: (effect.decision_version, effect.position)):
            if effect.is_live and not effect.is_out and pass_gate(work, case, effect) and not effect.is_grant:
                ready.append(effect)
        conclude_case(work, case)
        notice_ending(work, case)
        case.outbox_at = None
    work.after_writing.append(partial(_wake_unless_started, ready))


def _wake_unless_started(ready: Sequence[Effect]) -> None:
    """The lane may have started them in this same transaction, and then nobody need be woken."""
    if not all(effect.lease for effect in ready):
        wake("effects")


@retried
def release_now(case_id: int) -> Case:
    """For a caller that is about to be shown the case, and should not see it a moment behind."""
    with writing() as work:
        (case,) = work.lock([case_id])
        if case.outbox_at:
            release(work, [case])
    return case
