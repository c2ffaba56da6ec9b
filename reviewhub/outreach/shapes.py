"""The two kinds of outlet, as configuration defines them."""

from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from policies.calendars import Zone
from policies.spans import PlainSeconds, Seconds
from policies.vocabulary import Priority
from reviewhub.core.secrets import Endpoint, SecretName
from reviewhub.core.shapes import Shape, Slug
from reviewhub.outreach.subscriptions.kinds import require_a_match

DAY = 86_400


class Section(StrEnum):
    NOTIFICATIONS = "notifications"
    SUBSCRIPTIONS = "subscriptions"


class Topic(StrEnum):
    """In the order in which a digest lists them."""

    INCIDENT = "incident_began"
    BREAKER = "breaker_opened"
    SLA = "sla_missed"
    GOAL = "goal"
    NEEDS_YOU = "case_needs_you"


KindPattern = Annotated[
    str, StringConstraints(pattern=r"^[a-z_*]+(\.[a-z_*]+)*$", max_length=60), AfterValidator(require_a_match)
]
TimeOfDay = Annotated[str, StringConstraints(pattern=r"^([01]?[0-9]|2[0-3]):[0-5][0-9]$")]


class OutletSpec(Shape):
    section: ClassVar[Section]

    id: Slug
    domains: list[Slug] | None = Field(None, min_length=1, max_length=500, description="By default, all.")
    enabled: bool = True

    def covers(self, domain: str) -> bool:
        return self.domains is None or domain in self.domains

    def document(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)


class Subscription(OutletSpec):
    section = Section.SUBSCRIPTIONS

    url: Endpoint
    secret_env: SecretName
    account: str = Field(pattern=r"^[\w.@+-]+$", max_length=150, description="It gets only what this account may read.")
    events: list[KindPattern] = Field(["*"], min_length=1, max_length=100, description="Kinds, such as effect.*")
    timeout: Annotated[PlainSeconds, Field(le=60)] = 15
    concurrency: int = Field(32, ge=1, le=200)

    def wants(self, kind: str) -> bool:
        return any(fnmatchcase(kind, pattern) for pattern in self.events)


class Channel(OutletSpec):
    section = Section.NOTIFICATIONS

    url_env: SecretName = Field(description="The variable that holds an Apprise URL.")
    to: Literal["team", "people"] = Field("team", description="With `people`, each gets an email of their own.")
    about: list[Topic] = Field(list(Topic), min_length=1)
    priority: Priority = Field(Priority.P4, description="Cases that are less urgent than this are left out.")
    every: Seconds | None = Field(None, description="Send a digest this often, and nothing in between.")
    at: TimeOfDay = Field("00:00", description="The time of day from which digests are counted.")
    zone: Zone = "UTC"

    @model_validator(mode="after")
    def _has_a_sound_schedule(self) -> Self:
        if self.every is None and self.model_fields_set & {"at", "zone"}:
            raise ValueError("at and zone belong to a digest, so give every too, such as every: 1d")
        if self.every is not None and (self.every < 60 or DAY % self.every):
            raise ValueError("every must be a minute or more and divide a day evenly, as 15m, 4h and 1d do")
        return self


SHAPES: dict[str, type[Channel] | type[Subscription]] = {shape.section: shape for shape in (Channel, Subscription)}
