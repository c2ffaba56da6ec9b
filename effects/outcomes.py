"""An effect coming to its status, and what that means for its case."""

from collections.abc import Sequence
from typing import Any

from cases import dependencies, once
from cases.lifecycle import cancel, resolve, set_disposition
from cases.models import Case, Decision
from cases.vocabulary import ACTING, APPROVING, Disposition, Status
from cases.work import Work
from effects.models import Attempt, Effect
from reviewhub.core.changes import SYSTEM
from reviewhub.core.seals import Sealed

State = Effect.Status


def decision_for(work: Work, case: Case, effect: Effect) -> Decision:
    return next(decision for decision in work.of(case, Decision) if decision.version == effect.decision_version)


def approved_form(work: Work, case: Case, effect: Effect) -> dict[str, Any]:
    approved = decision_for(work, case, effect).effects
    return dict(approved[effect.position]) if effect.position < len(approved) else {}


def log_act(work: Work, effect: Effect, kind: str, actor: str, result: str, detail: str = "") -> Attempt:
    times = {"started_at": work.now, "finished_at": work.now}
    place = {"effect_id": effect.key, "case_id": effect.case_id, "number": effect.attempts}
    return work.add(Attempt(**place, **times, kind=kind, actor=actor, result=result, detail=detail))


def free_key(work: Work, case: Case, effect: Effect) -> None:
    """Its business key is free again, unless a later approval of the same effect has taken it over."""
    later = case.outcome in APPROVING and case.decision_version != effect.decision_version
    if not (later and any(once.identity_of(other) == effect.identity for other in case.effects)):
        once.free_key(work, case, approved_form(work, case, effect))


def set_status(
    work: Work,
    case: Case,
    effect: Effect,
    status: Effect.Status,
    reason: str = "",
    *,
    actor: str = SYSTEM,
    covers: Sequence[Sealed] = (),
    closed: bool = False,
) -> None:
    """`closed` says that a failure needs no operator."""
    if status in (State.BLOCKED, State.EXPIRED) and effect.doubt:
        status, reason = State.UNKNOWN, f"An earlier attempt may have run, and no more will be made. {reason}"
    effect.status, effect.reason, effect.is_held, effect.updated_at = status, reason, False, work.now
    effect.let_go()
    troubled = status == State.UNKNOWN or (status == State.FAILED and not closed)
    effect.needs_operator_since = (effect.needs_operator_since or work.now) if troubled else None
    work.record(case, f"effect.{status}", actor, covers, key=effect.key)
    if status in (State.BLOCKED, State.EXPIRED, State.UNDONE):
        free_key(work, case, effect)
    if status == State.COMMITTED and (undone := approved_form(work, case, effect).get("undoes")):
        for original in work.of(case, Effect):
            if original.key == undone and original.status == State.COMMITTED:
                set_status(work, case, original, State.UNDONE, f"Undone by {effect.action}.", actor=actor)
    if effect.decision_version < case.decision_version and case.status in ACTING:
        case.outbox_at = work.now  # A later decision's effect may have been waiting for this.


def conclude_case(work: Work, case: Case) -> None:
    effects = work.of(case, Effect)
    troubled = [effect for effect in effects if effect.needs_operator_since]
    if troubled:
        unknown = any(effect.status == State.UNKNOWN for effect in troubled)
        cause = "an effect's result is unknown" if unknown else "a delivery failed"
        if not unknown and any(effect.changes_record for effect in troubled):
            unknown, cause = True, "a record could not be changed as it was reviewed"
        set_disposition(
            work, case, Disposition.UNKNOWN_RECONCILE if unknown else Disposition.NEUTRAL, cause, "operator"
        )
        return
    if case.attention.get("owner") == "operator":
        set_disposition(work, case, Disposition.NEUTRAL)
    if case.status not in ACTING or any(effect.is_live for effect in effects):
        return
    statuses = {effect.status for effect in effects if effect.decision_version == case.decision_version}
    if statuses == {State.EXPIRED}:
        cancel(work, case, "expired", SYSTEM)
        case.outbox_at = None
    elif statuses or not case.dependency_count or dependencies.judge(work, case):
        blocked = State.BLOCKED in statuses
        set_disposition(work, case, Disposition.DENIED if blocked else Disposition.NEUTRAL, "effect blocked" * blocked)
        resolve(work, case)
    else:
        case.move(Status.EFFECT_PENDING)
