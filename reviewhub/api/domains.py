"""Domains: their state, and trying and changing their policy."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest
from django.utils import timezone
from pydantic import BaseModel, Field

from cases import domain_state
from policies.access import Access
from policies.domains import policy_at
from policies.fixtures import FixtureResult, run_fixtures, simulate
from policies.models import Domain, PolicyDraft, PolicyRevision
from policies.roles import Ability
from policies.signal import Sent, SignalBody
from policies.vocabulary import Autonomy, DomainState, Mode, Priority, RuleAction
from reviewhub.api.cases import WithReason
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import route
from reviewhub.configuration import drafting
from reviewhub.configuration.applying import Applied, apply_as
from reviewhub.configuration.backtest import Backtest, backtest
from reviewhub.configuration.reading import Source
from reviewhub.core.shapes import Name, Text

DOMAIN = "domains/<str:id>"
Yaml = Annotated[Text, Field(description="YAML, or JSON as text.")]


class DomainOut(BaseModel):
    id: str
    policy_revision: str
    mode: Mode
    autonomy: Autonomy = Field(description="The level in force, after any auto-degrade.")
    state: DomainState
    state_reason: str
    stop_reason: str = Field(description="Not empty while an emergency stop holds.")
    degrade_reason: str


class PolicyRevisionOut(BaseModel):
    id: str
    number: int
    digest: str
    author: str
    approver: str
    note: str
    created_at: datetime
    pack: dict[str, Any]


class StopRequest(WithReason):
    stopped: bool = True


class IncidentRequest(WithReason):
    declared: bool = True


class Simulation(Sent):
    signal: SignalBody
    policy: Yaml | None = Field(None, description="A draft of the domain's pack. Left out, the one in force.")


class SimulationOut(BaseModel):
    action: RuleAction
    priority: Priority
    case_type: str
    verdict: str | None
    terms: dict[str, Any]
    effects: list[dict[str, Any]]
    errors: list[str]


class Trial(Sent):
    policy: Yaml
    days: float = Field(30, gt=0, le=3650)


class TrialOut(BaseModel):
    fixtures: list[FixtureResult]
    backtest: Backtest


class DraftRequest(Sent):
    policy: Yaml
    note: Name = ""


class DraftOut(BaseModel):
    id: int
    domain: str
    based_on: str
    author: str
    note: str
    policy: str
    activated_as: str | None


class TakingOver(Sent):
    take_over: bool = Field(False, description="Needed where a file defines it; `apply` then no longer overwrites it.")


class DraftAnswer(TakingOver):
    activate: bool


class RollBack(TakingOver):
    number: int = Field(ge=1, le=1_000_000)


class ConfigurationRequest(TakingOver):
    configuration: Yaml
    note: Name = ""


class AppliedOut(BaseModel):
    changed: list[str]
    warnings: list[str]


def _domain_out(domain: Domain) -> DomainOut:
    policy = policy_at(domain.revision_id)
    level = min(policy.autonomy, Autonomy.ACT_AFTER_APPROVAL) if domain.degrade_reason else policy.autonomy
    plain = {name: getattr(domain, name) for name in ("id", "state", "state_reason", "stop_reason", "degrade_reason")}
    return DomainOut(policy_revision=policy.id, mode=policy.mode, autonomy=level, **plain)


def _revision_out(revision: PolicyRevision) -> PolicyRevisionOut:
    plain = {name: getattr(revision, name) for name in PolicyRevisionOut.model_fields if name != "pack"}
    return PolicyRevisionOut(pack=revision.document.get("pack", {}), **plain)


def _draft_out(draft: PolicyDraft) -> DraftOut:
    links = {"domain": draft.domain_id, "based_on": draft.based_on_id, "author": draft.author.username}
    return DraftOut(id=draft.id, note=draft.note, policy=draft.text, activated_as=draft.activated_as_id, **links)


def _applied_out(applied: Applied) -> AppliedOut:
    return AppliedOut(changed=applied.changed, warnings=[str(warning) for warning in applied.warnings])


@route("GET", "domains", who=(Ability.READ,))
def list_domains(access: Access, request: HttpRequest, query: PageQuery) -> Page[DomainOut]:
    """The domains whose cases the caller may read"""
    return page_of(request, query, drafting.visible_domains(access), _domain_out, order="pk")


@route("GET", DOMAIN, who=(Ability.READ,))
def get_domain(access: Access, id: str) -> DomainOut:
    """A domain's mode and state"""
    return _domain_out(drafting.find_domain(access, id))


@route("POST", f"{DOMAIN}/stop", who=(Ability.OPERATE,))
def set_stop(access: Access, id: str, body: StopRequest) -> DomainOut:
    """Impose or lift the emergency stop"""
    return _domain_out(domain_state.set_emergency_stop(access, id, body.reason, stopped=body.stopped))


@route("POST", f"{DOMAIN}/incident", who=(Ability.OPERATE,))
def set_incident(access: Access, id: str, body: IncidentRequest) -> DomainOut:
    """Declare an incident, or end it and begin recovery"""
    change = domain_state.begin_incident if body.declared else domain_state.end_incident
    return _domain_out(change(access, id, body.reason))


@route("POST", f"{DOMAIN}/restore-autonomy", who=(Ability.ADMINISTER,))
def restore_autonomy(access: Access, id: str, body: WithReason) -> DomainOut:
    """Let a degraded domain act alone again"""
    return _domain_out(domain_state.restore_autonomy(access, id, body.reason))


@route("GET", f"{DOMAIN}/revisions", who=(Ability.READ,))
def list_policy_revisions(access: Access, id: str, request: HttpRequest, query: PageQuery) -> Page[PolicyRevisionOut]:
    """A domain's policy revisions, newest first"""
    return page_of(request, query, drafting.find_domain(access, id).revisions.all(), _revision_out, order="-number")


@route("POST", f"{DOMAIN}/simulate", who=(Ability.READ,))
def simulate_signal(access: Access, id: str, body: Simulation) -> SimulationOut:
    """What policy would make of a signal; nothing is stored"""
    policy = drafting.draft_policy(access, id, body.policy, with_fixtures=False)
    ruling = simulate(policy, body.signal.model_copy(update={"domain": id}), timezone.now())
    plain = {name: getattr(ruling, name) for name in SimulationOut.model_fields}
    return SimulationOut(**plain | {"terms": ruling.terms.document()})


@route("POST", f"{DOMAIN}/backtest", who=(Ability.READ,))
def try_policy(access: Access, id: str, body: Trial) -> TrialOut:
    """Run a draft's fixtures, and list what it would have changed"""
    draft = drafting.draft_policy(access, id, body.policy, with_fixtures=False)
    result = backtest(access, drafting.draft_policy(access, id, None), draft, body.days)
    return TrialOut(fixtures=run_fixtures(draft, timezone.now()), backtest=result)


@route("POST", f"{DOMAIN}/drafts", who=(Ability.PROPOSE,), status=201)
def propose_policy(access: Access, id: str, body: DraftRequest) -> DraftOut:
    """Propose a change for an admin to activate"""
    return _draft_out(drafting.propose_policy(access, id, body.policy, body.note))


@route("POST", f"{DOMAIN}/roll-back", who=(Ability.ADMINISTER,))
def roll_back(access: Access, id: str, body: RollBack) -> AppliedOut:
    """Put an earlier revision's pack in force again"""
    return _applied_out(drafting.roll_back(access, id, body.number, take_over=body.take_over))


@route("GET", "drafts", who=(Ability.READ,))
def list_drafts(access: Access, request: HttpRequest, query: PageQuery) -> Page[DraftOut]:
    """Proposed changes that await an admin"""
    return page_of(request, query, drafting.open_drafts(access), _draft_out)


@route("POST", "drafts/<int:id>/close", who=(Ability.PROPOSE,))
def close_draft(access: Access, id: int, body: DraftAnswer) -> DraftOut:
    """Activate a draft as an admin, or discard it as an admin or its author"""
    return _draft_out(drafting.close_draft(access, id, activate=body.activate, take_over=body.take_over))


@route("POST", "configuration", who=(Ability.ADMINISTER,))
def apply_configuration(access: Access, body: ConfigurationRequest) -> AppliedOut:
    """Load configuration as `reviewhub apply` does, but for command reviewers"""
    source = Source.read("configuration", body.configuration)
    return _applied_out(apply_as(access, [source], take_over=body.take_over, note=body.note))
