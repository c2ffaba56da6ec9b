"""The registry and its breakers, and the seats of external agents."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest
from pydantic import BaseModel, Field

from cases.panel.external import open_seats, post_review
from cases.vocabulary import label_of
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import SeatRole
from reviewers import health
from reviewers.breaker import Health
from reviewers.exchange import Brief, Review
from reviewers.models import Reviewer
from reviewers.registry import spec_at, visible_reviewers
from reviewers.spec import Kind, Price
from reviewhub.api.cases import CASE, WithReason
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import route


class ReviewerOut(BaseModel):
    id: str
    version: str
    kind: Kind
    family: str
    provider: str
    roles: list[SeatRole]
    domains: list[str] | None
    enabled: bool
    clearance: str
    price: Price
    health: Health
    health_reason: str
    probe_at: datetime | None


class BreakerRequest(WithReason):
    action: Literal["open", "probe", "reset"]


class SeatOut(BaseModel):
    seat: int
    deadline: datetime
    brief: Brief


class PostedReview(Review):
    revision: int | None = Field(None, description="From the brief. With it, a late review fills no later seat.")
    round: int | None = None
    seat: int | None = None


class ReviewReceipt(BaseModel):
    case_id: str
    revision: int
    round: int
    seat: int


def _reviewer_out(reviewer: Reviewer) -> ReviewerOut:
    spec = spec_at(reviewer.version_id)
    return ReviewerOut(
        id=reviewer.id,
        version=reviewer.version_id,
        kind=spec.kind,
        family=spec.family_name,
        provider=spec.provider_name,
        roles=spec.roles,
        domains=spec.domains,
        enabled=spec.enabled,
        clearance=spec.cleared_for,
        price=spec.price,
        health=Health(reviewer.health),
        health_reason=reviewer.health_reason,
        probe_at=reviewer.probe_at,
    )


@route("GET", "reviewers", who=(Ability.MONITOR,))
def list_reviewers(access: Access, request: HttpRequest, query: PageQuery) -> Page[ReviewerOut]:
    """Registered reviewers and their health"""
    return page_of(request, query, visible_reviewers(access), _reviewer_out, order="pk")


@route("POST", "reviewers/<str:id>/breaker", who=(Ability.OPEN_BREAKER,))
def set_breaker(access: Access, id: str, body: BreakerRequest) -> ReviewerOut:
    """Open a breaker; or, as an admin, probe or reset it"""
    act = {"open": health.open_breaker, "probe": health.request_probe, "reset": health.reset_breaker}[body.action]
    return _reviewer_out(act(access, id, body.reason))


@route("GET", "seats", who=(Ability.SIT,))
def list_seats(access: Access) -> Page[SeatOut]:
    """The most urgent seats that wait for this agent, each with its brief"""
    seats = [SeatOut(seat=seat.number, deadline=seat.deadline, brief=seat.brief) for seat in open_seats(access)]
    return Page(results=seats, next=None)


@route("POST", f"{CASE}/reviews", who=(Ability.SIT,), status=201)
def submit_review(access: Access, id: str, body: PostedReview) -> ReviewReceipt:
    """Answer a seat that this agent holds"""
    review = Review.model_validate(body.model_dump())
    call = post_review(access, id, review, revision=body.revision, round=body.round, seat=body.seat)
    return ReviewReceipt(case_id=label_of(call.case_id), revision=call.revision, round=call.round, seat=call.seat)
