"""Replay, recompute and the logs."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from pydantic import BaseModel, Field

from cases import recompute
from cases.vocabulary import Status, label_of
from policies.access import Access
from policies.roles import Ability
from policies.signal import Sent
from reviewhub import logs
from reviewhub.api.case_shapes import DecisionOut, EvidenceOut, ReviewOut, decision_out, evidence_out, review_out
from reviewhub.api.cases import CASE, EventOut
from reviewhub.api.domains import DOMAIN
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import route
from reviewhub.casefile import CaseFile
from reviewhub.core.shapes import Moment, Name, Shape
from reviewhub.replay import Seated, replay


class ReplayQuery(Shape):
    at: Moment


class SeatedOut(BaseModel):
    version: str
    kind: str
    model: str | None
    health: str
    role: str | None = Field(description="Null for a reviewer that was registered but had no seat.")
    prompt: str | None


class ReplayOut(BaseModel):
    id: str
    at: datetime
    status: Status
    revision: int
    statement: str
    terms: dict[str, Any]
    policy_revision: str
    policy: dict[str, Any]
    policy_decisions: list[str]
    evidence: list[EvidenceOut]
    roster: list[SeatedOut]
    reviews: list[ReviewOut]
    decisions: list[DecisionOut]
    effects: list[dict[str, Any]]
    events: list[EventOut]


class ComparisonOut(BaseModel):
    case_id: str
    started_at: datetime
    finished: bool
    then: dict[str, Any]
    now: dict[str, Any]
    changes: list[str]


class DriftRequest(Sent):
    count: int = Field(50, ge=1, le=recompute.MOST_AT_ONCE)


class Started(BaseModel):
    started: int


class DriftOut(BaseModel):
    finished: int
    pending: int
    changed: int
    results: list[ComparisonOut]


class PolicyDecisionOut(BaseModel):
    id: str
    policy_revision: str
    case_id: str | None
    at: datetime
    action: str
    result: dict[str, Any]
    input: dict[str, Any] = Field(description="The clock and context. The signal, if kept, has this same id.")
    input_digest: str


class ChangeQuery(PageQuery):
    kind: Name | None = None
    domain: Name | None = None
    subject: Name | None = None


class ChangeOut(BaseModel):
    at: datetime
    actor: str
    kind: str
    subject: str
    domain: str
    detail: dict[str, Any]


def _seated_out(seated: Seated) -> SeatedOut:
    version = seated.version
    stated = {"kind": version.document["kind"], "model": version.document.get("model")}
    return SeatedOut(
        version=version.id, health=seated.health, role=seated.role, prompt=version.prompts.get(seated.role), **stated
    )


def _report(comparisons: list[recompute.Comparison]) -> DriftOut:
    finished = sum(comparison.finished for comparison in comparisons)
    results = [
        ComparisonOut(
            case_id=comparison.case.label,
            started_at=comparison.replica.opened_at,
            **{name: getattr(comparison, name) for name in ("finished", "then", "now", "changes")},
        )
        for comparison in comparisons
    ]
    changed = sum(bool(result.changes) for result in results)
    return DriftOut(finished=finished, pending=len(results) - finished, changed=changed, results=results)


@route("GET", f"{CASE}/replay", who=(Ability.READ,))
def replay_case(access: Access, id: str, query: ReplayQuery) -> ReplayOut:
    """A case as it stood at a moment"""
    file = CaseFile.open(access, id)
    then = replay(file, query.at)
    # Flags and changed links are found later than the evidence that they are on.
    unmarked = {"flagged": None, "changed_in": None}
    return ReplayOut(
        id=file.case.label,
        at=then.at,
        status=then.status,
        revision=then.revision.number,
        statement=then.revision.statement,
        terms=then.revision.terms,
        policy_revision=then.policy.id,
        policy=then.policy.document.get("pack", {}),
        policy_decisions=[logged.id for logged in then.policy_decisions],
        evidence=[evidence_out(item).model_copy(update=unmarked) for item in then.evidence],
        roster=[_seated_out(seated) for seated in then.roster],
        reviews=[review_out(call, calibrated) for call, calibrated in then.calls if calibrated],
        decisions=[decision_out(file, decision) for decision in then.decisions],
        effects=[{key: e[key] for key in ("action", "target", "params")} | {"status": s} for e, s in then.effects],
        events=[EventOut.model_validate(event, from_attributes=True) for event in then.events],
    )


@route("POST", f"{CASE}/recompute", who=(Ability.MONITOR,), status=202)
def recompute_case(access: Access, id: str) -> Started:
    """Run a decided case again under today's reviewers and policy, with no effect"""
    return Started(started=recompute.recompute(access, [CaseFile.open(access, id).in_full_or_refuse().id]))


@route("GET", f"{CASE}/recompute", who=(Ability.MONITOR,))
def list_recomputes(access: Access, id: str) -> DriftOut:
    """A case's recomputes, newest first, each beside the original"""
    case = CaseFile.open(access, id).in_full_or_refuse()
    access.require(Ability.MONITOR, case.domain_id)
    return _report(recompute.comparisons(access, replica_of=case))


@route("POST", f"{DOMAIN}/drift", who=(Ability.MONITOR,), status=202)
def measure_drift(access: Access, id: str, body: DriftRequest) -> Started:
    """Recompute the domain's latest reviewed cases"""
    return Started(started=recompute.recompute_recent(access, id, body.count))


@route("GET", f"{DOMAIN}/drift", who=(Ability.MONITOR,))
def drift_report(access: Access, id: str) -> DriftOut:
    """The drift report: the domain's latest recomputes"""
    access.require(Ability.MONITOR, id)
    return _report(recompute.comparisons(access, domain_id=id))


@route("GET", "policy-decisions/<str:id>", who=(Ability.READ,))
def get_policy_decision(access: Access, id: str) -> PolicyDecisionOut:
    """One entry of the policy log"""
    logged = logs.find_policy_decision(access, id)
    return PolicyDecisionOut(
        **{name: getattr(logged, name) for name in ("id", "at", "action", "result", "input_digest")},
        policy_revision=logged.revision_id,
        case_id=label_of(logged.case_id) if logged.case_id else None,
        input=logged.situation,
    )


@route("GET", "changes", who=(Ability.MONITOR,))
def list_changes(access: Access, request: HttpRequest, query: ChangeQuery) -> Page[ChangeOut]:
    """Changes to configuration, accounts, breakers and domains, with incident reports"""
    changes = logs.visible_changes(access).filter(**query.model_dump(exclude_none=True, exclude={"cursor", "limit"}))
    return page_of(request, query, changes, lambda change: ChangeOut.model_validate(change, from_attributes=True))
