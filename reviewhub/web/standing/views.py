"""The Agents pages: each one's reputation and why, its tier, and its sanctions and appeals."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from cases.contributions import visible_findings
from cases.misconduct import confirm_misconduct, lift_sanction, shown_sanctions
from cases.models import Case
from cases.visibility import restrict
from policies.access import Access
from policies.roles import Ability
from reviewers.standing.models import Sanction
from reviewers.standing.reading import OVERSEERS, agents_of, find_agent, strangers_named, visible_standings
from reviewers.standing.rules.ladder import Step, next_step, term_of
from reviewers.standing.rules.reputation import ENDORSEMENT_SHARE
from reviewers.standing.rules.weighing import ENOUGH_LABELS
from reviewers.standing.sanctions import SANCTIONS, find_sanction, may_sanction, require_may_sanction, unfaded
from reviewhub.web.operate.forms import ReasonForm, ask_then, cleaned, domains_where, named
from reviewhub.web.pages import GET_OR_POST, PageRequest, page
from reviewhub.web.paging import page_of
from reviewhub.web.templatetags.times import duration
from reviewhub.web.words import options, words


class Filters(forms.Form):
    q = forms.CharField(required=False, max_length=150)
    domain = forms.ChoiceField(required=False, widget=forms.Select({"aria-label": "Domain"}))

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request.GET, auto_id="filter-%s")
        self.overseen = domains_where(request.access, *OVERSEERS)
        self.fields["domain"].choices = [("", "All domains"), *named(self.overseen)]  # type: ignore[attr-defined]

    def narrow(self, rows: "QuerySet[Any]", through: str = "") -> "QuerySet[Any]":
        asked = {"domain_id": cleaned(self)["domain"], "account__icontains": cleaned(self)["q"]}
        return rows.filter(**{through + column: value for column, value in asked.items() if value})


class MisconductForm(ReasonForm):
    misconduct = forms.ChoiceField(label="What it did", choices=options("misconduct"), widget=forms.RadioSelect)
    case = forms.CharField(
        label="The case that shows it", max_length=40, widget=forms.TextInput({"placeholder": "RC-12"})
    )
    ban = forms.BooleanField(label="Ban it instead", required=False)


def _with_acts(access: Access, sanctions: list[Sanction]) -> list[tuple[Sanction, str, bool]]:
    """Each with its state, and whether this account may lift it."""
    now = timezone.now()
    return [
        (one, state, state not in ("lifted", "faded") and may_sanction(access, one.standing.domain_id, ban=is_ban))
        for one in sanctions
        for state, is_ban in [(one.state(now), one.step == Step.BAN)]
    ]


@page(who=OVERSEERS)
def index(request: PageRequest) -> HttpResponse:
    filters = Filters(request)
    listed = page_of(request, filters.narrow(visible_standings(request.access)), ("account", "domain_id"))
    asked = cleaned(filters)
    domains = [one.id for one in filters.overseen if asked["domain"] in ("", one.id)]
    standings = listed.rows or strangers_named(asked["q"], domains)
    return render(request, "standing/index.html", {"filters": filters, "page": listed, "agents": agents_of(standings)})


@page(who=OVERSEERS)
def sanctions(request: PageRequest) -> HttpResponse:
    filters = Filters(request)
    listed = page_of(request, filters.narrow(shown_sanctions(request.access), "standing__"))
    context = {"filters": filters, "page": listed, "sanctions": _with_acts(request.access, listed.rows)}
    return render(request, "standing/sanctions.html", context)


@page(who=OVERSEERS)
def detail(request: PageRequest, domain: str, account: str) -> HttpResponse:
    access = request.access
    agent = find_agent(access, domain, account)
    findings = page_of(request, visible_findings(access, agent), ("-at", "-id"), size=20)
    cases: dict[int, Case] = restrict(access).in_bulk([finding.case_id for finding in findings.rows])
    own = shown_sanctions(access).filter(standing_id=agent.standing.pk or 0)
    imposed = page_of(request, own, size=10, parameter="sanctions_after")
    context = {
        "agent": agent,
        "standing": agent.standing,
        "page": findings,
        "findings": [(finding, cases.get(finding.case_id)) for finding in findings.rows],
        "imposed": imposed,
        "sanctions": _with_acts(access, imposed.rows),
        "shares": {"labelled": 1 - ENDORSEMENT_SHARE, "endorsed": ENDORSEMENT_SHARE},
        "enough_labels": ENOUGH_LABELS,
        "may_sanction": may_sanction(access, domain),
        "sees_reviewers": access.can(Ability.MONITOR, domain),
    }
    return render(request, "standing/agent.html", context)


@page(who=SANCTIONS, methods=GET_OR_POST)
def confirm(request: PageRequest, domain: str, account: str) -> HttpResponse:
    access = request.access
    agent = find_agent(access, domain, account)
    require_may_sanction(access, domain, ban=False)
    form = MisconductForm(request, initial={"case": request.GET.get("case")})
    form.fields["reason"].help_text = "The agent can read this, and so can whoever hears its appeal."
    form.fields["ban"].help_text = f"For {duration(agent.policy.ban_lasts)}. Only an admin can."
    if not may_sanction(access, domain, ban=True):
        del form.fields["ban"]
    step = next_step(unfaded(agent.standing, agent.now).count())
    lasts = duration(term_of(step, agent.now, agent.policy)[0] - agent.now)
    brings = {
        Step.WARNING: "a warning, which limits nothing but counts towards the next step",
        Step.RATE_LIMIT: f"a limit of {agent.policy.limited_to} acts an hour, for {lasts}",
        Step.SUSPENSION: f"a suspension from {domain}, for {lasts}",
    }[step]

    def impose(**confirmed: Any) -> str:
        sanction = confirm_misconduct(access, domain, account, **confirmed)
        return f"{words(sanction.step, 'sanction')} imposed on {account}."

    return ask_then(
        request,
        form,
        impose,
        back=reverse("agent", args=[domain, account]),
        title=f"Confirm misconduct by {account}",
        explanation=f"This brings {brings}. Being wrong, slow or erratic is left to its breaker.",
        button="Confirm misconduct",
        grave=True,
    )


@page(who=SANCTIONS, methods=GET_OR_POST)
def lift(request: PageRequest, number: str) -> HttpResponse:
    sanction = find_sanction(request.access, number)
    domain, account, step = sanction.standing.domain_id, sanction.standing.account, words(sanction.step, "sanction")
    require_may_sanction(request.access, domain, ban=sanction.step == Step.BAN)

    def lift_it(reason: str) -> str:
        lift_sanction(request.access, number, reason)
        return f"{step} lifted."

    return ask_then(
        request,
        ReasonForm(request),
        lift_it,
        back=reverse("agent", args=[domain, account]),
        title=f"Lift the {step.lower()} of {account}",
        explanation="It stops binding at once, and no longer counts towards the next step. An open appeal is closed.",
        button="Lift it",
    )
