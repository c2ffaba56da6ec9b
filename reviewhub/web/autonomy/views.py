"""The Autonomy page: what the panel may decide alone in each domain, on what evidence, and the switch."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from cases.autonomy.changes import switch
from cases.autonomy.progress import Progress
from policies.models import Domain
from policies.roles import Ability
from policies.vocabulary import Mode
from reviewhub.configuration.drafting import find_domain
from reviewhub.configuration.error_limit import state_limit
from reviewhub.web.autonomy.chart import Chart
from reviewhub.web.govern.submitting import data_for, done, number_in, press
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.words import options

WATCHERS = (Ability.MONITOR,)


class PercentField(forms.FloatField):
    def clean(self, value: Any) -> float | None:
        percent: float | None = super().clean(value)
        return None if percent is None else round(percent / 100, 8)


class LimitForm(forms.Form):
    max_error = PercentField(
        label="Limit on wrong decisions, in %",
        min_value=0.1,
        max_value=50,
        required=False,
        help_text="Of those made alone. Changing it ends this domain's certificates, and people take back their work.",
    )
    audit_rate = PercentField(
        label="Cases audited, in %",
        min_value=0,
        max_value=100,
        help_text="In shadow, all are. In any other mode, 0 ends every certificate.",
    )
    mode = forms.TypedChoiceField(label="Mode", choices=options("mode"), coerce=Mode)
    take_over = forms.BooleanField(label="A file defines this domain: take it over", required=False)


def _in_percent(share: float | None) -> str:
    return "" if share is None else f"{share * 100:.8g}"


@page(who=WATCHERS)
def index(request: PageRequest) -> HttpResponse:
    domains = Domain.objects.filter(request.access.within(Ability.MONITOR, "id"))
    return render(request, "autonomy/index.html", {"rows": [Progress(domain) for domain in domains]})


@page(who=WATCHERS, methods=GET_OR_POST)
def detail(request: PageRequest, name: str) -> HttpResponse:
    access = request.access
    domain = find_domain(access, name)
    access.require(Ability.MONITOR, name)
    buttons = {
        "on": (lambda: switch(access, number_in(request.POST, "certificate"), on=True), "Turned on."),
        "off": (lambda: switch(access, number_in(request.POST, "certificate"), on=False), "Turned off."),
    }
    if pressed := press(request, buttons):
        return pressed
    progress = Progress(domain)
    pack, limit = progress.policy.pack, _in_percent(progress.max_error)
    initial = {"max_error": limit, "audit_rate": _in_percent(pack.audit_rate), "mode": pack.mode.value}
    form = LimitForm(data_for(request, "limit"), initial=initial)
    if form.is_valid():
        with errors_into(form):
            state_limit(access, name, **form.cleaned_data)
            return done(request, "Saved.")
    context = {
        "progress": progress,
        "limit": limit,
        "cards": [
            (one, _in_percent(one.certificate.max_error), Chart(one.points, one.certificate.max_error))
            for one in progress.open
        ],
        "form": form,
        "by_file": domain.keeper == Domain.Keeper.FILE,
        "may_change": access.can(Ability.ADMINISTER, name),
    }
    return render(request, "autonomy/domain.html", context, status=400 if form.errors else 200)
