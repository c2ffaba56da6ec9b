"""Redeeming grants, and the effects that operators look after."""

from datetime import datetime
from typing import Literal

from django.http import HttpRequest
from pydantic import BaseModel, Field

from cases.vocabulary import Disposition, label_of
from effects.grants import Redemption, Report, redeem, report_result
from effects.models import Effect
from effects.operating import reconcile_effect, retry_effect, visible_effects
from policies.access import Access
from policies.roles import Ability
from reviewhub.api.case_shapes import CaseOut, EffectStatus
from reviewhub.api.cases import CASE, WithReason, shown
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import route
from reviewhub.core.shapes import Name


class Redeemed(Redemption):
    case_id: str
    key: str
    decision_version: int
    disposition: Disposition
    decision_owner: str


class EffectSummary(BaseModel):
    key: str
    case_id: str
    decision_version: int
    position: int
    action: str
    target: str
    via: str
    status: EffectStatus
    reason: str
    is_held: bool
    attempts: int
    updated_at: datetime
    needs_operator_since: datetime | None


class EffectQuery(PageQuery):
    domain: Name | None = None
    status: EffectStatus | None = None
    target: Name | None = None
    needs_operator: bool = Field(False, description="Only those to retry or reconcile.")


class Finding(WithReason):
    result: Literal["committed", "failed"]


def _summary(effect: Effect) -> EffectSummary:
    fields = {name: getattr(effect, name) for name in EffectSummary.model_fields}
    return EffectSummary(**fields | {"case_id": label_of(effect.case_id)})


@route("POST", f"{CASE}/redeem", who=(Ability.SUBMIT,))
def redeem_grant(access: Access, id: str, body: Redemption) -> Redeemed:
    """Take a released grant, once

    Act only on a 200. It comes again for the same `attempt`, which covers a lost reply.
    """
    case, effect = redeem(access, id, body)
    facts = {"key": effect.key, "decision_version": effect.decision_version, "disposition": case.disposition}
    return Redeemed.model_validate(body.model_dump() | facts | {"case_id": case.label, "decision_owner": "submitter"})


@route("POST", f"{CASE}/result", who=(Ability.SUBMIT,))
def post_result(access: Access, id: str, body: Report) -> CaseOut:
    """Report how a redeemed grant turned out"""
    return shown(access, report_result(access, id, body))


@route("GET", "effects", who=(Ability.READ,))
def list_effects(access: Access, request: HttpRequest, query: EffectQuery) -> Page[EffectSummary]:
    """Approved effects"""
    effects = visible_effects(access).filter(
        **query.model_dump(exclude_none=True, include={"domain", "status", "target"})
    )
    if query.needs_operator:
        effects = effects.filter(needs_operator_since__isnull=False)
    return page_of(request, query, effects, _summary)


@route("POST", "effects/<str:key>/retry", who=(Ability.OPERATE,))
def retry(access: Access, key: str, body: WithReason) -> EffectSummary:
    """Deliver a failed or unknown effect again, under the same key"""
    return _summary(retry_effect(access, key, body.reason))


@route("POST", "effects/<str:key>/reconcile", who=(Ability.OPERATE,))
def reconcile(access: Access, key: str, body: Finding) -> EffectSummary:
    """Record whether a failed or unknown effect really ran"""
    return _summary(reconcile_effect(access, key, body.result, body.reason))
