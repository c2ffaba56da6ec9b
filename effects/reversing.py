"""Taking back a request, and undoing an effect that ran. Both depend on what has already been attempted."""

from cases.lifecycle import cancel
from cases.models import Case
from cases.people.acts import record_act, require_reason, require_undecided
from cases.people.appeals import require_resolved
from cases.people.request import DecisionRequest
from cases.people.verdicts import bar_to_approving, change_effects, give_verdict
from cases.visibility import lock_case, require_asker
from cases.vocabulary import ACTING, Cause, Choice
from cases.work import writing
from effects.models import Effect
from effects.outcomes import State, approved_form
from effects.release import release
from policies.access import Access
from policies.roles import Ability
from policies.signal import EffectRequest
from reviewhub.core.errors import Conflict
from reviewhub.core.races import retried


@retried
def withdraw_case(access: Access, label: str, reason: str = "") -> Case:
    with writing() as work:
        case = lock_case(work, access, label, ends=True)
        require_asker(access, case)
        if case.end_reason == "withdrawn":
            return case
        if case.status not in ACTING:
            require_undecided(work, case)
        if any(effect.attempts for effect in work.of(case, Effect)):
            raise Conflict("Its effects have been attempted, so it is too late to withdraw.", code="already_attempted")
        if case.signal_count > 1 and len(case.senders) > 1 and not case.effects:
            raise Conflict("Other senders' signals have joined this case, so it stays open.", code="shared_case")
        record_act(work, case, access, "WITHDRAW", reason, event="withdrawal.requested")
        cancel(work, case, "withdrawn", access.name)
        release(work, [case])
    return case


@retried
def undo_effect(access: Access, label: str, key: str, reason: str) -> Case:
    """A new revision that holds the action's undo, approved by this person, and by others if its risk needs them."""
    with writing() as work:
        case = lock_case(work, access, label, Ability.DECIDE)
        require_resolved(work, case)
        require_reason(reason)
        if bar := bar_to_approving(access, case):
            raise bar
        effect = next((effect for effect in work.of(case, Effect) if effect.key == key), None)
        if effect is None or effect.status != State.COMMITTED or not effect.attempts:
            raise Conflict("Only an effect of this case that has run can be undone.", code="not_committed")
        if effect.changes_record:
            raise Conflict("A record is changed back from its own page, by a new case.", code="no_undo")
        undo = work.policy_today(case.domain_id).action(effect.action).undo
        if undo is None:
            raise Conflict(f"The action {effect.action} names no undo.", code="no_undo")
        request = EffectRequest(action=undo, target=effect.target, params=approved_form(work, case, effect)["params"])
        case.expires_at = None  # The sender's deadline was for the original.
        if refusal := change_effects(work, case, access, [request], Cause.UNDO, undoes=key):
            raise refusal
        give_verdict(
            work, case, access, DecisionRequest(decision=Choice.APPROVE, revision=case.revision, reason=reason)
        )
    return case
