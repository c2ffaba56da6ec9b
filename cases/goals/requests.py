"""What people and agents send about a goal."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from cases.goals.outcome import check_untrusted_schema
from cases.goals.vocabulary import Difficulty
from policies.goals import AgentAutonomy
from policies.schemas import ParamsSchema
from policies.signal import Reference, Sent
from policies.vocabulary import DEFAULT_DOMAIN, Priority, Risk
from reviewhub.core.shapes import Name, Slug, Text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("write something here")
    return text.strip()


Prose = Annotated[Text, Field(max_length=20_000), AfterValidator(_not_blank)]
Criterion = Annotated[Text, Field(max_length=2000), AfterValidator(_not_blank)]
Path = Annotated[Text, StringConstraints(min_length=1, max_length=300)]
Tool = Annotated[Name, StringConstraints(min_length=1)]
Note = Annotated[Text, StringConstraints(max_length=10_000)]
CONTRACT_KEYS = ("description", "criteria", "outcome")


class OutcomeSpec(Sent):
    json_schema: Annotated[ParamsSchema, AfterValidator(check_untrusted_schema)] | None = None
    files: list[Path] = Field([], max_length=50, description="Patterns such as src/*.py. Each must match a file.")


class Contract(Sent):
    """Frozen when the goal is made."""

    description: Prose
    criteria: list[Criterion] = Field([], max_length=50, description="With none, the description is the criterion.")
    outcome: OutcomeSpec = OutcomeSpec()
    difficulty: Difficulty = Difficulty.NORMAL

    @property
    def numbered(self) -> dict[str, str]:
        return {f"C{number}": text for number, text in enumerate(self.criteria or [self.description], 1)}


class GoalRequest(Contract):
    id: Reference = Field("", description="A retry key, per account and domain.")
    domain: Name = DEFAULT_DOMAIN
    agent: Name = Field("", description="Left out, agents take turns.")
    autonomy: AgentAutonomy | None = None
    plan_first: bool = False
    depends_on: list[Name] = Field([], max_length=20, description="Goals or cases that must be accepted first.")
    parent: Name = Field("", description="The goal that its agent is delegating a part of.")
    tools: list[Tool] = Field([], max_length=20, description="Scoped tools that a reviewer grants at the start.")
    priority: Priority | None = None
    risk: Risk | None = None


class ToolCall(Sent):
    model_config = ConfigDict(extra="allow")  # Such as its time or cost. Judges see them.

    name: Tool = Field(validation_alias=AliasChoices("name", "tool"))
    input: Any = Field(None, validation_alias=AliasChoices("input", "arguments", "args"))
    output: Any = Field(None, validation_alias=AliasChoices("output", "result"))
    error: Text | bool = False
    id: Reference = ""

    @model_validator(mode="after")
    def _hides_no_input_or_output(self) -> Self:
        """Under another name, grounding would miss them."""
        if self.model_extra and (self.input is None or (self.output is None and not self.error)):
            raise ValueError(
                f"unknown key {min(self.model_extra)[:40]}; other keys need both input and output beside them"
            )
        return self


class File(Sent):
    path: Path
    content: Text = Field("", description="The text, or a diff.")
    change: Literal["created", "changed", "deleted"] = "changed"


def _as_files(value: Any) -> Any:
    if isinstance(value, dict):
        return [{"path": path, "content": content} for path, content in value.items()]
    return [{"path": one} if isinstance(one, str) else one for one in value] if isinstance(value, list) else value


class Progress(Sent):
    tool_calls: list[ToolCall] = Field([], max_length=2000, description="Those of this round, in order.")


class Submission(Progress):
    id: Reference = Field("", description="A retry key. The same one never starts another round.")
    result: Text = Field("", description="Parsed as JSON where the goal has a schema.")
    files: Annotated[list[File], BeforeValidator(_as_files)] = Field([], max_length=100)


class PlanStep(Contract):
    key: Slug = Field(description="Names this goal within the plan.")
    agent: Name = ""
    depends_on: list[Slug] = Field([], max_length=20, description="Keys of other goals in the plan.")


class Plan(Sent):
    plan: Prose
    goals: list[PlanStep] = Field([], max_length=20, description="Parts that must be accepted before the goal itself.")

    @model_validator(mode="after")
    def _names_only_its_own_steps(self) -> Self:
        keys = {step.key for step in self.goals}
        if len(keys) < len(self.goals):
            raise ValueError("two goals have the same key")
        if unknown := {key for step in self.goals for key in step.depends_on} - keys:
            raise ValueError(f"depends_on names {min(unknown)}, which is not a key in this plan")
        return self


class ActRequest(Sent):
    revision: int = Field(ge=1, le=1_000_000, description="The one that you saw.")
    note: Note = Field("", description="Needed to retry or abandon. The agent reads it.")


class ToolRequest(Sent):
    tool: Tool
    reason: Note = ""
