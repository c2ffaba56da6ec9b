"""The moves of a goal's loop. Each is made while the goal's case is locked."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta
from functools import cached_property
from typing import Any

from cases import dependencies
from cases.deciding import Grounds, decide
from cases.goals.gaps import Gap, Judged, stop_after
from cases.goals.models import Goal, GoalEntry, ToolGrant
from cases.goals.requests import Contract
from cases.goals.vocabulary import OVER, WITH_AGENT, Stage, State, Stop
from cases.lifecycle import adjourn, cancel, park
from cases.models import Case, Dependency, Signal
from cases.panel.convening import without_a_panel
from cases.vocabulary import ENDED, Decider, Disposition, Outcome, Status, WaitReason, Wake
from cases.work import Work
from policies.goals import AgentAutonomy, GoalPolicy
from reviewhub.core.changes import SYSTEM
from reviewhub.core.models import User

Kind = GoalEntry.Kind
WHY = "goal_"  # Begins `Case.panel["why"]` where the goal, and not the panel, calls a person.
WAIT_REASONS = {
    Stop.ROUNDS: WaitReason.BUDGET,
    Stop.TIME: WaitReason.BUDGET,
    Stop.CRITICAL: WaitReason.CRITICAL_MINORITY,
    Stop.OUTAGE: WaitReason.RESTART,
    Stop.DEPENDENCY: WaitReason.UNKNOWN,
}


class Loop:
    def __init__(self, work: Work, case: Case) -> None:
        self.work, self.case = work, case
        (self.goal,) = work.of(case, Goal)

    @property
    def policy(self) -> GoalPolicy:
        return self.work.policy_today(self.case.domain_id).pack.goals

    @property
    def autonomy(self) -> AgentAutonomy:
        return self.policy.autonomy_of(self.goal.agent or self.goal.named_agent, self.goal.autonomy)

    @cached_property
    def contract(self) -> Contract:
        (signal,) = self.work.all(Signal, "id", self.case.signal_id)
        if signal.erased:
            return Contract(description="Erased")
        return Contract.model_validate(
            signal.body["attributes"]["contract"] | {"description": signal.body["statement"]}
        )

    def entries(self, *kinds: str) -> list[GoalEntry]:
        held = self.work.of(self.case, GoalEntry) if self.goal.entry_count else []
        return sorted((one for one in held if one.kind in kinds and not one.erased), key=lambda one: one.number)

    @property
    def judged(self) -> list[Judged]:
        """A round that was judged again counts as it was judged last."""
        latest = {entry.round: entry.body for entry in self.entries(Kind.VERDICT)}
        return [Judged(n, Stage(body["stage"]), list(map(Gap.read, body["gaps"]))) for n, body in latest.items()]

    def record(self, event: str, actor: str = SYSTEM, covers: Sequence[Any] = (), **data: Any) -> None:
        agent = self.goal.agent or self.goal.named_agent
        if event == "stuck" or (event in OVER and self.autonomy == AgentAutonomy.OBSERVER):
            data["tell"] = list(User.objects.filter(pk=self.case.submitter_id or 0).values_list("username", flat=True))
        self.work.record(self.case, f"goal.{event}", actor, covers, goal=self.goal.label, agent=agent, **data)

    def entry(self, kind: str, actor: str, **body: Any) -> GoalEntry:
        """The caller seals it, by recording an event that covers it."""
        goal, case = self.goal, self.case
        goal.entry_count += 1
        place = {"case_id": case.id, "number": goal.entry_count, "round": goal.round, "revision": case.revision}
        return self.work.add(GoalEntry(**place, kind=kind, actor=actor, at=self.work.now, body=body))

    def wait_for_agent(self) -> None:
        """The case's own timer ends the lease and the loop."""
        goal, case = self.goal, self.case
        if case.status in (Status.QUARANTINED, Status.RESOLVED):
            case.move(Status.OPEN)
        adjourn(case)
        case.outcome = case.decided_by = case.wait_reason = ""
        ends = (goal.deadline, goal.lease_until if goal.state in WITH_AGENT else None)
        park(case, Status.WAITING_EVIDENCE, Wake.WORK, min(filter(None, ends), default=None))

    def restart_clock(self) -> None:
        self.goal.deadline = self.work.now + timedelta(seconds=self.policy.time_limit)

    def renew_lease(self) -> None:
        self.goal.progress_at = self.work.now
        self.goal.lease_until = self.work.now + timedelta(seconds=self.policy.lease)

    def hindrance(self) -> State | None:
        """WAITING for what it depends on, or STUCK with it."""
        if not self.case.dependency_count or dependencies.judge(self.work, self.case):
            return None
        needed = [link.on_id for link in self.work.of(self.case, Dependency)]
        broken = self.case.disposition == Disposition.UNKNOWN_RECONCILE
        return (
            State.STUCK if broken or Goal.objects.filter(pk__in=needed, state=State.STUCK).exists() else State.WAITING
        )

    def offer(self) -> None:
        """To the agents, once nothing is in the way."""
        goal, hindrance = self.goal, self.hindrance()
        if hindrance == State.STUCK:
            self.stop(Stop.DEPENDENCY)
        elif not hindrance and self.autonomy.needs_start and not goal.may_start:
            self.ask_person(State.AWAITING_START)
        elif not hindrance and goal.deadline and goal.deadline <= self.work.now:
            self.stop(Stop.TIME if goal.started_at else Stop.UNCLAIMED)
        else:
            before, goal.state, goal.stop = goal.state, hindrance or State.QUEUED, ""
            if hindrance:
                goal.deadline = None
            elif goal.deadline is None:
                self.restart_clock()
            if goal.state != before:
                goal.queued_at = self.work.now
                self.record(goal.state)
            self.wait_for_agent()

    def ask_person(self, state: State, stop: Stop | None = None) -> None:
        self.goal.state, self.goal.stop = state, stop or ""
        self.end_grants()
        if self.case.status == Status.QUARANTINED:
            self.case.move(Status.OPEN)
        reason = WAIT_REASONS.get(stop, WaitReason.NO_PROGRESS) if stop else WaitReason.MODE
        without_a_panel(self.work, self.case, reason, WHY + (stop or state))

    def stop(self, stop: Stop) -> None:
        """The loop is over, short of an acceptance. Nobody is called for an observer, unless it may do harm."""
        if self.autonomy == AgentAutonomy.OBSERVER and stop not in (Stop.CRITICAL, Stop.OUTAGE, Stop.TAKEN_UP):
            self.goal.stop = stop
            if self.case.status == Status.QUARANTINED:
                self.case.move(Status.OPEN)
            grounds = Grounds(Decider.RULE, "rule:observer", reason_codes=[stop.upper()])
            decide(self.work, self.case, Outcome.NO_CONSENSUS, grounds)
        else:
            self.record("stuck", stop=stop)
            self.ask_person(State.STUCK, stop)

    def note_verdict(self, stage: Stage, gaps: Sequence[Gap]) -> None:
        verdict = self.entry(Kind.VERDICT, SYSTEM, stage=stage, gaps=[asdict(gap) for gap in gaps])
        self.record("judged", covers=[verdict], round=self.goal.round, stage=stage, gaps=len(gaps))

    def send_back(self, stage: Stage, gaps: Sequence[Gap]) -> None:
        goal, now = self.goal, self.work.now
        self.note_verdict(stage, gaps)
        since_retry = [one for one in self.judged if one.round > goal.rounds_before]
        if stop := stop_after(since_retry, goal.last_round, goal.deadline or now, now):
            self.stop(stop)
        elif self.autonomy == AgentAutonomy.OPERATOR:
            self.ask_person(State.AWAITING_STEP)
        else:
            goal.state, goal.round_began_at = State.SENT_BACK, now
            self.renew_lease()
            self.record("sent_back", round=goal.round, stage=stage)
            self.wait_for_agent()

    def end_grants(self) -> None:
        now = self.work.now
        live = [grant for grant in self.work.of(self.case, ToolGrant) if not grant.ends_at or grant.ends_at > now]
        for grant in live:
            grant.ends_at = now
        for approval in self.work.lock([grant.approval_id for grant in live if grant.approval_id]):
            if approval.status not in ENDED:
                cancel(self.work, approval, "withdrawn", SYSTEM)
        if live:
            self.record("tools_ended", grants=len(live))

    def end(self, state: State, actor: str, covers: Sequence[GoalEntry] = ()) -> None:
        """Its case is being decided or cancelled. Parts of it that are unfinished are no longer needed."""
        self.goal.state = state
        self.end_grants()
        self.record(state, actor, covers, stop=self.goal.stop, round=self.goal.round)
        parts = Goal.objects.filter(parent_id=self.case.id).exclude(state__in=OVER).values_list("pk", flat=True)
        for part in self.work.lock(list(parts)):
            if not part.closed_at:
                cancel(self.work, part, "withdrawn", SYSTEM)
