"""Signals in other systems' formats."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import BaseModel, ConfigDict, Field, RootModel

from cases.intake.arrival import Receipt
from cases.intake.receiving import receive_signal, receive_signals
from policies.access import Access
from policies.roles import Ability
from policies.signal import MAX_BATCH
from policies.vocabulary import DEFAULT_DOMAIN
from reviewhub.api.routing import json_reply, route
from reviewhub.api.signals import SignalReplies, SignalReply, reply_for
from reviewhub.core import documents
from reviewhub.core.errors import Invalid, Problem, TooLarge
from reviewhub.core.shapes import Name, Shape
from reviewhub.feeds.alertmanager import AlertGroup, read_group
from reviewhub.feeds.batches import answered, each_or_its_problem
from reviewhub.feeds.receiving import receive_alerts

STRUCTURED, BATCH = "application/cloudevents+json", "application/cloudevents-batch+json"


class FeedQuery(Shape):
    domain: Name = DEFAULT_DOMAIN


class AlertReplies(BaseModel):
    results: list[SignalReply] = Field(description="One for each alert, in order.")
    truncated_alerts: int = Field(description="How many Alertmanager says that it left out.")


class CloudEvent(BaseModel):
    """Only describes it: the official SDK does the reading."""

    model_config = ConfigDict(extra="allow")
    specversion: str = Field(json_schema_extra={"enum": ["1.0"]})
    id: str
    source: str
    type: str
    subject: str | None = None
    time: str | None = Field(None, description="RFC 3339.")
    data: Any = None


class CloudEvents(RootModel[Any]):
    root: list[CloudEvent] = Field(max_length=MAX_BATCH)


def _ask_for_a_retry(answers: Sequence[Receipt | Problem]) -> None:
    """These senders read only the status, and send everything again after a 5xx. What was stored is not repeated."""
    for answer in answers:
        if isinstance(answer, Problem) and answer.status >= 500:
            raise answer


@route("POST", "signals/alertmanager", who=(Ability.SUBMIT,), request=AlertGroup)
def send_alerts(access: Access, query: FeedQuery, request: HttpRequest) -> AlertReplies:
    """Take Alertmanager's webhook

    Each alert is a signal. If one is refused, the others are kept and the reply is its problem.
    """
    body = read_group(request.body)
    answers = receive_alerts(access, body, query.domain)
    _ask_for_a_retry(answers)
    for position, answer in enumerate(answers):
        if isinstance(answer, Problem):
            raise type(answer)(f"alerts[{position}]: {answer.detail}", code=answer.code, **answer.facts)
    results = [SignalReply(**reply_for(answer)) for answer in answers[: len(body.alerts)]]
    return AlertReplies(results=results, truncated_alerts=body.truncated)


@route(
    "POST",
    "signals/cloudevents",
    who=(Ability.SUBMIT,),
    request={STRUCTURED: CloudEvent, BATCH: CloudEvents},
    responses={201: SignalReply, 200: SignalReplies},
)
def send_cloudevents(access: Access, query: FeedQuery, request: HttpRequest) -> HttpResponse:
    """Take a CloudEvent, or a batch

    Binary mode works too: the attributes as ce- headers, and the data as the body. The replies are those of /signals.
    """
    # Imported here, so that a server which gets no such event does not load the SDK.
    from reviewhub.feeds.cloudevents import signal_of_binary, signal_of_structured

    access.require(Ability.SUBMIT, query.domain)
    kind = (request.content_type or "").lower()
    if kind.startswith("application/cloudevents") and kind not in (STRUCTURED, BATCH):
        raise Invalid(f"Only the JSON format of CloudEvents is read, as {STRUCTURED} or {BATCH}.")
    if kind not in (STRUCTURED, BATCH) and any(name.lower().startswith("ce-") for name in request.headers):
        signal = signal_of_binary(request.headers, request.body, query.domain)
    elif isinstance(sent := documents.parse(request.body), list):
        if len(sent) > MAX_BATCH:
            raise TooLarge(f"A batch may hold at most {MAX_BATCH:,} events.")
        read = each_or_its_problem(partial(signal_of_structured, domain=query.domain), sent)
        answers = answered(read, partial(receive_signals, access))
        _ask_for_a_retry(answers)
        return json_reply([reply_for(answer) for answer in answers])
    else:
        signal = signal_of_structured(sent, query.domain)
    receipt = receive_signal(access, signal)
    return json_reply(reply_for(receipt), 200 if receipt.is_repeat else 201)
