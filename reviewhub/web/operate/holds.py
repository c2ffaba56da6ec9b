"""Quarantines and locks."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from guardian.shortcuts import get_groups_with_perms, get_users_with_perms

from cases import quarantine as quarantines
from cases.locks import unlock_subject
from cases.models import SubjectLock
from cases.visibility import restrict, visible_quarantines
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import QuarantineScope
from reviewhub.core.errors import NotFound
from reviewhub.people import find_holder
from reviewhub.web.operate.controls import DomainForm
from reviewhub.web.operate.forms import ReasonForm, ask_then, domains_where, named, submitted
from reviewhub.web.pages import GET_OR_POST, PageRequest, page
from reviewhub.web.paging import count_of, page_of

IMPOSERS = (Ability.TRIAGE, Ability.ADMINISTER)


class QuarantineForm(DomainForm):
    scope = forms.ChoiceField(
        label="What should be held?",
        widget=forms.RadioSelect,
        choices=[
            (QuarantineScope.SOURCE.value, "Everything from one source"),
            (QuarantineScope.SUBJECT.value, "Everything about one subject"),
            (QuarantineScope.REVIEWER.value, "Open cases that one AI reviewer has answered"),
            (QuarantineScope.DOMAIN.value, "The whole domain"),
        ],
    )
    value = forms.CharField(
        label="Its name", required=False, max_length=500, help_text="Exactly as cases show it. Not needed for a domain."
    )


class SharingForm(forms.Form):
    to = forms.CharField(label="Account or group", max_length=150)
    withdraw = forms.BooleanField(required=False, widget=forms.HiddenInput)


def _abilities(access: Access) -> dict[str, bool]:
    return {
        "may_impose": any(access.can_anywhere(ability) for ability in IMPOSERS),
        "sees_held": access.can_anywhere(Ability.READ_HELD),
    }


@page(who=(Ability.READ,))
def list_quarantines(request: PageRequest) -> HttpResponse:
    lifted = "lifted" in request.GET
    listed = page_of(request, visible_quarantines(request.access).filter(lifted_at__isnull=not lifted))
    return render(request, "operate/quarantines.html", {"page": listed, "lifted": lifted} | _abilities(request.access))


@page(who=IMPOSERS, methods=GET_OR_POST)
def impose_quarantine(request: PageRequest) -> HttpResponse:
    form = QuarantineForm(request)
    form.offer("domain", [("", "Choose a domain"), *named(domains_where(request.access, *IMPOSERS))])

    def impose(domain: str, scope: str, value: str, reason: str) -> str:
        held = quarantines.quarantine_in_domain(request.access, domain, QuarantineScope(scope), value, reason)
        return f"The {held} is quarantined in {domain}."

    return ask_then(
        request,
        form,
        impose,
        back=reverse("quarantines"),
        title="Impose a quarantine",
        explanation="It covers what is open now and what comes later. Held cases reach no model and no effect, and "
        "only authorities and auditors see them. Only an authority can lift it.",
        button="Quarantine",
        grave=True,
    )


@page(who=(Ability.READ,), methods=GET_OR_POST)
def one_quarantine(request: PageRequest, number: int) -> HttpResponse:
    access = request.access
    quarantine = quarantines.find_quarantine(access, number)

    def share(to: str, withdraw: bool) -> str:
        # First, so that nobody else can use this form to learn which accounts exist.
        access.require(Ability.AUTHORISE, quarantine.domain_id)
        quarantines.share_quarantine(access, number, find_holder(to), shared=not withdraw)
        return f"It is {'no longer' if withdraw else 'now'} shared with {to}."

    form = SharingForm(request.POST if request.method == "POST" else None)
    if submitted(request, form, share):
        return redirect("quarantine", number)
    held = restrict(access).filter(quarantine=quarantine)
    groups: Any = get_groups_with_perms(quarantine)
    context = {
        "quarantine": quarantine,
        "page": page_of(request, held),
        "count": count_of(held),
        "form": form,
        "holders": [*get_users_with_perms(quarantine, with_group_users=False), *groups],
        "may_lift": access.can(Ability.AUTHORISE, quarantine.domain_id),
    }
    return render(request, "operate/quarantine.html", context)


@page(who=(Ability.AUTHORISE,), methods=GET_OR_POST)
def lift_quarantine(request: PageRequest, number: int) -> HttpResponse:
    quarantine = quarantines.find_quarantine(request.access, number)

    def lift(reason: str) -> str:
        quarantines.lift_quarantine(request.access, number, reason)
        return "The quarantine is lifted."

    return ask_then(
        request,
        ReasonForm(request),
        lift,
        back=reverse("quarantine", args=[number]),
        title=f"Lift the quarantine of {quarantine}",
        explanation="Its cases become visible and are reviewed again, unless another quarantine covers them.",
        button="Lift the quarantine",
    )


@page(who=(Ability.READ,))
def list_locks(request: PageRequest) -> HttpResponse:
    access, lifted = request.access, "lifted" in request.GET
    listed = page_of(request, SubjectLock.objects.filter(access.within(Ability.READ), lifted_at__isnull=not lifted))
    locks = [(lock, access.can(Ability.AUTHORISE, lock.domain_id)) for lock in listed.rows]
    return render(
        request, "operate/locks.html", {"page": listed, "locks": locks, "lifted": lifted} | _abilities(access)
    )


@page(who=(Ability.AUTHORISE,), methods=GET_OR_POST)
def lift_lock(request: PageRequest, number: int) -> HttpResponse:
    if not (lock := SubjectLock.objects.filter(request.access.within(Ability.READ), id=number).first()):
        raise NotFound("There is no such lock that you may see.")

    def lift(reason: str) -> str:
        unlock_subject(request.access, number, reason)
        return "The subject is unlocked."

    return ask_then(
        request,
        ReasonForm(request),
        lift,
        back=reverse("locks"),
        title=f"Unlock {lock}",
        explanation="Rules and the panel may change it again, and effects that the lock held go through the gate.",
        button="Unlock",
    )
