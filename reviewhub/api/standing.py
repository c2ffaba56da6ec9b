"""Outside agents: their reputations and tiers, their sanctions, and their appeals."""

from datetime import datetime
from typing import Annotated, Literal

from django.http import HttpRequest
from django.utils import timezone
from pydantic import BaseModel, Field

from cases import misconduct
from cases.contributions import visible_findings
from cases.vocabulary import label_of
from policies.access import Access
from policies.roles import Ability
from reviewers.breaker import Health
from reviewers.standing.admitting import enrol
from reviewers.standing.models import Finding, Sanction
from reviewers.standing.reading import OVERSEERS, Agent, agents_of, find_agent, visible_standings
from reviewers.standing.rules.ladder import Misconduct, Step
from reviewers.standing.rules.reputation import Act, Tier
from reviewers.standing.sanctions import SANCTIONS
from reviewhub.api.paging import Page, PageQuery, page_of
from reviewhub.api.routing import route
from reviewhub.core.shapes import Name, Shape, Text

AGENTS = (Ability.SIT, Ability.SUBMIT)
SEES = (*OVERSEERS, *AGENTS)
AGENT = "standing/<str:domain>/<str:account>"


class AgentQuery(PageQuery):
    domain: Name | None = None
    account: Name | None = None


class Reasoned(Shape):
    reason: Annotated[Text, Field(max_length=misconduct.LONGEST_REASON)]


class Confirmation(Reasoned):
    misconduct: Misconduct
    case: Name = Field(description="The case in which it shows.")
    ban: bool = Field(False, description="For an admin. Otherwise the sanction is the next step.")


class Enrolment(Shape):
    enrolled: bool = True


class StandingOut(BaseModel):
    domain: str
    account: str
    tier: Tier
    reputation: float
    labelled: float = Field(description="The part that comes from what people made of its work.")
    endorsed: float = Field(description="The part that comes from who endorsed its records.")
    judged: int
    weight: float
    weight_from: Literal["reputation", "calibration", "sanction"]
    reviewer: str | None
    health: Health | None
    restriction: Step | None
    restricted_until: datetime | None


class FindingOut(BaseModel):
    case_id: str
    act: Act
    right: bool
    dissented: bool
    at: datetime


class SanctionOut(BaseModel):
    id: int
    domain: str
    account: str
    step: Step
    state: Literal["in_force", "on_record", "faded", "lifted"]
    misconduct: Misconduct
    case_id: str
    reason: str = Field(description="Empty while its case is quarantined.")
    imposed_by: str
    imposed_at: datetime
    ends_at: datetime
    fades_at: datetime
    lifted_at: datetime | None
    appeal: Literal["open", "upheld", "refused", "closed"] | None
    appeal_case_id: str | None


def _standing_out(agent: Agent) -> StandingOut:
    step, until = agent.restriction or (None, None)
    return StandingOut(
        domain=agent.standing.domain_id,
        account=agent.standing.account,
        tier=agent.tier,
        **{part: round(getattr(agent.reputation, part), 4) for part in ("labelled", "endorsed", "judged")},
        reputation=round(agent.reputation.value, 4),
        weight=agent.weight,
        weight_from=agent.weight_from,
        reviewer=agent.reviewer and agent.reviewer.spec.id,
        health=agent.reviewer and agent.reviewer.health,
        restriction=step,
        restricted_until=until,
    )


def _finding_out(finding: Finding) -> FindingOut:
    return FindingOut.model_validate(vars(finding) | {"case_id": label_of(finding.case_id)})


def _sanction_out(sanction: Sanction) -> SanctionOut:
    named = {
        "domain": sanction.standing.domain_id,
        "account": sanction.standing.account,
        "state": sanction.state(timezone.now()),
        "case_id": label_of(sanction.case_id),
        "appeal": sanction.appeal or None,
        "reason": vars(sanction)["shown_reason"],
        "appeal_case_id": sanction.appeal_case_id and label_of(sanction.appeal_case_id),
    }
    return SanctionOut.model_validate(vars(sanction) | named)


def _reply(access: Access, sanction: Sanction) -> SanctionOut:
    return _sanction_out(misconduct.shown_sanctions(access).get(pk=sanction.pk))


def _filters(query: AgentQuery, through: str = "") -> dict[str, str]:
    asked = {"domain_id": query.domain, "account": query.account}
    return {through + column: value for column, value in asked.items() if value}


@route("GET", "standing", who=SEES)
def list_standing(access: Access, request: HttpRequest, query: AgentQuery) -> Page[StandingOut]:
    """The agents of the domains that this account oversees; or for an agent, itself"""
    page = page_of(request, query, visible_standings(access).filter(**_filters(query)), lambda row: row)  # type: ignore[type-var]
    return Page(results=[_standing_out(agent) for agent in agents_of(page.results)], next=page.next)


@route("GET", AGENT, who=SEES)
def get_standing(access: Access, domain: str, account: str) -> StandingOut:
    """One agent's reputation, tier, weight and restriction"""
    return _standing_out(find_agent(access, domain, account))


@route("GET", f"{AGENT}/findings", who=SEES)
def list_findings(
    access: Access, request: HttpRequest, query: PageQuery, domain: str, account: str
) -> Page[FindingOut]:
    """What people made of an agent's records, disputes and votes"""
    return page_of(request, query, visible_findings(access, find_agent(access, domain, account)), _finding_out)


@route("POST", f"{AGENT}/enrolment", who=(Ability.SIT,))
def set_enrolment(access: Access, domain: str, account: str, body: Enrolment) -> StandingOut:
    """As an agent that may review, offer to take seats in open review, or stop"""
    return _standing_out(enrol(access, domain, account, enrolled=body.enrolled))


@route("POST", f"{AGENT}/sanctions", who=SANCTIONS, status=201)
def confirm_misconduct(access: Access, domain: str, account: str, body: Confirmation) -> SanctionOut:
    """Confirm misconduct, which brings the next sanction"""
    return _reply(access, misconduct.confirm_misconduct(access, domain, account, **body.model_dump()))


@route("GET", "sanctions", who=SEES)
def list_sanctions(access: Access, request: HttpRequest, query: AgentQuery) -> Page[SanctionOut]:
    """Sanctions in the domains that this account oversees; or for an agent, its own"""
    return page_of(
        request, query, misconduct.shown_sanctions(access).filter(**_filters(query, "standing__")), _sanction_out
    )


@route("POST", "sanctions/<str:id>/appeal", who=AGENTS, status=201)
def appeal_sanction(access: Access, id: str, body: Reasoned) -> SanctionOut:
    """Appeal a sanction on this account, once, to an authority that did not impose it"""
    return _reply(access, misconduct.appeal_sanction(access, id, body.reason))


@route("POST", "sanctions/<str:id>/lift", who=SANCTIONS)
def lift_sanction(access: Access, id: str, body: Reasoned) -> SanctionOut:
    """Lift a sanction, so that it neither binds nor counts"""
    return _reply(access, misconduct.lift_sanction(access, id, body.reason))
