"""What an operator does about an effect that failed, or whose result is unknown."""

from typing import Literal

from django.db.models import QuerySet

from cases.models import Case
from cases.people.acts import require_reason
from cases.visibility import lock_case, readable
from cases.vocabulary import label_of
from cases.work import Work, writing
from effects.models import Effect
from effects.outcomes import State, conclude_case, free_key, log_act, set_status
from effects.release import load_for_gate, pass_gate
from policies.access import Access
from policies.roles import Ability
from reviewhub.core.errors import Conflict, NotFound
from reviewhub.core.races import retried
from reviewhub.core.wake import wake


def visible_effects(access: Access) -> QuerySet[Effect]:
    return Effect.objects.filter(readable(access, "case__"))


def _troubled(work: Work, access: Access, key: str, reason: str) -> tuple[Case, Effect]:
    case_id = visible_effects(access).filter(key=key).values_list("case_id", flat=True).first()
    if case_id is None:
        raise NotFound("There is no such effect that you may see.")
    case = lock_case(work, access, label_of(case_id), Ability.OPERATE)
    load_for_gate(work, [case])
    effect = next(effect for effect in work.of(case, Effect) if effect.key == key)
    require_reason(reason)
    if not effect.needs_operator_since:
        raise Conflict(f"This effect is {effect.status}, and needs no operator.", code="effect_settled")
    return case, effect


@retried
def retry_effect(access: Access, key: str, reason: str) -> Effect:
    """Deliver again, under the same key and through the gate."""
    with writing() as work:
        case, effect = _troubled(work, access, key, reason)
        if effect.is_grant:
            raise Conflict("A grant is used once and cannot be retried. Reconcile it instead.", code="not_retryable")
        logged = log_act(work, effect, "retry", access.name, "released", reason)
        set_status(work, case, effect, State.RELEASED, actor=access.name, covers=[logged])
        effect.attempts_before_retry = effect.attempts
        effect.let_go(work.now)
        pass_gate(work, case, effect)
        conclude_case(work, case)
        wake("effects")
    return effect


@retried
def reconcile_effect(access: Access, key: str, result: Literal["committed", "failed"], reason: str) -> Effect:
    """Record what the operator found at the destination: it ran, or it did not and will not."""
    with writing() as work:
        case, effect = _troubled(work, access, key, reason)
        if effect.changes_record and State(result) == State.COMMITTED:
            raise Conflict("This change was not made to the record. Retry it, or close it as not run.", code="not_run")
        logged = log_act(work, effect, "reconcile", access.name, result, reason)
        finding = f"{access.name} found that it {'ran' if State(result) == State.COMMITTED else 'did not run'}."
        effect.doubt = Effect.Doubt.NONE
        set_status(work, case, effect, State(result), finding, actor=access.name, covers=[logged], closed=True)
        if State(result) == State.FAILED:
            free_key(work, case, effect)
        conclude_case(work, case)
    return effect
