"""Keeps a goal in step with whatever is done to its case, by any route."""

from cases.deciding import Grounds
from cases.goals.creating import split
from cases.goals.judging import Judging
from cases.goals.loop import Kind
from cases.goals.models import Goal
from cases.goals.requests import Plan
from cases.goals.vocabulary import BEFORE_WORK, OVER, UNCLAIMED, WITH_AGENT, WITH_PERSON, Act, State, Stop
from cases.lifecycle import adjourn, revise
from cases.models import Case
from cases.people.acts import record_act
from cases.people.request import DecisionRequest
from cases.people.verdicts import RECORDED
from cases.vocabulary import APPROVING, Cause, Choice, Decider, Outcome, Status
from cases.work import Work
from policies.access import Access
from reviewhub.core.changes import SYSTEM
from reviewhub.core.errors import Conflict

# Decisions after which the loop goes on, and so are not the case's last.
ONWARD = {Choice.APPROVE: Act.APPROVE, Choice.REQUEST_EVIDENCE: Act.RETRY}


def frozen(goal: Goal) -> Conflict:
    return Conflict(
        f"The contract of {goal.label} is frozen. Other criteria make another goal.", code="contract_frozen"
    )


class GoalSteward(Judging):
    def proceed(self) -> bool:
        goal, now = self.goal, self.work.now
        if goal.state in WITH_AGENT:
            if goal.deadline and goal.deadline <= now:
                self.stop(Stop.TIME)
            elif goal.lease_until and goal.lease_until <= now:
                self.record("lease_lapsed")
                self.end_grants()
                self.offer()
            else:
                self.wait_for_agent()
            return True
        if goal.state in UNCLAIMED:
            self.offer()
            return True
        if self.can_be_judged_again:
            goal.state = State.JUDGING
        elif goal.state != State.JUDGING:
            goal.state = State.AWAITING_ACCEPTANCE if goal.state in OVER else goal.state  # An appeal.
            if self.case.status == Status.QUARANTINED:
                self.case.move(Status.OPEN)
            adjourn(self.case)
        return False

    def going_to_person(self) -> None:
        goal = self.goal
        if goal.state == State.JUDGING:
            goal.state = State.AWAITING_ACCEPTANCE
        elif goal.state not in WITH_PERSON:
            goal.state, goal.stop = State.STUCK, Stop.TAKEN_UP
            self.record("stuck", stop=goal.stop)
        self.end_grants()

    def dependencies_moved(self) -> None:
        goal, case = self.goal, self.case
        if case.quarantine_id or case.closed_at:
            return
        untouched = case.status == Status.WAITING_HUMAN and not case.answers
        freed = goal.state == State.STUCK and goal.stop == Stop.DEPENDENCY and untouched
        if goal.state in UNCLAIMED or (freed and self.hindrance() != State.STUCK):
            self.offer()

    def refuse_change(self) -> None:
        detail = (
            f"Only its agent's submissions add to {self.goal.label}. To tell the agent something, retry with a note."
        )
        raise Conflict(detail, code="contract_frozen")

    def has_done(self, access: Access, act: Act, revision: int) -> bool:
        done = (entry for entry in self.entries(Kind.ACT) if entry.revision == revision and entry.body["act"] == act)
        return any(access.name in entry.actor.split(", ") for entry in done)

    def has_taken(self, access: Access, request: DecisionRequest) -> bool:
        return request.decision in ONWARD and self.has_done(access, ONWARD[request.decision], request.revision)

    def take_request(self, access: Access, request: DecisionRequest) -> bool:
        goal = self.goal
        if request.decision == Choice.EDIT:
            raise frozen(goal)
        if request.decision == Choice.APPROVE and not goal.round and goal.state not in WITH_PERSON:
            raise Conflict(f"No work has been submitted for {goal.label}. Take it over first.", code="no_work")
        if request.decision == Choice.DEFER and goal.state not in WITH_PERSON:
            self.stop(Stop.TAKEN_UP)
        if request.decision == Choice.REQUEST_EVIDENCE:
            self._retry(access, request)
        return request.decision == Choice.REQUEST_EVIDENCE

    def _retry(self, access: Access, request: DecisionRequest) -> None:
        goal = self.goal
        if goal.state not in WITH_PERSON | {State.JUDGING} or goal.state == State.AWAITING_START:
            raise Conflict(f"{goal.label} has no work to send back.", code="nothing_to_retry")
        if self.hindrance() == State.STUCK:
            raise Conflict(f"{goal.label} depends on something that is stuck or has failed.", code="dependency_stuck")
        if goal.state == State.AWAITING_PLAN and len(self.entries(Kind.PLAN)) > 1:
            raise Conflict("A plan is handed back only once. Approve it, or abandon the goal.", code="plan_handed_back")
        record_act(self.work, self.case, access, request.decision, request.reason, event=RECORDED)
        goal.rounds_before = goal.round
        self.note_act(Act.RETRY, "retried", access.name, request.reason)
        self._go_on()

    def note_act(self, act: Act, event: str, actor: str, note: str) -> None:
        """It makes a revision, so that what another person chose before it is stale."""
        self.record(event, actor, [self.entry(Kind.ACT, actor, act=act, note=note)])
        revise(self.work, self.case, Cause.GO_AHEAD, actor, review=False)

    def _go_on(self) -> None:
        goal = self.goal
        if goal.taken_by:
            self.case.assignee_id = None
        goal.may_start, goal.deadline, goal.taken_by = True, None, ""
        self.case.escalations = 0
        self.offer()

    def take_decision(self, outcome: Outcome, grounds: Grounds) -> bool:
        goal, by_people = self.goal, grounds.decider == Decider.PEOPLE
        if outcome in APPROVING and goal.state in BEFORE_WORK:
            self.note_act(Act.APPROVE, "approved", grounds.by[:150], grounds.reason)
            if goal.state == State.AWAITING_PLAN:
                goal.needs_plan = False
                split(self, Plan.model_validate(self.entries(Kind.PLAN)[-1].body), grounds.by)
            self._go_on()
            return True
        act = Act.DONE if outcome in APPROVING else Act.ABANDON
        said = [self.entry(Kind.ACT, grounds.by, act=act, note=grounds.reason)] if by_people else []
        refused = State.ABANDONED if by_people else State.UNACCEPTED
        self.end(State.ACCEPTED if outcome in APPROVING else refused, grounds.by, said)
        return False

    def cancelled(self) -> None:
        self.end(State.ABANDONED, SYSTEM)


def find_steward(work: Work, case: Case) -> GoalSteward | None:
    return GoalSteward(work, case) if work.of(case, Goal) else None
