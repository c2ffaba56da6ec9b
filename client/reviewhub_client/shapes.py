"""What is sent, and what comes back. A field that is not named here is still there, as an attribute."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, Generic, Required, TypedDict, TypeVar

from pydantic import BaseModel, ConfigDict


class EvidenceItem(TypedDict, total=False):
    source: str
    text: str
    url: str
    primary: bool
    sensitivity: str
    published_at: str | date
    observed_at: str | date
    valid_from: str | date
    valid_until: str | date


class EffectRequest(TypedDict, total=False):
    action: Required[str]
    target: str
    params: Mapping[str, Any]


class Signal(TypedDict, total=False):
    id: str
    domain: str
    type: str
    source: str
    subject: str
    statement: str
    occurred_at: str | datetime
    expires_at: str | datetime
    attributes: Mapping[str, Any]
    evidence: Sequence[EvidenceItem]
    effects: Sequence[EffectRequest]
    editable: bool
    case_type: str
    risk: str
    priority: str
    priority_vector: Mapping[str, float]
    depends_on: Sequence[Mapping[str, Any]]


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)


Item = TypeVar("Item", bound=Reply)


class Page(Reply, Generic[Item]):
    results: list[Item]
    next: str | None


class Receipt(Reply):
    signal_id: str
    action: str
    reason_codes: list[str]
    decision_id: str
    policy_revision: str
    case_id: str | None
    disposition: str


class Effect(Reply):
    action: str
    target: str
    params: dict[str, Any]
    status: str
    via: str
    key: str | None = None
    reason: str = ""
    redeemed: bool = False


class Decision(Reply):
    version: int
    outcome: str
    decided_by: str
    reason: str = ""
    reason_codes: list[str] = []
    qualifications: list[str] = []


class CaseSummary(Reply):
    """Of a quarantined case, its sender gets only the first four fields."""

    id: str
    status: str
    disposition: str
    decision_owner: str
    domain: str | None = None
    subject: str | None = None
    statement: str | None = None
    revision: int | None = None
    priority: str | None = None
    risk: str | None = None
    outcome: str | None = None
    end_reason: str | None = None
    opened_at: datetime | None = None
    expires_at: datetime | None = None


class Case(CaseSummary):
    reason_codes: list[str] = []
    decisions: list[Decision] = []
    human_decisions: list[dict[str, Any]] = []
    effects: list[Effect] = []
    evidence: list[dict[str, Any]] = []
    reviews: list[dict[str, Any]] = []
