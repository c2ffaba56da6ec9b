"""A case as the API shows it."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema

from cases.calibration.reading import Calibrated, IndependentVotes
from cases.models import Call, Decision, Evidence
from cases.panel.ledger import Entry, Standing
from cases.visibility import View, question_for
from cases.vocabulary import Agreement, Decider, Disposition, Outcome, Status, StopReason, WaitReason, label_of
from effects.models import Effect
from policies.vocabulary import DisagreementType, Priority, Risk, SeatRole, Sensitivity
from reviewers.exchange import Review, Verdict
from reviewers.registry import reviewer_of
from reviewhub.casefile import CaseFile, ShownEffect

# Spelled out, as OpenAPI names an enum after its class, and a case has a `Status` too.
EffectStatus = Annotated[Effect.Status, WithJsonSchema({"type": "string", "enum": Effect.Status.values})]


class CaseSummary(BaseModel):
    """While a case is quarantined, its sender gets only the id, status, disposition and owner."""

    id: str
    status: Status
    disposition: Disposition
    decision_owner: str = Field(description="Who is to act next.")
    domain: str | None = None
    case_type: str | None = None
    subject: str | None = None
    statement: str | None = None
    source: str | None = None
    revision: int | None = None
    priority: Priority | None = None
    risk: Risk | None = None
    signal_count: int | None = None
    incident_id: str | None = None
    previous_id: str | None = None
    outcome: Outcome | None = None
    agreement: Agreement | None = None
    stop_reason: StopReason | None = None
    wait_reason: WaitReason | None = None
    end_reason: str | None = Field(None, description="Why it was cancelled: expired, withdrawn, dismissed or imported.")
    flagged: bool | None = Field(None, description="Some of its text seems to address the reviewer.")
    approvals_needed: int | None = None
    policy_revision: str | None = None
    opened_at: datetime | None = None
    updated_at: datetime | None = None
    due_at: datetime | None = None
    expires_at: datetime | None = None
    escalations: int | None = None
    quarantine_id: int | None = None


class EvidenceOut(BaseModel):
    id: str
    source: str
    text: str
    url: str
    primary: bool
    published_at: str | None = None
    observed_at: str | None = None
    valid_from: str | None = None
    valid_until: str | None = None
    sensitivity: Sensitivity
    digest: str
    revision: int
    round: int
    added_by: str | None
    flagged: bool | None
    changed_in: str | None = Field(description="A later item that has this URL with other text.")


class ReviewOut(Review):
    reviewer: str
    reviewer_version: str
    role: SeatRole
    revision: int
    round: int
    seat: int
    unsupported_citations: int = 0
    calibrated_confidence: float | None = Field(None, description="The chance that a person takes the same side.")
    calibration: str | None = Field(None, description="The one in force when it finished. Null for the prior.")


class FailedCall(BaseModel):
    reviewer: str
    role: str
    revision: int
    round: int
    failure: str
    detail: str


class ArgumentOut(BaseModel):
    id: str
    position: Verdict
    type: DisagreementType
    claims: list[str]
    evidence_ids: list[str]
    authors: list[str]
    first_round: int
    status: Standing


class DecisionOut(BaseModel):
    version: int
    revision: int
    outcome: Outcome
    decider: Decider
    decided_by: str
    agreement: str | None
    confidence: float | None
    reason: str
    reason_codes: list[str]
    qualifications: list[str]
    open_questions: list[str]
    policy_revision: str
    at: datetime


class ActOut(BaseModel):
    person: str
    decision: str
    revision: int
    reason: str
    reason_code: str
    at: datetime


class EffectOut(BaseModel):
    action: str
    target: str
    params: dict[str, Any]
    status: EffectStatus
    position: int
    via: str
    risk: Risk
    key: str | None = None
    reason: str = ""
    redeemed: bool = False
    attempts: int = 0
    expires_at: datetime | None = None


class CaseOut(CaseSummary):
    reason_codes: list[str] = []
    attention: dict[str, str] = Field({}, description="The cause, owner and deadline behind the disposition.")
    depends_on: list[dict[str, Any]] = []
    evidence: list[EvidenceOut] = []
    reviews: list[ReviewOut] = []
    independent_votes: IndependentVotes | None = Field(None, description="What the larger blind side is worth.")
    failed_calls: list[FailedCall] = []
    arguments: list[ArgumentOut] = []
    disagreement: dict[str, Any] | None = None
    budget: dict[str, Any] | None = None
    decisions: list[DecisionOut] = []
    human_decisions: list[ActOut] = []
    effects: list[EffectOut] = []


def _scalars(file: CaseFile) -> dict[str, Any]:
    case = file.case
    shown: dict[str, Any] = {"id": case.label, "status": case.status, "disposition": case.disposition}
    if file.view < View.SENDER:
        return shown | {"disposition": Disposition.NEUTRAL, "decision_owner": "authority"}
    plain = ("case_type", "revision", "priority", "risk", "signal_count", "opened_at")
    shown |= {name: getattr(case, name) for name in (*plain, "updated_at", "due_at", "expires_at")}
    shown["subject"], shown["statement"] = question_for(file.access, case)
    shown |= {
        "domain": case.domain_id,
        "decision_owner": case.decision_owner,
        "incident_id": case.incident_id and label_of(case.incident_id),
        "previous_id": case.previous_id and label_of(case.previous_id),
        "outcome": case.outcome or None,
        "end_reason": case.end_reason or None,
        "approvals_needed": case.terms_document.get("people", 0),
        "policy_revision": case.policy_revision_id,
    }
    if not file.panel_hidden:
        shown |= {"agreement": case.agreement or None, "stop_reason": case.stop_reason or None}
    if file.in_full:
        shown |= {name: getattr(case, name) for name in ("source", "flagged", "escalations", "quarantine_id")}
        shown["wait_reason"] = case.wait_reason or None
    return shown


def summary_of(file: CaseFile) -> CaseSummary:
    return CaseSummary(**_scalars(file))


def evidence_out(item: Evidence, in_full: bool = True) -> EvidenceOut:
    return EvidenceOut(
        id=item.label,
        **item.as_sent(),
        sensitivity=Sensitivity(item.sensitivity),
        digest=item.content_digest(),
        revision=item.revision,
        round=item.round,
        added_by=item.added_by if in_full else None,
        flagged=item.flagged if in_full else None,
        changed_in=f"E{item.changed_in}" if item.changed_in else None,
    )


def review_out(call: Call, calibrated: Calibrated) -> ReviewOut:
    placed = {name: getattr(call, name) for name in ("role", "revision", "round", "seat", "verdict", "confidence")}
    placed |= {"calibrated_confidence": calibrated.confidence, "calibration": calibrated.calibration}
    return ReviewOut(reviewer=reviewer_of(call.version), reviewer_version=call.version, **placed, **call.body)


def _failed_call(call: Call) -> FailedCall:
    placed = {name: getattr(call, name) for name in ("role", "revision", "round", "failure")}
    return FailedCall(reviewer=reviewer_of(call.version) or call.version, detail=call.body.get("detail", ""), **placed)


def _argument(entry: Entry) -> ArgumentOut:
    plain = {name: getattr(entry, name) for name in ("id", "position", "type", "authors", "first_round", "status")}
    claims = list(dict.fromkeys(wording.claim for wording in entry.wordings if wording.claim))
    return ArgumentOut(claims=claims, evidence_ids=list(entry.evidence_ids), **plain)


def decision_out(file: CaseFile, decision: Decision) -> DecisionOut:
    with_words = file.may_read_words_of(decision)
    plain = ("version", "revision", "outcome", "decider", "decided_by", "reason", "reason_codes", "at")
    return DecisionOut(
        **{name: getattr(decision, name) for name in plain},
        agreement=None if file.panel_hidden else decision.agreement or None,
        confidence=None if file.panel_hidden else decision.confidence,
        qualifications=decision.qualifications if with_words else [],
        open_questions=decision.open_questions if with_words else [],
        policy_revision=decision.policy_revision_id,
    )


def effect_out(shown: ShownEffect) -> EffectOut:
    facts = {name: shown.proposal[name] for name in ("action", "target", "params", "via", "risk")}
    if row := shown.row:
        facts |= {name: getattr(row, name) for name in ("key", "reason", "attempts", "expires_at")}
        facts["redeemed"] = bool(row.redeemed_by)
    return EffectOut(status=Effect.Status(shown.status), position=shown.position, **facts)


def case_out(file: CaseFile) -> CaseOut:
    case = file.case
    if file.view < View.SENDER:
        return CaseOut(**_scalars(file))
    return CaseOut(
        **_scalars(file),
        reason_codes=case.terms_document.get("reasons", []),
        attention=case.attention,
        depends_on=[{"case_id": label_of(link.on_id), "revision": link.revision} for link in file.dependencies],
        evidence=[evidence_out(item, file.in_full) for item in file.evidence],
        reviews=[review_out(call, file.calibrated(call)) for call in file.reviews],
        independent_votes=file.independent_votes,
        failed_calls=[_failed_call(call) for call in file.calls if call.failure],
        arguments=[_argument(entry) for entry in file.ledger],
        disagreement=file.disagreement,
        budget={"limits": file.budget.model_dump(), "spent": file.spent.__dict__} if file.calls else None,
        decisions=[decision_out(file, decision) for decision in file.decisions],
        human_decisions=[
            ActOut(
                decision=act.choice,
                **{name: getattr(act, name) for name in ("person", "revision", "reason", "reason_code", "at")},
            )
            for act in file.human_decisions
        ],
        effects=[effect_out(shown) for shown in file.effects],
    )
