"""A domain's policy, and the global limits above it, as configuration writes them."""

import re
from collections import Counter
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from policies.calendars import WorkingHours
from policies.conditions import EffectExpression, Expression
from policies.goals import GoalPolicy
from policies.records import BUILT_IN, Operation, RecordPolicy, operation_named
from policies.schemas import ParamsSchema
from policies.signal import PriorityVector, Share, SignalBody
from policies.spans import PlainSeconds, Seconds
from policies.standing import StandingPolicy
from policies.vocabulary import (
    GRANT,
    RECORD,
    WITHOUT_DESTINATION,
    Autonomy,
    CaseType,
    DisagreementType,
    Hazard,
    Mode,
    Priority,
    Risk,
    RuleAction,
    SeatRole,
    Strategy,
)
from reviewhub.core.secrets import Endpoint, SecretName
from reviewhub.core.shapes import Code, Name, Shape, Slug, Text

DEFAULT_REVIEW = "default"


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from None
    return pattern


Count = Annotated[int, Field(ge=0, le=10**12)]
Amount = Annotated[float, Field(ge=0)]
DEFAULT_SLAS = dict(zip(Priority, (300, 900, 7200, 86400, 604800), strict=True))


class Budget(Shape):
    max_rounds: Annotated[int, Field(ge=1, le=20)] = 3
    max_agent_calls: Count = 12
    max_tokens: Count = 50_000
    max_wall_time: Seconds = 300
    max_external_queries: Count = 20
    max_cost: Amount | None = None


class Diversity(Shape):
    families: int = Field(1, ge=1)
    providers: int = Field(1, ge=1)


class ReviewPlan(Shape):
    strategy: Strategy | None = Field(None, description="Left out, it is chosen for each case.")
    seats: list[SeatRole] | None = Field(None, max_length=25)
    reviewers: list[Slug] | None = None
    quorum: int | None = Field(None, ge=1)
    diversity: Diversity = Diversity()
    confirm: bool = Field(False, description="Ask for a second round even after blind agreement.")
    budget: Budget = Budget()
    budget_by_risk: dict[Risk, Budget] = {}
    on_budget_end: Literal["human", "defer", "quarantine", "close"] = "human"
    decision: Literal["approve", "reject"] | None = Field(None, description="What a review of strategy rule decides.")
    people: int = Field(2, ge=2, le=15, description="How many answer in a human panel.")

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.strategy == Strategy.RULE) != (self.decision is not None):
            raise ValueError("a review of strategy rule, and no other, needs decision: approve or reject")
        if self.quorum and self.seats is not None and self.quorum > len(self.seats):
            raise ValueError(f"a quorum of {self.quorum} needs more than {len(self.seats)} seats")
        return self


class Action(Shape):
    risk: Risk = Risk.R3
    via: Slug = GRANT
    does: Operation | None = Field(None, description="With `via: record`. By default, the first word of its name.")
    hazards: list[Hazard] = []
    description: Text = ""
    params: ParamsSchema | None = None
    once_per: EffectExpression | None = None
    undo: Name | None = None
    forbidden: bool = False
    grant_expires_after: Seconds = 86400
    result_expected_within: Seconds = 3600


class Repair(Shape):
    action: Name
    target: Expression = "signal.subject"
    params: dict[str, Expression] = {}


class Rule(Shape):
    id: Slug
    when: Expression
    action: RuleAction
    description: Text = ""
    review: Slug | None = None
    case_type: Code | None = None
    risk: Risk | None = None
    hazards: list[Hazard] = []
    authority: bool = Field(False, description="An authority must be among those who approve.")
    priority: Priority | None = None
    priority_vector: PriorityVector | None = None
    reasons: list[Code] = []
    key: Expression | None = Field(None, description="Signals with the same value join one open case.")
    effect: Repair | None = None
    quarantine: Literal["case", "subject", "source"] = "case"
    route: Slug | None = Field(None, description="Hand the signal to this domain, which must accept it.")
    assign: Name | None = Field(None, description="An account or a group.")
    bulk: bool = Field(False, description="People may decide these cases in bulk, up to R3.")
    incident: bool = Field(False, description="Declare an incident in the domain.")

    @model_validator(mode="after")
    def _has_what_its_action_needs(self) -> Self:
        if (self.action == RuleAction.AUTO_REPAIR) != (self.effect is not None):
            raise ValueError("an AUTO_REPAIR rule, and no other, needs an effect")
        return self


class Expectation(Shape):
    action: RuleAction | None = None
    risk: Risk | None = None
    priority: Priority | None = None
    review: Slug | None = None
    case_type: Code | None = None
    people: int | None = None
    reasons: list[Code] = []


class Fixture(Shape):
    name: Name
    signal: SignalBody
    expect: Expectation


class SearchEndpoint(Shape):
    id: Slug
    url: Endpoint
    secret_env: SecretName | None = None
    clearance: Literal["public", "internal", "local_only"] = "internal"
    timeout: Seconds = 15


class Storm(Shape):
    cases: int = Field(100, ge=1)
    within: Seconds = 60


class Backlog(Shape):
    sample_above: Count | None = Field(None, description="Past this many, only a sample of low-risk cases is reviewed.")
    sample_rate: Share = 0.1
    refuse_above: Count | None = Field(None, description="Past this many undecided cases, intake answers 503.")


class Degrade(Shape):
    """The rates at which a domain stops acting alone. None turns a trigger off."""

    corrections: Share | None = 0.3
    drift: Share | None = 0.3
    disagreement: Share | None = None
    missing_provenance: Share | None = None
    source_anomaly: Share | None = None
    min_cases: int = Field(30, ge=30, le=1000)


class Certify(Shape):
    """How often a certified rule may be wrong. With no limit, no certificate is sought."""

    max_error: float | None = Field(None, ge=0.001, le=0.5)
    lasts: Annotated[Seconds, Field(le=366 * 86400)] = 90 * 86400
    train_on: int = Field(200, ge=30, le=1000, description="Labelled cases needed before a rule is frozen.")
    max_overdue: Count = Field(5, description="With more overdue audits than this, automation pauses.")


class DisagreementRoute(Shape):
    assign: Name | None = None
    priority: Priority | None = None
    authority: bool = False


class Daily(Shape):
    calls: Count = 10_000
    cost: Amount | None = None


class Pack(Shape):
    id: Slug
    description: Text = ""
    mode: Mode = Mode.RECOMMEND
    autonomy: Autonomy | None = None
    audit_rate: Share = 0.05
    certify: Certify = Certify()
    guidance: Text = ""
    case_types: list[Code] = []
    actions: dict[Name, Action] = {}
    reviews: dict[Slug, ReviewPlan] = {}
    rules: list[Rule] = []
    conservative_actions: list[Name] = ["hold", "keep_distinct"]
    on_disagreement: dict[DisagreementType, DisagreementRoute] = {}
    providers: list[Name] | None = None
    redact: list[Annotated[str, AfterValidator(_check_pattern)]] = []
    search: list[SearchEndpoint] = []
    daily: Daily = Daily()
    sla: dict[Priority, Annotated[Seconds, Field(le=366 * 86400)]] = {}
    working_hours: WorkingHours | None = None
    daily_capacity: Count | None = None
    storm: Storm = Storm()
    backlog: Backlog = Backlog()
    degrade: Degrade = Degrade()
    hold_in_incident: list[Name] = []
    accepts_from: list[Slug] = []
    reopen_on: Literal["person", "primary_evidence", "any_evidence"] = "person"
    retention: dict[Risk, Seconds] = {}
    goals: GoalPolicy = GoalPolicy()
    records: RecordPolicy = RecordPolicy()
    standing: StandingPolicy = StandingPolicy()
    fixtures: list[Fixture] = []

    def knows_type(self, case_type: str) -> bool:
        return case_type in CaseType.__members__ or case_type in self.case_types

    def faults(self) -> list[tuple[tuple[str | int, ...], str]]:
        """What points nowhere within the pack, each with its place."""
        found: list[tuple[tuple[str | int, ...], str]] = []
        seen: Counter[str] = Counter()
        for index, rule in enumerate(self.rules):
            seen[rule.id] += 1
            if seen[rule.id] > 1:
                found.append((("rules", index, "id"), f"two rules have the id {rule.id}"))
            if rule.review and rule.review != DEFAULT_REVIEW and rule.review not in self.reviews:
                found.append((("rules", index, "review"), f"this domain has no review named {rule.review}"))
            if rule.case_type and not self.knows_type(rule.case_type):
                found.append((("rules", index, "case_type"), f"{rule.case_type} is not among case_types"))
            if rule.effect and rule.effect.action not in self.actions.keys() | BUILT_IN:
                found.append((("rules", index, "effect"), f"the action {rule.effect.action} is not declared"))
        for name, action in self.actions.items():
            if action.undo and action.undo not in self.actions:
                found.append((("actions", name, "undo"), f"the action {action.undo} is not declared"))
            if action.via == RECORD and not (action.does or operation_named(name)):
                found.append((("actions", name, "via"), f"add does, which is one of {', '.join(Operation)}"))
            if (action.does or name in BUILT_IN) and action.via != RECORD:
                found.append((("actions", name), f"{name} changes records, so it needs via: record"))
            if action.does and action.does != BUILT_IN.get(name, action.does):
                found.append((("actions", name, "does"), f"{name} can only {BUILT_IN[name]}"))
        return found

    def sla_of(self, priority: str) -> timedelta:
        return timedelta(seconds=self.sla.get(Priority(priority)) or DEFAULT_SLAS[Priority(priority)])


class GlobalAction(Shape):
    risk: Risk = Risk.R0
    hazards: list[Hazard] = []
    forbidden: bool = False


class GlobalLimits(Shape):
    """Limits, not defaults: only what is written here binds a domain."""

    autonomy: Autonomy = Autonomy.ACT_ALONE
    actions: dict[Name, GlobalAction] = {}
    rules: list[Rule] = []
    budget: Budget = Budget()
    seats: list[SeatRole] = Field([], description="Roles that every panel must seat.")
    quorum: int | None = Field(None, ge=1)
    providers: list[Name] | None = None
    redact: list[Annotated[str, AfterValidator(_check_pattern)]] = []

    @model_validator(mode="after")
    def _only_tightens(self) -> Self:
        for rule in self.rules:
            if rule.action.rank < RuleAction.OPEN_CASE.rank or rule.review or rule.route or rule.key or rule.bulk:
                raise ValueError(f"the global rule {rule.id} may only open, gate, quarantine or stop")
        return self


class Destination(Shape):
    id: Slug
    url: Endpoint
    secret_env: SecretName
    timeout: Annotated[PlainSeconds, Field(le=300)] = 15
    max_attempts: int = Field(8, ge=1, le=30)
    concurrency: int = Field(32, ge=1, le=1000)

    @model_validator(mode="after")
    def _is_not_reserved(self) -> Self:
        if self.id in WITHOUT_DESTINATION:
            raise ValueError(f"{self.id} is reserved, and cannot name a destination")
        return self
