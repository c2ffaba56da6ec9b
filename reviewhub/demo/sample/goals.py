"""Goals in the sample: one accepted after a fix, one stuck with a dependant, a plan to approve, and one unclaimed."""

from collections import defaultdict
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from cases.dependencies import follow_dependencies, moved_on
from cases.goals.claiming import claim_goal
from cases.goals.creating import create_goal
from cases.goals.requests import GoalRequest, Plan, Submission
from cases.goals.submitting import submit_plan, submit_work
from policies.access import Access, set_role
from policies.roles import Role
from reviewhub.core.accounts import create_account
from reviewhub.core.changes import COMMAND_LINE
from reviewhub.demo.sample.stage import Stage
from reviewhub.demo.sample.texts import read_sample

DOMAIN = "operations"
MINUTES_A_ROUND = 12
NO_GAP = {"support": 0.88, "says": "The submission shows that the criteria are met.", "cites": []}


class Goals:
    def __init__(self, stage: Stage) -> None:
        account = create_account(COMMAND_LINE, "engineering-agent", program=True)
        set_role(COMMAND_LINE, account, Role.AGENT, [DOMAIN])
        self._stage, self._agent, self._last = stage, Access.of(account), ""

    def plan(self, today: datetime) -> None:
        for story in read_sample("goals"):
            self._stage.at(today - timedelta(minutes=story["ago"]), partial(self._set, story))

    def _set(self, story: dict[str, Any]) -> None:
        request = story["goal"] | {"domain": DOMAIN, "depends_on": [self._last] if story.get("follows") else []}
        case, _ = create_goal(self._stage.accounts["second-reviewer"], GoalRequest.model_validate(request))
        self._last = case.label
        if "plan" in story or "rounds" in story:
            claim_goal(self._agent)
        if "plan" in story:
            self._stage.after(3, partial(submit_plan, self._agent, case.label, Plan.model_validate(story["plan"])))
        for number, sent in enumerate(story.get("rounds", ()), 1):
            self._stage.after(number * MINUTES_A_ROUND, partial(self._submit, case.label, case.statement, dict(sent)))

    def _submit(self, label: str, statement: str, sent: dict[str, Any]) -> None:
        objections = {name: {"oppose": 0.85, "says": text} for name, text in sent.pop("objections", {}).items()}
        self._stage.scripts[statement] = defaultdict(lambda: NO_GAP, objections)
        submit_work(self._agent, label, Submission.model_validate(sent))
        self._stage.review()
        if moved_on().exists():
            follow_dependencies()
