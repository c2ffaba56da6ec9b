"""Earned autonomy: a domain's limit on automatic errors, and the certificates that meet it."""

from datetime import datetime
from typing import Literal

from django.utils import timezone
from pydantic import BaseModel, Field

from cases.autonomy.changes import switch
from cases.autonomy.progress import Gathering, Point, Progress, Standing
from cases.models import Stratum
from policies.access import Access
from policies.roles import Ability
from policies.signal import Sent
from policies.vocabulary import Mode
from reviewhub.api.domains import DOMAIN, TakingOver
from reviewhub.api.routing import route
from reviewhub.configuration.drafting import find_domain
from reviewhub.configuration.error_limit import state_limit


class CertificateOut(BaseModel):
    id: int
    review: str
    stratum: Stratum
    state: Literal["testing", "ready", "idle", "live", "paused", "ended"]
    max_error: float
    roster: list[list[str]]
    trained_on: int
    looks: list[int] = Field(description="How many audits each planned test takes.")
    tested_on: int
    audits_answered: int
    audits_needed: int = Field(description="More answers before the next test.")
    audits_overdue: int
    certified: Point | None
    curve: list[Point]
    frozen_at: datetime
    passed_at: datetime | None
    expires_at: datetime | None
    renews_at: datetime | None = Field(description="Its next test for renewal, if one is left.")
    turned_on_by: str
    ended_at: datetime | None
    end: str


class AutonomyOut(BaseModel):
    mode: Mode
    max_error: float | None
    draws_audits: bool
    gathering: list[Gathering]
    certificates: list[CertificateOut] = Field(description="The open ones, then the latest that ended.")


class LimitRequest(TakingOver):
    max_error: float | None = Field(ge=0.001, le=0.5, description="A share, such as 0.05. Null ends every certificate.")
    mode: Mode | None = None
    audit_rate: float | None = Field(None, ge=0, le=1)


class SwitchRequest(Sent):
    on: bool


def _certificate_out(standing: Standing) -> CertificateOut:
    audits = {f"audits_{name}": getattr(standing, name) for name in ("answered", "needed", "overdue")}
    derived = {"state": standing.state, "certified": standing.certified, "curve": standing.points, **audits}
    plain = {name: getattr(standing.certificate, name) for name in CertificateOut.model_fields.keys() - derived}
    return CertificateOut(**plain, **derived)


@route("GET", f"{DOMAIN}/autonomy", who=(Ability.MONITOR,))
def get_autonomy(access: Access, id: str) -> AutonomyOut:
    """A domain's limit, its certificates, and the audits still needed"""
    domain = find_domain(access, id)
    access.require(Ability.MONITOR, id)
    progress = Progress(domain)
    plain = {name: getattr(progress, name) for name in ("max_error", "draws_audits", "gathering")}
    certificates = [_certificate_out(standing) for standing in (*progress.open, *progress.ended)]
    return AutonomyOut(mode=progress.policy.mode, certificates=certificates, **plain)


@route("POST", f"{DOMAIN}/autonomy", who=(Ability.ADMINISTER,))
def set_error_limit(access: Access, id: str, body: LimitRequest) -> AutonomyOut:
    """State how often automatic decisions may be wrong"""
    state_limit(access, id, body.max_error, mode=body.mode, audit_rate=body.audit_rate, take_over=body.take_over)
    reply: AutonomyOut = get_autonomy(access, id)
    return reply


@route("POST", "certificates/<int:id>/switch", who=(Ability.ADMINISTER,))
def switch_certificate(access: Access, id: int, body: SwitchRequest) -> CertificateOut:
    """Turn a certificate that has passed on or off"""
    certificate = switch(access, id, on=body.on)
    return _certificate_out(Standing(certificate, certificate.domain, timezone.now()))
