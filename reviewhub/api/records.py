"""Records: submitting and changing them, and what was held when."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, Field

from cases.vocabulary import label_of
from effects.records.lifecycle import Change, label_of_record
from effects.records.proposing import Proposed, Submission, Supported, propose_change, resubmit_record, submit_record
from effects.records.reading import (
    Entry,
    Search,
    Seen,
    When,
    find_record,
    history_of,
    read_for,
    search_records,
    see_all,
)
from effects.records.visibility import CONTRIBUTING, SEEING
from policies import records as shapes
from policies.access import Access
from policies.records import PARAMS, Operation
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import json_reply, route
from reviewhub.core.errors import NotFound


class RecordOut(BaseModel):
    id: str
    domain: str
    status: str = Field(description="candidate, asserted, disputed, rejected, retracted, superseded or quarantined")
    version: int
    case_id: str = Field(description="The case that is deciding it, or else the one behind this version.")
    statement: str = ""
    subject: str = ""
    predicate: str = ""
    object: str = ""
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    author: str
    qualifications: list[str]
    dispute: str | None = Field(description="The reason, while it is disputed.")
    superseded_by: list[str]
    erased: bool
    changed_at: datetime | None


class VersionOut(BaseModel):
    version: int
    at: datetime
    change: Change
    status: str
    statement: str | None = Field(description="Where this version gave the record its wording.")
    reason: str = Field(description="Of the account that asked.")
    qualifications: list[str]
    related: list[str]
    asked_by: str
    case_id: str
    decision_version: int | None
    outcome: str | None
    decided_by: str | None
    decision_reason: str = Field(description="Empty for an account that does not see the case.")
    effect_key: str | None


class RecordDetail(RecordOut):
    history: list[VersionOut]


class RecordQuery(PageQuery, Search):
    pass


class Resubmission(Supported, shapes.Succession):
    pass


class Qualifying(Supported, shapes.Qualification):
    pass


class Objection(Supported, shapes.Dispute):
    pass


class Superseding(Supported, shapes.Succession):
    pass


class Merging(Supported, shapes.Merger):
    pass


class Splitting(Supported, shapes.Division):
    pass


def _facts(seen: Seen, *, is_present: bool) -> dict[str, Any]:
    record, state = seen.record, seen.state
    return state.wording | {
        "id": record.label,
        "domain": record.domain_id,
        "status": "quarantined" if seen.is_quarantined else state.status,
        "version": state.version,
        "case_id": label_of((is_present and record.case_id) or state.case_id),
        "author": state.author,
        "qualifications": state.qualifications,
        "dispute": state.dispute if state.status == Change.DISPUTED else None,
        "superseded_by": [label_of_record(number) for number in state.successors],
        "erased": bool(record.erased_at),
        "changed_at": state.changed_at,
    }


def _version_out(entry: Entry) -> VersionOut:
    version, decision = entry.version, entry.decision
    return VersionOut(
        **{name: getattr(version, name) for name in ("at", "change", "status", "reason", "qualifications", "asked_by")},
        version=version.number,
        statement=version.wording.get("statement"),
        related=[label_of_record(number) for number in version.related],
        case_id=label_of(version.case_id),
        decision_version=version.decision_version,
        outcome=decision.outcome if decision else None,
        decided_by=decision.decided_by if decision else None,
        decision_reason=entry.reason,
        effect_key=version.effect_key or None,
    )


def _detail(access: Access, label: str, as_of: datetime | None = None) -> RecordDetail:
    seen = find_record(access, label, as_of)
    if not seen.versions and not seen.status_only:
        raise NotFound(f"{seen.record.label} did not exist yet at that time.", code="not_yet")
    history = [_version_out(entry) for entry in history_of(access, seen)]
    return RecordDetail(**_facts(seen, is_present=as_of is None), history=history)


def _reply(access: Access, proposed: Proposed) -> HttpResponse:
    """`case_id` is the case that the request is waiting for."""
    record = _detail(access, label_of_record(proposed.record_id))
    if record.dispute is None:
        record.case_id = label_of(proposed.case_id)
    return json_reply(record, 201 if proposed.is_new else 200)


REPLIES = {201: RecordDetail, 200: RecordDetail}


@route("POST", "records", who=CONTRIBUTING, responses=REPLIES)
def create_record(access: Access, body: Submission) -> HttpResponse:
    """Submit a candidate, which opens its case

    The same submission again gets 200. Any other copy of a live record gets 409, with that record's id.
    """
    return _reply(access, submit_record(access, body))


@route("GET", "records", who=SEEING)
def list_records(access: Access, request: HttpRequest, query: RecordQuery) -> Page[RecordOut]:
    """The records that are held, or that were at some time

    A search by words reads 10,000 records a request. Its page may be short or empty, so go on until `next` is null.
    """
    found, among = search_records(access, query), read_for(access, query)
    page = page_of(request, query, found, lambda record: record, among=among)  # type: ignore[type-var]
    shown = see_all(access, page.results, query.as_of)
    return Page[Any](results=[RecordOut(**_facts(seen, is_present=not query.as_of)) for seen in shown], next=page.next)


@route("GET", "records/<str:id>", who=SEEING)
def get_record(access: Access, id: str, query: When) -> RecordDetail:
    """A record and why it changed, now or at an earlier time"""
    return _detail(access, id, query.as_of)


@route("POST", "records/<str:id>/resubmit", who=CONTRIBUTING, responses=REPLIES)
def resubmit(access: Access, id: str, body: Resubmission) -> HttpResponse:
    """Submit a rejected or retracted record again, with new evidence or a revised statement"""
    return _reply(access, resubmit_record(access, id, body.version, body, body))


def _propose(access: Access, label: str, operation: Operation, body: Supported) -> HttpResponse:
    params = PARAMS[operation].model_validate(body.model_dump(exclude={"evidence"}))
    return _reply(access, propose_change(access, label, operation, params, body))


@route("POST", "records/<str:id>/qualify", who=CONTRIBUTING, responses=REPLIES)
def qualify_record(access: Access, id: str, body: Qualifying) -> HttpResponse:
    """Ask to add a qualification"""
    return _propose(access, id, Operation.QUALIFY, body)


@route("POST", "records/<str:id>/dispute", who=CONTRIBUTING, responses=REPLIES)
def dispute_record(access: Access, id: str, body: Objection) -> HttpResponse:
    """Dispute a record, with evidence; a new and larger panel then hears it"""
    return _propose(access, id, Operation.DISPUTE, body)


@route("POST", "records/<str:id>/retract", who=CONTRIBUTING, responses=REPLIES)
def retract_record(access: Access, id: str, body: Objection) -> HttpResponse:
    """Ask an authority to retract a record"""
    return _propose(access, id, Operation.RETRACT, body)


@route("POST", "records/<str:id>/supersede", who=CONTRIBUTING, responses=REPLIES)
def supersede_record(access: Access, id: str, body: Superseding) -> HttpResponse:
    """Ask to assert a newer record in its place"""
    return _propose(access, id, Operation.SUPERSEDE, body)


@route("POST", "records/<str:id>/merge", who=CONTRIBUTING, responses=REPLIES)
def merge_record(access: Access, id: str, body: Merging) -> HttpResponse:
    """Ask to merge it into a record that says the same"""
    return _propose(access, id, Operation.MERGE, body)


@route("POST", "records/<str:id>/split", who=CONTRIBUTING, responses=REPLIES)
def split_record(access: Access, id: str, body: Splitting) -> HttpResponse:
    """Ask to replace it with several records"""
    return _propose(access, id, Operation.SPLIT, body)
