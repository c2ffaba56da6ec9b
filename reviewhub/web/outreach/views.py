"""Channels and subscriptions: how each fares, and an admin's changes to them."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cases.models.trail import events_by_id
from cases.visibility import readable
from effects.webhooks import Result
from policies.access import Access
from policies.roles import Ability
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid
from reviewhub.outreach import outlets
from reviewhub.outreach.models import Outlet
from reviewhub.outreach.notifications.audience import load_people
from reviewhub.outreach.shapes import Channel, Section
from reviewhub.outreach.subscriptions.payloads import must_wait
from reviewhub.web.govern.configuring import save_outlet, take_over
from reviewhub.web.govern.submitting import done
from reviewhub.web.outreach.forms import FORMS, TOPICS
from reviewhub.web.pages import GET_OR_POST, POST, PageRequest, errors_into, page

ADMINS = (Ability.ADMINISTER,)
WATCHERS = (Ability.MONITOR,)
SHOWN = 25


@page(who=WATCHERS)
def index(request: PageRequest) -> HttpResponse:
    seen = outlets.visible_outlets(request.access)
    context = {section.value: [outlet for outlet in seen if outlet.section == section] for section in Section}
    return render(request, "outreach/index.html", {**context, "may_edit": request.access.can(Ability.ADMINISTER)})


def _of_channel(access: Access, outlet: Outlet, channel: Channel) -> dict[str, Any]:
    context: dict[str, Any] = {"topics": [said[0] for topic, said in TOPICS.items() if topic in channel.about]}
    # Who is told of what crosses domains.
    if access.can(Ability.MONITOR):
        boxes = outlet.mailboxes.filter(due_at__isnull=False).select_related("person")
        context |= {"sees_all": True, "mailboxes": list(boxes.order_by("-attempts", "due_at")[:SHOWN])}
    if channel.to == "people" and access.can(Ability.ADMINISTER):
        lacking = [one.access for one in load_people() if not one.address and one.access.can_anywhere(Ability.TRIAGE)]
        context["unreachable"] = sorted(one.name for one in lacking)
    return context


def _of_subscription(access: Access, outlet: Outlet) -> dict[str, Any]:
    waiting = outlet.deliveries.filter(readable(access, "case__"))
    first = list(waiting.filter(is_held=False).select_related("case").order_by("rank")[:SHOWN])
    events = events_by_id([delivery.event_id for delivery in first])
    return {
        "deliveries": [
            (one, events[one.event_id]) for one in first if not must_wait(access, one.case, events[one.event_id])
        ],
        "held": waiting.filter(is_held=True).exists(),
        "behind_since": outlets.behind_since(outlet),
        "may_skip": access.can(Ability.ADMINISTER) and any(delivery.attempts > 1 for delivery in first),
    }


@page(who=WATCHERS)
def detail(request: PageRequest, name: str) -> HttpResponse:
    access = request.access
    outlet = outlets.find_outlet(access, name)
    spec, may_edit = outlet.spec, access.can(Ability.ADMINISTER)
    context = {
        "outlet": outlet,
        "spec": spec,
        "may_edit": may_edit,
        "may_retry": access.can_anywhere(Ability.OPERATE) or access.can_anywhere(Ability.ADMINISTER),
        "doubts": [cause for _, cause in outlets.doubts_about(spec) if cause != outlet.fault] if may_edit else [],
    }
    if isinstance(spec, Channel):
        return render(request, "outreach/channel.html", context | _of_channel(access, outlet, spec))
    return render(request, "outreach/subscription.html", context | _of_subscription(access, outlet))


def _save(request: PageRequest, section: str, outlet: Outlet | None = None) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    stored = outlet.document if outlet else {}
    form = FORMS[section](request.POST or None, stored, digest(stored) if outlet else "")
    if form.is_valid():
        with errors_into(form):
            document = form.document()
            changed = save_outlet(request.access, section, document, form.cleaned_data["based_on"]).changed
            return done(request, "Saved." if changed else "Nothing changed.", "outlet", document["id"])
    context = {"form": form, "outlet": outlet, "noun": outlets.NOUNS[Section(section)]}
    return render(request, "outreach/form.html", context, status=400 if form.errors else 200)


@page(who=ADMINS, methods=GET_OR_POST)
def add_channel(request: PageRequest) -> HttpResponse:
    return _save(request, Section.NOTIFICATIONS)


@page(who=ADMINS, methods=GET_OR_POST)
def add_subscription(request: PageRequest) -> HttpResponse:
    return _save(request, Section.SUBSCRIPTIONS)


@page(who=ADMINS, methods=GET_OR_POST)
def edit(request: PageRequest, name: str) -> HttpResponse:
    outlet = outlets.find_outlet(request.access, name)
    if outlet.keeper == Outlet.Keeper.FILE and not request.POST:
        return redirect("outlet", name)
    return _save(request, outlet.section, outlet)


@page(who=ADMINS, methods=POST)
def take(request: PageRequest, name: str) -> HttpResponse:
    take_over(request.access, outlets.find_outlet(request.access, name))
    return done(request, f"{name} is now edited here.", "outlet", name)


@page(who=ADMINS, methods=POST)
def test(request: PageRequest, name: str) -> HttpResponse:
    try:
        sent = outlets.send_test(request.access, name)
    except Invalid as refusal:
        messages.error(request, refusal.detail)
        return redirect("own_notifications")
    if sent.result == Result.DELIVERED:
        return done(request, "The test was sent, and accepted.", "outlet", name)
    messages.error(request, f"The test failed. {sent.detail}")
    return redirect("outlet", name)


@page(who=(Ability.OPERATE, *ADMINS), methods=POST)
def retry(request: PageRequest, name: str) -> HttpResponse:
    outlets.retry_outlet(request.access, name)
    return done(request, "What failed is being tried again.", "outlet", name)


def _confirm(request: PageRequest, name: str, act: str) -> HttpResponse:
    request.access.require(Ability.ADMINISTER)
    return render(request, "outreach/confirm.html", {"outlet": outlets.find_outlet(request.access, name), "act": act})


@page(who=ADMINS, methods=GET_OR_POST)
def skip(request: PageRequest, name: str) -> HttpResponse:
    if request.method != "POST":
        return _confirm(request, name, "skip")
    return done(request, f"Events skipped: {outlets.skip_failed_events(request.access, name):,}.", "outlet", name)


@page(who=ADMINS, methods=GET_OR_POST)
def remove(request: PageRequest, name: str) -> HttpResponse:
    if request.method != "POST":
        return _confirm(request, name, "remove")
    outlets.remove_outlet(request.access, name)
    return done(request, f"{name} was removed.", "notifications")
