"""Storing outlets, seeing how they fare, and what admins and operators do with them."""

import secrets
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from django.conf import settings
from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from cases.models import TrailStep
from cases.models.trail import EVENTS_A_STEP
from effects.webhooks import Result, Sent, send_webhook, sent_by
from policies.access import Access
from policies.roles import Ability
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, Invalid, NotFound
from reviewhub.core.flights import Flight, fly_now
from reviewhub.core.models import Change
from reviewhub.metrics.following import Place, end_of
from reviewhub.outreach.models import Outlet
from reviewhub.outreach.notifications.audience import address_of, preference_of
from reviewhub.outreach.notifications.lane import schedule
from reviewhub.outreach.notifications.messages import USUAL_ADDRESS, Message, link_to
from reviewhub.outreach.notifications.sending import SECONDS_ALLOWED, Unusable, send_message, service_for
from reviewhub.outreach.shapes import Channel, Section, Subscription
from reviewhub.outreach.subscriptions.lane import reader_of
from reviewhub.outreach.subscriptions.payloads import envelope

NOUNS = {Section.NOTIFICATIONS: "channel", Section.SUBSCRIPTIONS: "subscription"}


def store_outlet(spec: Channel | Subscription, actor: str) -> str | None:
    """Says what changed. The caller holds the configuration lock."""
    outlet = Outlet.objects.select_for_update().filter(id=spec.id).first()
    if outlet and outlet.document == spec.document():
        return None
    # A subscription that was paused goes on where it stopped. A channel would only bring old news.
    starts_now = outlet is None or (isinstance(spec, Channel) and not outlet.enabled)
    outlet = outlet or Outlet(id=spec.id, section=spec.section)
    if starts_now:
        outlet.events_read, outlet.changes_read = (Place(end_of(log)).document() for log in (TrailStep, Change))
        outlet.mailboxes.all().delete()
    outlet.document, outlet.enabled = spec.document(), spec.enabled
    _make_due(outlet)
    log_change(actor, f"{NOUNS[spec.section]}.changed", spec.id, document=outlet.document)
    return f"{NOUNS[spec.section]} {spec.id}"


def _make_due(outlet: Outlet) -> None:
    now, spec = timezone.now(), outlet.spec
    outlet.deliveries.filter(lease="", due_at__gt=now).update(due_at=now)
    for box in outlet.mailboxes.filter(lease="", due_at__isnull=False):
        box.let_go(now if box.attempts else None)
        if isinstance(spec, Channel) and not box.attempts:
            schedule(box, spec, now)
        box.save()
    outlet.recover()
    outlet.save()


def doubts_about(spec: Channel | Subscription) -> Iterator[tuple[str, str]]:
    """The key and the cause of what may be set up elsewhere or later, but stops it working if it is not."""
    if isinstance(spec, Subscription):
        if isinstance(cause := reader_of(spec), str):
            yield "account", f"{cause} Events wait until that is put right."
        return
    try:
        service_for(spec)
    except Unusable as error:
        yield "url_env", f"As seen from here, {error}. Workers need it."
    if not settings.BASE_URL:
        yield "id", f"REVIEWHUB_BASE_URL is not set, so links lead to {USUAL_ADDRESS}."


def _oversees(access: Access, outlet: Outlet) -> bool:
    domains = outlet.document.get("domains")
    return any(access.can(Ability.MONITOR, one) for one in domains) if domains else access.can_anywhere(Ability.MONITOR)


def visible_outlets(access: Access, **where: object) -> list[Outlet]:
    """Those that serve a domain whose operations the account may see."""
    if not access.can_anywhere(Ability.MONITOR):
        access.require(Ability.MONITOR)
    return [outlet for outlet in Outlet.objects.filter(**where) if _oversees(access, outlet)]


def find_outlet(access: Access, name: str, **where: object) -> Outlet:
    for outlet in visible_outlets(access, id=name, **where):
        return outlet
    raise NotFound(f"There is no channel or subscription {name[:64]!r} that you may see.")


def _lock(access: Access, name: str) -> Outlet:
    Outlet.objects.select_for_update().filter(id=name).first()
    return find_outlet(access, name)


def behind_since(outlet: Outlet) -> datetime | None:
    """When the oldest event happened that a subscriber could have had by now."""
    waiting = outlet.deliveries.filter(is_held=False).aggregate(first=Min("rank"))["first"]
    unsent = TrailStep.objects.filter(id__gte=waiting // EVENTS_A_STEP if waiting else outlet.events_read["after"] + 1)
    return unsent.order_by("id").values_list("at", flat=True).first()


@transaction.atomic
def retry_outlet(access: Access, name: str) -> Outlet:
    if not access.can_anywhere(Ability.OPERATE) and not access.can_anywhere(Ability.ADMINISTER):
        access.require(Ability.OPERATE)
    outlet = _lock(access, name)
    _make_due(outlet)
    return outlet


@transaction.atomic
def skip_failed_events(access: Access, name: str) -> int:
    """The only way that an event is not delivered, for one that its receiver will never take."""
    access.require(Ability.ADMINISTER)
    outlet = _lock(access, name)
    failed = outlet.deliveries.exclude(fault="")
    if events := list(failed.values_list("event_id", flat=True)):
        failed.delete()
        log_change(access.name, "subscription.events_skipped", name, events=events)
    _make_due(outlet)
    return len(events)


@transaction.atomic
def remove_outlet(access: Access, name: str) -> None:
    access.require(Ability.ADMINISTER)
    outlet = _lock(access, name)
    if outlet.keeper == Outlet.Keeper.FILE:
        raise Conflict(f"{name} is defined by a file. Take it over to remove it.", code="defined_by_file")
    log_change(access.name, f"{NOUNS[Section(outlet.section)]}.removed", name)
    outlet.delete()


def _test_flight(access: Access, spec: Channel | Subscription) -> Flight:
    if isinstance(spec, Subscription):
        key = f"test_{secrets.token_hex(16)}"
        body = envelope("subscription.test", timezone.now(), {"key": key, "subscription": spec.id})
        return Flight("", spec.id, 0, partial(send_webhook, spec, key, body), spec.timeout)
    address = address_of(access.user, preference_of(access.user)) if spec.to == "people" else ""
    if spec.to == "people" and not address:
        raise Invalid("The test goes to you, so first give your address under Your notifications.", code="no_address")
    message = Message("ReviewHub: a test", f"The channel {spec.id} works.\n{link_to('home')}")
    return Flight("", spec.id, 0, partial(send_message, spec, address, message), SECONDS_ALLOWED)


def send_test(access: Access, name: str) -> Sent:
    """From this process, at once. If it arrives, whatever had failed is tried again."""
    access.require(Ability.ADMINISTER)
    spec = find_outlet(access, name).spec
    fly_now([flight := _test_flight(access, spec)])
    sent = sent_by(flight)
    log_change(access.name, f"{NOUNS[spec.section]}.tested", name, result=sent.result)
    if sent.result == Result.DELIVERED:
        Outlet.objects.filter(id=name).update(sent_at=timezone.now())
        retry_outlet(access, name)
    return sent
