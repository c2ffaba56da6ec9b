"""Storms, declared incidents, and the reports of recoveries."""

from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cases import domain_state
from cases.incidents import handle_storm, held_children, is_storm
from cases.visibility import restrict
from cases.vocabulary import UNDECIDED, Wake
from policies.roles import Ability
from policies.vocabulary import DomainState
from reviewhub.casefile import CaseFile
from reviewhub.configuration.drafting import find_domain
from reviewhub.core.errors import NotFound
from reviewhub.logs import visible_changes
from reviewhub.metrics.attention import OPEN_STORM
from reviewhub.web.operate.controls import DomainForm
from reviewhub.web.operate.forms import Filters, ReasonForm, ask_then, domains_where, named, submitted
from reviewhub.web.pages import GET_OR_POST, PageRequest, page
from reviewhub.web.paging import PAGE_SIZE, page_of

REPORT = "incident.report"
HISTORY = (
    *("incident.declared", "incident.ended", REPORT),
    *("domain.stopped", "domain.resumed", "autonomy.degraded", "autonomy.restored"),
)
HANDLED = {
    "sample": "A sample is on its way to review.",
    "release": "Its cases are being released.",
    "dismiss": "Its cases are being dismissed.",
}


class StormForm(ReasonForm):
    action = forms.ChoiceField(
        label="What should happen to the held cases?",
        widget=forms.RadioSelect,
        choices=[
            ("sample", "Release a random sample for review"),
            ("release", "Release them all for review"),
            ("dismiss", "Dismiss them all, with no verdict"),
        ],
    )
    size = forms.IntegerField(label="Size of a sample", initial=10, min_value=1, max_value=1000)

    def __init__(self, request: PageRequest) -> None:
        super().__init__(request)
        self.fields["reason"].required, self.fields["reason"].help_text = False, "Needed to release or dismiss all."


@page(who=(Ability.MONITOR,))
def incidents(request: PageRequest) -> HttpResponse:
    filters, access = Filters(request), request.access
    stormy = [domain.id for domain in filters.domains if domain.storms]
    storms = filters.scope.cases().filter(OPEN_STORM, domain_id__in=stormy, status__in=UNDECIDED)
    history = visible_changes(access).filter(kind__in=HISTORY, subject__in=[domain.id for domain in filters.domains])
    context = {
        "filters": filters,
        "storms": [(storm, (held_children(storm) & restrict(access)).count()) for storm in storms[:PAGE_SIZE]],
        "declared": [
            (domain, access.can(Ability.OPERATE, domain.id))
            for domain in filters.domains
            if domain.declared_state in (DomainState.INCIDENT, DomainState.RECOVERY)
        ],
        "page": page_of(request, history),
        "may_declare": access.can_anywhere(Ability.OPERATE),
    }
    return render(request, "operate/incidents.html", context)


@page(who=(Ability.READ,), methods=GET_OR_POST)
def storm(request: PageRequest, label: str) -> HttpResponse:
    access = request.access
    file = CaseFile.open(access, label)
    if not is_storm(incident := file.in_full_or_refuse()):
        raise NotFound(f"{incident.label} is not a storm's incident.")

    def handle(action: Any, size: int, reason: str) -> str:
        handle_storm(access, label, action, reason, size)
        return HANDLED[action]

    form = StormForm(request)
    if submitted(request, form, handle):
        return redirect("storm", incident.label)
    children = restrict(access).filter(incident=incident)
    groups = children.values_list("wake_on").annotate(Count("id"))
    held = sum(count for wake_on, count in groups if wake_on == Wake.INCIDENT)
    shows_held = held and "others" not in request.GET
    listed = children.filter(wake_on=Wake.INCIDENT) if shows_held else children.exclude(wake_on=Wake.INCIDENT)
    context = {
        "storm": incident,
        "held": held,
        "others": sum(count for _, count in groups) - held,
        "shows_held": shows_held,
        "page": page_of(request, listed, size=20),
        "acts": file.human_decisions,
        "form": form,
        "may_monitor": access.can_anywhere(Ability.MONITOR),
        "may_handle": access.can(Ability.TRIAGE, incident.domain_id),
    }
    return render(request, "operate/storm.html", context)


@page(who=(Ability.OPERATE,), methods=GET_OR_POST)
def declare_incident(request: PageRequest) -> HttpResponse:
    form = DomainForm(request, initial={"domain": request.GET.get("domain")})
    form.offer("domain", [("", "Choose a domain"), *named(domains_where(request.access, Ability.OPERATE))])

    def declare(domain: str, reason: str) -> str:
        domain_state.begin_incident(request.access, domain, reason)
        return f"An incident is declared in {domain}."

    return ask_then(
        request,
        form,
        declare,
        back=reverse("incidents"),
        title="Declare an incident",
        explanation="Until it is ended, effects that a rule or the panel decided are held, and so are the actions "
        "that the domain's policy lists for incidents. Other effects that people approve still run.",
        button="Declare the incident",
        grave=True,
    )


@page(who=(Ability.OPERATE,), methods=GET_OR_POST)
def end_incident(request: PageRequest, domain: str) -> HttpResponse:
    request.access.require(Ability.OPERATE, find_domain(request.access, domain).id)

    def end(reason: str) -> str:
        domain_state.end_incident(request.access, domain, reason)
        return f"The incident in {domain} has ended, and recovery has begun."

    return ask_then(
        request,
        ReasonForm(request),
        end,
        back=reverse("incidents"),
        title=f"End the incident in {domain}",
        explanation="Held effects go through the gate again, and deferred cases wake. Once the backlog is caught up, "
        "the domain is normal and a recovery report is written.",
        button="End the incident",
    )


@page(who=(Ability.MONITOR,))
def recovery_report(request: PageRequest, number: int) -> HttpResponse:
    changes = visible_changes(request.access)
    if not (report := changes.filter(kind=REPORT, id=number).first()):
        raise NotFound("There is no such report that you may see.")
    began_at = datetime.fromisoformat(report.detail["began_at"])
    steps = changes.filter(kind__in=HISTORY, subject=report.subject, at__gte=began_at, id__lt=report.id).order_by("id")
    context = {"report": report, "began_at": began_at, "lasted": report.at - began_at, "steps": steps}
    return render(request, "operate/report.html", context)
