"""Quarantines and locks."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest
from pydantic import BaseModel

from cases.locks import unlock_subject
from cases.models import Quarantine, SubjectLock
from cases.people.acts import require_reason
from cases.quarantine import find_quarantine, lift_quarantine, quarantine_in_domain, share_quarantine
from cases.visibility import visible_quarantines
from policies.access import Access
from policies.roles import Ability
from policies.signal import Sent
from policies.vocabulary import QuarantineScope
from reviewhub.api.cases import WithReason
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import route
from reviewhub.core.shapes import Name
from reviewhub.people import find_holder


class HoldOut(BaseModel):
    id: int
    domain: str
    scope: str
    value: str
    reason: str
    imposed_by: str
    imposed_at: datetime
    lifted_by: str
    lifted_at: datetime | None
    lift_reason: str


class Imposed(BaseModel):
    id: int


class HoldQuery(PageQuery):
    lifted: bool = False


class NewQuarantine(WithReason):
    domain: Name
    scope: Literal["subject", "source", "domain", "reviewer"]
    value: Name = ""


class Sharing(Sent):
    to: Name
    shared: bool = True


def _hold_out(hold: Quarantine | SubjectLock) -> HoldOut:
    plain = {name: getattr(hold, name) for name in HoldOut.model_fields if name not in ("domain", "scope")}
    return HoldOut(domain=hold.domain_id, scope=getattr(hold, "scope", "subject"), **plain)


@route("GET", "quarantines", who=(Ability.READ_HELD,))
def list_quarantines(access: Access, request: HttpRequest, query: HoldQuery) -> Page[HoldOut]:
    """Quarantines in force, or lifted ones"""
    return page_of(request, query, visible_quarantines(access).filter(lifted_at__isnull=not query.lifted), _hold_out)


@route("POST", "quarantines", who=(Ability.TRIAGE, Ability.ADMINISTER), status=201)
def impose_quarantine(access: Access, body: NewQuarantine) -> Imposed:
    """Quarantine a subject, a source, a reviewer or a whole domain"""
    require_reason(body.reason)
    return Imposed(
        id=quarantine_in_domain(access, body.domain, QuarantineScope(body.scope), body.value, body.reason).id
    )


@route("POST", "quarantines/<int:id>/lift", who=(Ability.AUTHORISE,))
def lift(access: Access, id: int, body: WithReason) -> HoldOut:
    """Lift a quarantine; its cases are reviewed again"""
    require_reason(body.reason)
    return _hold_out(lift_quarantine(access, id, body.reason))


@route("POST", "quarantines/<int:id>/share", who=(Ability.AUTHORISE,))
def share(access: Access, id: int, body: Sharing) -> HoldOut:
    """Let an account or a group see what one quarantine holds"""
    quarantine = find_quarantine(access, id)
    access.require(Ability.AUTHORISE, quarantine.domain_id)
    share_quarantine(access, id, find_holder(body.to), shared=body.shared)
    return _hold_out(quarantine)


@route("GET", "locks", who=(Ability.READ,))
def list_locks(access: Access, request: HttpRequest, query: HoldQuery) -> Page[HoldOut]:
    """Subjects that nothing automatic may change"""
    locks = SubjectLock.objects.filter(access.within(Ability.READ), lifted_at__isnull=not query.lifted)
    return page_of(request, query, locks, _hold_out)


@route("POST", "locks/<int:id>/lift", who=(Ability.AUTHORISE,))
def unlock(access: Access, id: int, body: WithReason) -> HoldOut:
    """Unlock a subject"""
    require_reason(body.reason)
    return _hold_out(unlock_subject(access, id, body.reason))
