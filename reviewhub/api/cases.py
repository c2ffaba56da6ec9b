"""Reading cases, and what people and senders do to them."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from pydantic import BaseModel, Field, field_validator

from cases.changing import add_evidence
from cases.dependencies import set_dependencies
from cases.incidents import handle_storm
from cases.models import Case, Revision
from cases.people import appeals, triage
from cases.people.decisions import decide_case
from cases.people.request import DecisionRequest, Reason
from cases.vocabulary import Status, id_of
from effects.release import release_now
from effects.retention import erase_case
from effects.reversing import undo_effect, withdraw_case
from policies.access import Access
from policies.roles import Ability
from policies.signal import DependencyRequest, EvidenceItem, Sent
from policies.vocabulary import Priority, QuarantineScope, Risk
from reviewers.models import Label
from reviewhub.api.case_lists import page_of_cases
from reviewhub.api.case_shapes import CaseOut, CaseSummary, case_out
from reviewhub.api.paging import Page, PageQuery, next_link, page_of
from reviewhub.api.routing import route
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import Invalid
from reviewhub.core.shapes import Name, Shape

CASE = "review-cases/<str:id>"
SEES = (Ability.READ, Ability.SUBMIT)
LONGEST_WAIT = 300


class CaseQuery(PageQuery):
    domain: Name | None = None
    status: Status | None = None
    subject: Name | None = None
    priority: Priority | None = None
    risk: Risk | None = None
    case_type: Name | None = None
    incident: Name | None = Field(None, description="The cases of this incident.")

    @field_validator("status", "priority", "risk", mode="before")
    @classmethod
    def _in_any_case(cls, value: str) -> str:
        return value.upper()


class WaitQuery(Shape):
    wait: float = Field(0, ge=0, le=LONGEST_WAIT, description="Answer once the caller can act, or after these seconds.")


class WithReason(Sent):
    reason: Reason


class Withdrawal(Sent):
    reason: Reason = ""


class QuarantineRequest(WithReason):
    scope: Literal["case", "subject", "source"] = "case"


class LabelRequest(Sent):
    truth: Literal["support", "oppose", "insufficient", "disputed"]
    judgement: Label.Judgement = Label.Judgement.OUTCOME
    note: Reason = ""


class Reopening(WithReason):
    accept: bool = True


class Assignment(Sent):
    to: Name = Field("", description="An account or a group; empty for nobody.")


class CommentRequest(Sent):
    text: Reason


class Dependencies(WithReason):
    depends_on: list[DependencyRequest] = Field(max_length=20)


class StormRequest(Withdrawal):
    action: Literal["sample", "release", "dismiss"]
    size: int = Field(10, ge=1, le=1000)


class UndoRequest(WithReason):
    key: Name


class EventOut(BaseModel):
    number: int
    kind: str
    actor: str
    at: datetime
    data: dict[str, Any]
    link: str = Field(description="In the hash chain. The events that one actor caused at one moment share it.")


class RevisionOut(BaseModel):
    number: int
    cause: str
    actor: str
    at: datetime
    statement: str
    effects: list[dict[str, Any]]
    terms: dict[str, Any]


def shown(access: Access, case: Case) -> CaseOut:
    # An approval is released by the workers. Anything else that touches effects should show in this very reply.
    if case.outbox_at and case.status != Status.DECIDED:
        case = release_now(case.id)
    return case_out(CaseFile(access, case))


@route("GET", "review-cases", who=SEES)
def list_cases(access: Access, request: HttpRequest, query: CaseQuery) -> Page[CaseSummary]:
    """The cases that the caller may see, newest first"""
    filters = query.model_dump(exclude_none=True, exclude={"cursor", "limit"})
    if query.incident:
        filters["incident"] = id_of(query.incident) or 0
    return page_of_cases(access, request, query, filters)


@route("GET", CASE, who=SEES)
def get_case(access: Access, id: str, query: WaitQuery) -> CaseOut:
    """One case"""
    return case_out(CaseFile.open(access, id))


@route("GET", f"{CASE}/events", who=(Ability.READ,))
def list_events(access: Access, id: str, request: HttpRequest, query: PageQuery) -> Page[EventOut]:
    """A case's trail, newest first"""
    file = CaseFile.open(access, id)
    file.in_full_or_refuse()
    if query.cursor and not (query.cursor.isascii() and query.cursor.isdigit() and len(query.cursor) < 10):
        raise Invalid("cursor: use the one in `next`", field="cursor")
    events = file.events(query.limit, int(query.cursor or 0))
    more = next_link(request, events[-1].number) if events and events[-1].number > 1 else None
    return Page(results=[EventOut.model_validate(event, from_attributes=True) for event in events], next=more)


@route("GET", f"{CASE}/revisions", who=(Ability.READ,))
def list_revisions(access: Access, id: str, request: HttpRequest, query: PageQuery) -> Page[RevisionOut]:
    """Every revision of a case, with its effects as they then stood"""
    file = CaseFile.open(access, id)
    revisions = Revision.objects.filter(case=file.in_full_or_refuse())
    return page_of(request, query, revisions, lambda row: RevisionOut.model_validate(row, from_attributes=True))


@route("POST", f"{CASE}/evidence", who=(Ability.DECIDE, Ability.SUBMIT), status=201)
def post_evidence(access: Access, id: str, body: EvidenceItem) -> CaseOut:
    """Add one evidence item

    It makes a new revision, or on an ended case a proposal to reopen it.
    """
    return shown(access, add_evidence(access, id, body))


@route("POST", f"{CASE}/human-decisions", who=(Ability.DECIDE,), status=201)
def post_decision(access: Access, id: str, body: DecisionRequest) -> CaseOut:
    """Decide a case"""
    return shown(access, decide_case(access, id, body))


@route("POST", f"{CASE}/escalate", who=(Ability.TRIAGE, Ability.SUBMIT))
def escalate(access: Access, id: str, body: WithReason) -> CaseOut:
    """Take a case one step up: from the panel to a reviewer, or from reviewers to an authority"""
    return shown(access, triage.escalate_case(access, id, body.reason))


@route("POST", f"{CASE}/quarantine", who=(Ability.TRIAGE,))
def quarantine(access: Access, id: str, body: QuarantineRequest) -> CaseOut:
    """Quarantine a case, its subject or its source"""
    return shown(access, triage.quarantine_case(access, id, QuarantineScope(body.scope), body.reason))


@route("POST", f"{CASE}/cancel", who=(Ability.SUBMIT,))
def cancel(access: Access, id: str, body: Withdrawal) -> CaseOut:
    """Withdraw one's own request, unless its effects have been attempted"""
    return shown(access, withdraw_case(access, id, body.reason))


@route("POST", f"{CASE}/labels", who=(Ability.DECIDE,), status=201)
def label(access: Access, id: str, body: LabelRequest) -> CaseOut:
    """Record a later verified outcome"""
    return shown(access, triage.label_case(access, id, body.truth, body.judgement, body.note))


@route("POST", f"{CASE}/appeal", who=(Ability.DECIDE, Ability.SUBMIT))
def appeal(access: Access, id: str, body: WithReason) -> CaseOut:
    """Have someone other than its decider look at an ended case again"""
    return shown(access, appeals.appeal_case(access, id, body.reason))


@route("POST", f"{CASE}/reopen", who=(Ability.DECIDE,))
def reopen(access: Access, id: str, body: Reopening) -> CaseOut:
    """Accept or decline the proposal that new evidence made"""
    return shown(access, appeals.answer_reopening(access, id, body.reason, accept=body.accept))


@route("POST", f"{CASE}/assign", who=(Ability.TRIAGE,))
def assign(access: Access, id: str, body: Assignment) -> CaseOut:
    """Assign a case to a person or a group"""
    return shown(access, triage.assign_case(access, id, body.to))


@route("POST", f"{CASE}/resume", who=(Ability.TRIAGE,))
def resume(access: Access, id: str) -> CaseOut:
    """Bring back a parked case, or give a stalled one to the panel again"""
    return shown(access, triage.resume_case(access, id))


@route("POST", f"{CASE}/comments", who=(Ability.TRIAGE,), status=201)
def comment(access: Access, id: str, body: CommentRequest) -> CaseOut:
    """Leave a comment for other people"""
    return shown(access, triage.add_comment(access, id, body.text))


@route("PUT", f"{CASE}/dependencies", who=(Ability.AUTHORISE,))
def put_dependencies(access: Access, id: str, body: Dependencies) -> CaseOut:
    """Replace what a case depends on"""
    return shown(access, set_dependencies(access, id, body.depends_on, body.reason))


@route("POST", f"{CASE}/incident", who=(Ability.TRIAGE,))
def handle_incident(access: Access, id: str, body: StormRequest) -> CaseOut:
    """Sample, release or dismiss the cases that a storm's incident holds"""
    return shown(access, handle_storm(access, id, body.action, body.reason, body.size))


@route("POST", f"{CASE}/undo", who=(Ability.DECIDE,), status=201)
def undo(access: Access, id: str, body: UndoRequest) -> CaseOut:
    """Approve the undo of an effect that ran"""
    return shown(access, undo_effect(access, id, body.key, body.reason))


@route("POST", f"{CASE}/erase", who=(Ability.ADMINISTER,))
def erase(access: Access, id: str, body: WithReason) -> CaseOut:
    """Erase an ended case's content, keeping its digests"""
    return shown(access, erase_case(access, id, body.reason))
