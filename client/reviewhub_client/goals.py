"""`hub.goals`: setting goals, working on them, and stepping in."""

import time
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from reviewhub_client.paging import get_page
from reviewhub_client.shapes import Page, Reply
from reviewhub_client.steps import Namespace, Pause, Request, Steps, T, operation, path

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 2.0


class Gap(Reply):
    text: str
    criteria: list[str]
    judged_on: str


class Hint(Reply):
    code: str
    text: str


class ToolGrant(Reply):
    tool: str
    status: str
    case_id: str | None
    expires_at: datetime | None

    @property
    def active(self) -> bool:
        return self.status == "active"


class GoalSummary(Reply):
    id: str
    case_id: str
    domain: str
    description: str
    status: str
    stop_reason: str | None
    round: int
    revision: int
    agent: str | None
    needs_plan: bool


class Goal(GoalSummary):
    feedback: str | None
    criteria: list[str]
    outcome: dict[str, Any]
    gaps: list[Gap]
    hints: list[Hint]
    best_round: int | None
    files_changed: list[str]
    plan: dict[str, Any] | None
    tools: list[ToolGrant]

    @property
    def is_agents_turn(self) -> bool:
        return self.status in ("working", "sent_back")


def _post(goal_id: str, action: str, body: Any) -> Steps[Goal]:
    return Goal.model_validate((yield Request("POST", path("goals", goal_id, action), body, repeatable=True)))


def _judged(goal: Goal, wait: float) -> Steps[Goal]:
    until, pause = time.monotonic() + wait, FIRST_PAUSE
    while goal.status == "judging" and (left := until - time.monotonic()) > 0:
        yield Pause(min(pause, left))
        pause = min(pause * 2, LONGEST_PAUSE)
        goal = Goal.model_validate((yield Request("GET", path("goals", goal.id))))
    return goal


class Goals(Namespace[T]):
    @operation
    def create(self, /, description: str, **details: Any) -> Steps[Goal]:
        """`details` are `domain`, `criteria`, `outcome`, `agent`, `depends_on` and the like."""
        body = {"id": uuid.uuid4().hex, "description": description, **details}
        return Goal.model_validate((yield Request("POST", "goals", body, repeatable=True)))

    @operation
    def get(self, goal_id: str, *, wait: float = 0) -> Steps[Goal]:
        """With `wait`, answers once it is no longer being judged, or after that many seconds."""
        return (yield from _judged(Goal.model_validate((yield Request("GET", path("goals", goal_id)))), wait))

    @operation
    def claim(self, domain: str | None = None) -> Steps[Goal | None]:
        """The agent's next goal, if there is one."""
        reply = yield Request("POST", "goals/claim", {"domain": domain})
        return None if reply is None else Goal.model_validate(reply)

    @operation
    def submit(
        self,
        goal_id: str,
        result: str,
        *,
        tool_calls: Sequence[Mapping[str, Any]] = (),
        files: Mapping[str, str] | Sequence[Mapping[str, str]] = (),
        wait: float = 600,
    ) -> Steps[Goal]:
        """Waits for the judges. A tool call has a `name`, an `input` and an `output`; `files` may map paths to text."""
        body = {"id": uuid.uuid4().hex, "result": result, "tool_calls": tool_calls, "files": files}
        return (yield from _judged((yield from _post(goal_id, "submissions", body)), wait))

    @operation
    def progress(self, goal_id: str, tool_calls: Sequence[Mapping[str, Any]] = ()) -> Steps[Goal]:
        """Renew the lease. The reply's `hints` speak of this round's calls so far."""
        return _post(goal_id, "progress", {"tool_calls": tool_calls})

    @operation
    def plan(self, goal_id: str, plan: str, goals: Sequence[Mapping[str, Any]] = ()) -> Steps[Goal]:
        return _post(goal_id, "plan", {"plan": plan, "goals": goals})

    @operation
    def tool(self, goal_id: str, tool: str, reason: str = "") -> Steps[ToolGrant]:
        """Call it before each use of a scoped tool. With no grant, it asks for one."""
        request = Request("POST", path("goals", goal_id, "tools"), {"tool": tool, "reason": reason}, repeatable=True)
        return ToolGrant.model_validate((yield request))

    @operation
    def act(self, goal_id: str, act: str, *, revision: int, note: str = "") -> Steps[Goal]:
        """With a person's token: `approve`, `retry`, `done`, `abandon` or `take-over`."""
        return _post(goal_id, act, {"revision": revision, "note": note})

    @operation
    def list(self, /, *, after: Page[GoalSummary] | None = None, **filters: str | int) -> Steps[Page[GoalSummary]]:
        """Newest first, by `domain`, `status`, `agent` or `parent`. `after=page` gets the next page."""
        return get_page(Page[GoalSummary], "goals", after, filters)
