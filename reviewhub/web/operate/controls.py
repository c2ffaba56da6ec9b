"""The emergency stop, and cutting off a reviewer."""

from django import forms
from django.http import HttpResponse
from django.urls import reverse

from cases.domain_state import set_emergency_stop
from policies.access import EVERYWHERE
from policies.roles import Ability
from reviewers import health
from reviewers.registry import visible_reviewers
from reviewhub.configuration.drafting import find_domain
from reviewhub.core.errors import NotFound
from reviewhub.web.operate.forms import ReasonForm, ask_then, domains_where, named
from reviewhub.web.pages import GET_OR_POST, PageRequest, page


class DomainForm(ReasonForm):
    domain = forms.ChoiceField()


@page(who=(Ability.OPERATE,), methods=GET_OR_POST)
def emergency_stop(request: PageRequest) -> HttpResponse:
    domains = domains_where(request.access, Ability.OPERATE)
    form = DomainForm(request, initial={"domain": request.GET.get("domain")})
    form.offer("domain", [(EVERYWHERE, "Every domain that I operate"), *named(domains)])

    def stop(domain: str, reason: str) -> str:
        names = [one.id for one in domains if domain in (EVERYWHERE, one.id)]
        for name in names:
            set_emergency_stop(request.access, name, reason, stopped=True)
        return f"Effects are stopped in {', '.join(names)}."

    return ask_then(
        request,
        form,
        stop,
        back=reverse("operations"),
        title="Emergency stop",
        explanation="No effect is delivered and no grant can be used until an operator lifts the stop. Signals are "
        "still taken in, cases are still decided, and nothing is lost. A delivery already under way is not recalled.",
        button="Stop all effects",
        grave=True,
    )


@page(who=(Ability.OPERATE,), methods=GET_OR_POST)
def lift_stop(request: PageRequest, domain: str) -> HttpResponse:
    request.access.require(Ability.OPERATE, find_domain(request.access, domain).id)

    def lift(reason: str) -> str:
        set_emergency_stop(request.access, domain, reason, stopped=False)
        return f"The stop in {domain} is lifted."

    return ask_then(
        request,
        ReasonForm(request),
        lift,
        back=reverse("operations"),
        title=f"Lift the stop in {domain}",
        explanation="Every held effect goes through the gate again, and those that pass run at once.",
        button="Lift the stop",
    )


@page(who=(Ability.OPEN_BREAKER,), methods=GET_OR_POST)
def open_breaker(request: PageRequest, name: str) -> HttpResponse:
    if not visible_reviewers(request.access).filter(id=name).exists():
        raise NotFound("There is no such reviewer that you may see.")

    def cut_off(reason: str) -> str:
        health.open_breaker(request.access, name, reason)
        return f"The breaker of {name} is open."

    return ask_then(
        request,
        ReasonForm(request),
        cut_off,
        back=reverse("operations"),
        title=f"Open the breaker of {name}",
        explanation="It gets no more calls, in any domain, until an admin probes or resets it. Its seats go to other "
        "reviewers, and a case that none can take goes to a person.",
        button="Open the breaker",
        grave=True,
    )
