"""What a person does about a goal. All but taking over are decisions on its case, under the case's gates."""

from cases.goals.access import find_goal
from cases.goals.requests import ActRequest
from cases.goals.steward import GoalSteward
from cases.goals.vocabulary import BEFORE_WORK, OVER, WITH_PERSON, Act, State
from cases.models import Case
from cases.people.acts import require_undecided
from cases.people.decisions import apply_decision, require_revision
from cases.people.request import DecisionRequest
from cases.vocabulary import Choice
from cases.work import writing
from policies.access import Access
from policies.roles import Ability
from reviewhub.core.errors import Conflict, Invalid
from reviewhub.core.races import retried

CHOICES = {
    Act.APPROVE: Choice.APPROVE,
    Act.RETRY: Choice.REQUEST_EVIDENCE,
    Act.DONE: Choice.APPROVE,
    Act.ABANDON: Choice.REJECT,
}


def acts_open(state: str, rounds: int) -> list[Act]:
    open_now = {
        Act.APPROVE: state in BEFORE_WORK,
        Act.RETRY: state in WITH_PERSON | {State.JUDGING} and state != State.AWAITING_START,
        Act.DONE: state not in BEFORE_WORK and (state in WITH_PERSON or rounds > 0),
        Act.TAKE_OVER: state != State.TAKEN_OVER,
        Act.ABANDON: True,
    }
    return [act for act, is_open in open_now.items() if is_open and state not in OVER]


def _take_over(loop: GoalSteward, access: Access, request: ActRequest) -> None:
    require_undecided(loop.work, loop.case)
    require_revision(loop.case, request.revision)
    loop.goal.taken_by, loop.case.assignee_id, loop.case.assigned_group_id = access.name, access.user.pk, None
    loop.note_act(Act.TAKE_OVER, "taken_over", access.name, request.note)
    loop.ask_person(State.TAKEN_OVER)


@retried
def act_on_goal(access: Access, label: str, act: Act, request: ActRequest) -> Case:
    with writing() as work:
        case = find_goal(work, access, label)
        access.require(Ability.DECIDE, case.domain_id)
        loop = GoalSteward(work, case)
        goal = loop.goal
        if loop.has_done(access, act, request.revision):
            return case
        is_current = request.revision == case.revision and not (case.closed_at or case.quarantine_id)
        if is_current and act not in acts_open(goal.state, goal.round):
            raise Conflict(
                f"That cannot be done while {goal.label} is {goal.state.replace('_', ' ')}.", code="not_open"
            )
        if act == Act.TAKE_OVER:
            _take_over(loop, access, request)
            return case
        decision = DecisionRequest(decision=CHOICES[act], revision=request.revision, reason=request.note)
        if act == Act.DONE and loop.has_taken(access, decision):  # They approved its start, which is not this.
            require_revision(case, request.revision)
        try:
            apply_decision(work, case, access, decision)
        except Invalid as problem:
            if problem.code == "reason_required":
                raise Invalid("Say why, in a note.", code=problem.code, field="note") from None
            raise
    return case
