"""Signals in, and the record of each."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, Field, RootModel

from cases.evidence import evidence_of
from cases.holds import may_read_caseless
from cases.intake.arrival import Receipt
from cases.intake.receiving import receive_signal, receive_signals
from cases.models import Signal
from cases.rulings import body_of
from cases.visibility import View
from cases.vocabulary import Disposition, label_of
from cases.work import Work
from policies.access import Access
from policies.roles import Ability
from policies.signal import MAX_BATCH, SignalBody
from policies.vocabulary import RuleAction
from reviewhub.api.case_shapes import CaseOut, case_out
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import ProblemDocument, json_reply, route
from reviewhub.casefile import CaseFile
from reviewhub.core import documents
from reviewhub.core.errors import Conflict, NotFound, Overloaded, Problem


class SignalReply(BaseModel):
    signal_id: str
    action: RuleAction
    reason_codes: list[str]
    decision_id: str
    policy_revision: str
    case_id: str | None
    disposition: Disposition
    decision_owner: str


class Signals(RootModel[Any]):
    root: SignalBody | list[SignalBody] = Field(description=f"One signal, or up to {MAX_BATCH:,}.")


class SignalReplies(RootModel[Any]):
    root: SignalReply | list[SignalReply | ProblemDocument]


class SignalOut(BaseModel):
    id: str
    case_id: str | None
    account: str
    received_at: datetime
    placed_by: str = Field(description="The rule or default whose key placed it in its case.")
    key: str
    body: dict[str, Any] | None = Field(description="As sent; null once erased.")


def reply_for(answer: Receipt | Problem) -> dict[str, Any]:
    if isinstance(answer, Problem):
        return answer.document()
    return {
        "signal_id": answer.signal_id,
        "action": answer.action,
        "reason_codes": answer.reason_codes,
        "decision_id": answer.decision_id,
        "policy_revision": answer.policy_revision,
        "case_id": answer.case_number and label_of(answer.case_number),
        "disposition": answer.disposition,
        "decision_owner": answer.decision_owner,
    }


@route("POST", "signals", who=(Ability.SUBMIT,), request=Signals, responses={201: SignalReply, 200: SignalReplies})
def send_signals(access: Access, request: HttpRequest) -> HttpResponse:
    """Send one signal, or an array of them

    One signal gets 201, or 200 if its id was sent before. An array gets 200, and a reply or a problem for each item.
    """
    sent = documents.parse(request.body)
    if not isinstance(sent, list):
        receipt = receive_signal(access, sent)
        return json_reply(reply_for(receipt), 200 if receipt.is_repeat else 201)
    answers = receive_signals(access, sent)
    if answers and isinstance(answers[0], Overloaded) and all(isinstance(answer, Overloaded) for answer in answers):
        raise answers[0]
    return json_reply([reply_for(answer) for answer in answers])


@route("POST", "review-cases", who=(Ability.SUBMIT,), request=SignalBody, responses={201: CaseOut, 200: CaseOut})
def open_case(access: Access, request: HttpRequest) -> HttpResponse:
    """Send a signal that must become a case

    Policy still sets its risk and gates.
    """
    receipt = receive_signal(access, documents.parse(request.body), must_open=True)
    if receipt.case_number is None:
        raise Conflict("That id was used for a signal that opened no case.", code="retry_key_reused", field="id")
    file = CaseFile.open(access, label_of(receipt.case_number))
    return json_reply(case_out(file), 200 if receipt.is_repeat else 201)


def _signal_out(signal: Signal, file: CaseFile | None) -> SignalOut:
    body = None if signal.erased else body_of(signal, evidence_of(file.work, file.case) if file else [])
    return SignalOut(
        id=signal.id,
        case_id=file.case.label if file else None,
        account=signal.account.username,
        received_at=signal.received_at,
        placed_by=signal.placed_by,
        key=signal.merge_key,
        body=body.model_dump(mode="json", exclude_defaults=True) if body else None,
    )


@route("GET", "review-cases/<str:id>/signals", who=(Ability.READ, Ability.SUBMIT))
def list_signals(access: Access, id: str, request: HttpRequest, query: PageQuery) -> Page[SignalOut]:
    """Every signal that joined a case; for a sender, its own"""
    file = CaseFile.open(access, id)
    signals = Signal.objects.filter(case=file.case).select_related("account")
    if not file.in_full:
        signals = signals.filter(account=access.user) if file.view == View.SENDER else signals.none()
    return page_of(request, query, signals, lambda signal: _signal_out(signal, file))


@route("GET", "signals/<str:id>", who=(Ability.READ, Ability.SUBMIT))
def get_signal(access: Access, id: str) -> SignalOut:
    """A signal as it was sent"""
    signal = Signal.objects.filter(id=id).select_related("account").first()
    if signal:
        own = signal.account_id == access.user.pk and access.can(Ability.SUBMIT, signal.domain_id)
        if signal.case_id is None and (
            own or may_read_caseless(access, Work(), signal.domain_id, signal.body | {"source": signal.source})
        ):
            return _signal_out(signal, None)
        case = signal.case
        if case and ((file := CaseFile(access, case)).in_full or (own and file.view == View.SENDER)):
            return _signal_out(signal, file)
    raise NotFound("There is no such signal that you may see.")
