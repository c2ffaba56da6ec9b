"""A goal as one account may see it. Pages and the API both read from here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from cases.evidence import evidence_of
from cases.goals import hints
from cases.goals.access import find_goal, view_of_goal
from cases.goals.gaps import Gap, best_of
from cases.goals.loop import Kind, Loop
from cases.goals.models import Goal, GoalEntry, ToolGrant
from cases.goals.vocabulary import OVER, WITH_AGENT, Act, Stage, State
from cases.models import Case, Dependency
from cases.visibility import View, panel_is_hidden
from cases.work import Work
from policies.access import Access
from policies.goals import Judge


@dataclass(frozen=True)
class Round:
    number: int
    agent: str
    at: datetime
    revision: int
    result: str
    record: str
    tool_calls: int
    files: list[dict[str, Any]]
    hints: list[hints.Hint]
    stage: Stage | None  # Who had the last word, if anyone has yet.
    gaps: Sequence[Gap]


def status_of(case: Case, goal: Goal) -> State:
    return State.QUARANTINED if case.quarantine_id and goal.state not in OVER else State(goal.state)


class GoalFile(Loop):
    """Only read from."""

    def __init__(self, access: Access, label: str) -> None:
        work = Work()
        super().__init__(work, find_goal(work, access, label, lock=False))
        self.access, self.view = access, view_of_goal(access, self.case, self.goal)
        self.status = status_of(self.case, self.goal)

    @property
    def in_full(self) -> bool:
        return self.view == View.FULL

    @property
    def has_content(self) -> bool:
        return self.view >= View.SENDER and not self.case.erased_at

    def entries(self, *kinds: str) -> list[GoalEntry]:
        found = super().entries(*kinds) if self.has_content else []
        if panel_is_hidden(self.access, self.case):  # That the judges passed it would give an audit away.
            return [entry for entry in found if entry.kind != Kind.VERDICT or entry.body["gaps"]]
        return found

    @cached_property
    def rounds(self) -> list[Round]:
        submissions = self.entries(Kind.SUBMISSION)
        texts = {item.number: item.text for item in evidence_of(self.work, self.case)} if submissions else {}
        judged = {one.round: one for one in self.judged}
        return [
            Round(
                *(entry.round, entry.actor, entry.at, entry.revision),
                result=texts[entry.body["evidence"][0]],
                record=texts.get(entry.body["record"], ""),
                tool_calls=entry.body["tool_calls"],
                files=[file | {"content": texts[file["evidence"]]} for file in entry.body["files"]],
                hints=entry.body["hints"],
                stage=verdict.stage if verdict else None,
                gaps=verdict.gaps if verdict else [],
            )
            for entry in submissions
            for verdict in [judged.get(entry.round)]
        ]

    @cached_property
    def latest_evidence(self) -> set[int]:
        return {number for entry in self.entries(Kind.SUBMISSION)[-1:] for number in entry.body["evidence"]}

    @property
    def best_round(self) -> int | None:
        return best_of(self.judged)

    @property
    def gaps(self) -> Sequence[Gap]:
        return self.rounds[-1].gaps if self.rounds and self.goal.state != State.ACCEPTED else []

    @property
    def files_changed(self) -> list[str]:
        return sorted({file["path"] for one in self.rounds for file in one.files})

    @property
    def acts(self) -> list[GoalEntry]:
        return self.entries(Kind.ACT)

    @property
    def feedback(self) -> str:
        """What the agent should read before it goes on."""
        since = max((entry.number for entry in self.entries(Kind.SUBMISSION, Kind.PLAN)), default=0)
        notes = [f"{act.actor}: {act.body['note']}" for act in self.acts if act.number > since and act.body["note"]]
        return "\n".join([*(gap.text for gap in self.gaps), *notes])

    @property
    def hints(self) -> list[hints.Hint]:
        goal, found = self.goal, []
        if self.has_content and not self.contract.criteria:
            found.append(hints.NO_CRITERIA)
        for entry in self.entries(Kind.SUBMISSION, Kind.HINTS)[-1:]:
            found += entry.body["hints"]
        if self.status in WITH_AGENT and goal.progress_at and self.work.now - goal.progress_at >= hints.IDLE_AFTER:
            found.append(hints.IDLE)
        return found

    @property
    def plan(self) -> dict[str, Any] | None:
        return next((entry.body for entry in self.entries(Kind.PLAN)[-1:]), None)

    @property
    def plan_was_handed_back(self) -> bool:
        return self.goal.state == State.AWAITING_PLAN and len(self.entries(Kind.PLAN)) > 1

    @property
    def is_weaker(self) -> bool:
        """No panel judges it, or none judged the work that was accepted."""
        if self.goal.state == State.ACCEPTED:
            by_hand = any(act.body["act"] == Act.DONE for act in self.acts)
            return not by_hand and self.goal.stage in (Stage.CHECKS, Stage.SCREEN)
        return self.policy.judge in (Judge.FIRST_STAGE, Judge.SCREEN)

    @property
    def depends_on(self) -> list[int]:
        shown = self.case.dependency_count and self.view >= View.SENDER
        return [link.on_id for link in self.work.of(self.case, Dependency)] if shown else []

    @property
    def grants(self) -> list[ToolGrant]:
        return self.work.of(self.case, ToolGrant) if self.has_content else []
