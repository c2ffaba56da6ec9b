"""What a sender sends."""

import re
from datetime import date, datetime
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from policies.vocabulary import DEFAULT_DOMAIN, Priority, Risk, Sensitivity
from reviewhub.core.documents import canonical
from reviewhub.core.errors import TooLarge
from reviewhub.core.shapes import Code, Moment, Name, Shape, Text

MAX_EVIDENCE = 200
MAX_EFFECTS = 50
MAX_SIGNAL_BYTES = 1_000_000
MAX_BATCH = 1000


def _check_dating(text: str) -> str:
    try:
        if re.fullmatch(r"\d{4}(-\d\d)?", text):
            date.fromisoformat(f"{text}-01-01"[:10])
        else:
            datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not an ISO 8601 year, month, date or time such as 2026-12-30") from None
    return text


def _as_text(value: Any) -> Any:
    """JSON and YAML writers leave ids, years and dates unquoted."""
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if type(value) is int else value


# Kept as written, because how precise a date is, and whether it has a zone, is part of the evidence.
Dating = Annotated[str, BeforeValidator(_as_text), AfterValidator(_check_dating)]
Reference = Annotated[Name, BeforeValidator(_as_text)]
Share = Annotated[float, Field(ge=0, le=1)]


def require_within_size(document: Any, what: str) -> None:
    if len(canonical(document)) > MAX_SIGNAL_BYTES:
        raise TooLarge(f"{what} may be at most {MAX_SIGNAL_BYTES // 10**6} MB.")


class Sent(Shape):
    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {key: value for key, value in data.items() if value is not None}
        return data


class EvidenceItem(Sent):
    source: Name = ""
    text: Text = ""
    url: Annotated[Text, StringConstraints(max_length=4000)] = ""
    published_at: Dating | None = None
    observed_at: Dating | None = None
    valid_from: Dating | None = None
    valid_until: Dating | None = None
    primary: bool = False
    sensitivity: Sensitivity = Sensitivity.INTERNAL

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.text.strip() and not self.url:
            raise ValueError("evidence needs a text or a url")
        return self


class EffectRequest(Sent):
    action: Annotated[Name, StringConstraints(min_length=1)]
    target: Reference = ""
    params: dict[str, Any] = Field(default_factory=dict)


class PriorityVector(Sent):
    severity: Share | None = None
    urgency: Share | None = None
    blast_radius: Share | None = None
    uncertainty: Share | None = None
    irreversibility: Share | None = None
    dependency_impact: Share | None = None


class DependencyRequest(Sent):
    case_id: Name
    revision: Annotated[int, Field(ge=1, le=1_000_000)] | None = None


class SignalBody(Sent):
    id: Reference = Field("", description="The sender's retry key, per account and domain.")
    domain: Name = DEFAULT_DOMAIN
    type: Name = ""
    source: Name = Field("", description="Defaults to the account's name.")
    subject: Reference = ""
    statement: Text = ""
    occurred_at: Moment | None = None
    expires_at: Moment | None = None
    attributes: dict[str, Any] = Field(default_factory=dict)
    evidence: list[EvidenceItem] = Field(default_factory=list, max_length=MAX_EVIDENCE)
    effects: list[EffectRequest] = Field(default_factory=list, max_length=MAX_EFFECTS)
    editable: bool = Field(True, description="False if the sender can run its effects only as they are.")
    case_type: Code | None = None
    risk: Risk | None = Field(None, description="Can raise the risk that policy gives, never lower it.")
    priority: Priority | None = None
    priority_vector: PriorityVector | None = None
    depends_on: list[DependencyRequest] = Field(default_factory=list, max_length=20)

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.statement.strip() or self.effects or self.type):
            raise ValueError("a signal needs a statement, an effect or a type")
        return self
