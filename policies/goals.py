"""How a domain hands out goals and judges its agents' work."""

from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from policies.spans import Seconds
from policies.vocabulary import Ranked
from reviewhub.core.shapes import Name, Shape, Slug


class Judge(StrEnum):
    PANEL = "panel"
    FIRST_STAGE = "first_stage"
    SCREEN = "screen"
    OWN = "own"
    PEOPLE = "people"


class AgentAutonomy(Ranked):
    """What the person is to the agent, from least involved to most."""

    OBSERVER = "observer"
    APPROVER = "approver"
    CONSULTANT = "consultant"
    COLLABORATOR = "collaborator"
    OPERATOR = "operator"

    @property
    def needs_start(self) -> bool:
        return self.rank > AgentAutonomy.APPROVER.rank


Cap = Annotated[int, Field(ge=1, le=100_000)]
Rounds = Annotated[int, Field(ge=1, le=20)]


class GoalPolicy(Shape):
    judge: Judge = Judge.PANEL
    reviewer: Slug | None = Field(None, description="The domain's own judge, or else who makes the cheap call.")
    autonomy: AgentAutonomy = AgentAutonomy.APPROVER
    agents: dict[Name, AgentAutonomy] = Field({}, description="The autonomy of single agents, by account.")
    plan_first: bool = False
    max_rounds: Rounds = 5
    max_rounds_simple: Rounds = 3
    time_limit: Annotated[Seconds, Field(le=30 * 86400)] = 86400
    lease: Annotated[Seconds, Field(le=86400)] = 1800
    max_in_flight: Cap = 50
    max_queued: Cap = 1000
    max_depth: int = Field(3, ge=0, le=10, description="How many times a goal may be split or delegated onwards.")
    dispatches_per_minute: Annotated[int, Field(ge=1, le=10_000)] = 120
    resume_after_outage: bool = False
    scoped_tools: list[Name] = Field([], description="Tools that an agent may use only under a grant.")
    grant_lasts: Annotated[Seconds, Field(le=3600)] = 3600

    @model_validator(mode="after")
    def _names_its_own_judge(self) -> Self:
        if self.judge == Judge.OWN and not self.reviewer:
            raise ValueError("judge: own needs reviewer, the id of an http or command reviewer")
        return self

    def autonomy_of(self, agent: str, asked: str = "") -> AgentAutonomy:
        """A goal may ask for more of a person than policy does. It may only waive being called when stuck."""
        own = self.agents.get(agent, self.autonomy)
        if not asked:
            return own
        return AgentAutonomy.highest(own, AgentAutonomy(asked)) if own.needs_start else AgentAutonomy(asked)
