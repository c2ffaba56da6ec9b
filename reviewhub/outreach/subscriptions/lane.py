"""Delivers events. A subscriber that falls behind keeps its place in the log, and only a window of it is copied."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from django.db.models import QuerySet

from cases.models import Case, TrailStep
from cases.models.trail import EVENTS_A_STEP, events_by_id
from cases.visibility import View, view_of
from effects.webhooks import Sent, send_webhook, wait_after
from policies.access import EVERYWHERE, Access
from policies.roles import Ability
from reviewhub.core import rows
from reviewhub.core.flights import Flight
from reviewhub.core.models import User
from reviewhub.metrics.following import Place, end_of
from reviewhub.outreach.lane import READ_AT_ONCE, OutletLane
from reviewhub.outreach.models import Delivery, Outlet
from reviewhub.outreach.shapes import Section, Subscription
from reviewhub.outreach.subscriptions.payloads import is_anothers, key_of, may_concern, must_wait, payload_of

WINDOW = 1000
LONGEST_REST = 60
# A held event is woken by its case's next one. This finds those that a change of roles has freed.
LOOK_AGAIN = timedelta(hours=1)


def reader_of(subscription: Subscription) -> Access | str:
    """Its account, or why that cannot read what it asks for."""
    if (account := User.objects.filter(username=subscription.account).first()) is None:
        return f"There is no account named {subscription.account}."
    access = Access.of(account)
    places = access.places(Ability.READ) | access.places(Ability.WORK)
    if not places:
        return f"The account {account.username} may not read cases."
    for domain in subscription.domains or ():
        if places.isdisjoint((domain, EVERYWHERE)):
            return f"The account {account.username} may not read cases in {domain}."
    return access


def _has_room(outlet: Outlet) -> bool:
    return outlet.deliveries.filter(is_held=False).count() < WINDOW


class SubscriptionLane(OutletLane[Delivery]):
    section = Section.SUBSCRIPTIONS
    model = Delivery

    def rows(self) -> QuerySet[Delivery]:
        return Delivery.objects.all()

    def leased(self, outlet: Outlet, flights: Sequence[Flight]) -> QuerySet[Delivery]:
        return outlet.deliveries.filter(case_id__in={flight.case_id for flight in flights})

    def has_news(self, outlet: Outlet) -> bool:
        return Place.load(**outlet.events_read).is_behind(end_of(TrailStep)) and _has_room(outlet)

    def serve(self, outlet: Outlet, now: datetime) -> list[Flight]:
        subscription = Subscription.model_validate(outlet.document)
        if isinstance(access := reader_of(subscription), str):
            outlet.fail(f"{access} Events wait until that is put right.", now)
            outlet.resting_until = now + timedelta(seconds=10)
            return []
        if not outlet.failures:
            outlet.recover()  # Its account may just have been put right.
        if self.has_news(outlet):
            self._read_on(outlet, subscription, access, now)
        # A receiver that is down gets one request at a time.
        drawn = self.draw(outlet, 1 if outlet.failures else subscription.concurrency, now)
        cases = {case.id: case for case in rows.fetch(Case, "id", {delivery.case_id for delivery in drawn})}
        events = events_by_id([delivery.event_id for delivery in drawn])
        flights = []
        for delivery in list(drawn):
            case, event = cases[delivery.case_id], events[delivery.event_id]
            delivery.is_held = must_wait(access, case, event)
            if is_anothers(access, case, event):
                drawn.remove(delivery)
                delivery.delete()
            elif delivery.is_held:
                delivery.fault = ""
                delivery.let_go(None if view_of(access, case) == View.FULL else now + LOOK_AGAIN)
            else:
                delivery.take(now)
                send = partial(send_webhook, subscription, key_of(event), payload_of(case, event))
                flights.append(Flight(delivery.lease, outlet.id, case.id, send, subscription.timeout))
        rows.update(drawn)
        return flights

    def _read_on(self, outlet: Outlet, subscription: Subscription, access: Access, now: datetime) -> None:
        place = Place.load(**outlet.events_read)
        steps = place.read_on(TrailStep, READ_AT_ONCE, "case_id", "kinds")
        outlet.events_read = place.document()
        if len(steps) >= READ_AT_ONCE:
            self.crowded.add(outlet.id)
        case_ids = {case_id for _, case_id, _ in steps}
        outlet.deliveries.filter(case_id__in=case_ids, is_held=True).update(due_at=now, is_held=False)
        domains = Case.objects.filter(id__in=case_ids, replica_of=None).values_list("id", "domain_id")
        covered = {case_id: domain for case_id, domain in domains if subscription.covers(domain)}
        rows.insert(
            [
                Delivery(outlet_id=outlet.id, queue=outlet.id, due_at=now, case_id=case, event_id=event, rank=event)
                for step, case, kinds in steps
                for event, kind in enumerate(kinds, step * EVENTS_A_STEP)
                if case in covered and subscription.wants(kind) and may_concern(access, covered[case], kind)
            ]
        )

    def settle(self, outlet: Outlet, results: Sequence[tuple[Delivery, Sent]], now: datetime) -> None:
        Delivery.objects.filter(id__in=[delivery.id for delivery, _ in results if not delivery.fault]).delete()
        failed = [(delivery, sent) for delivery, sent in results if delivery.fault]
        for delivery, sent in failed:
            delivery.let_go(now + timedelta(seconds=wait_after(delivery.attempts, sent.retry_after)))
        rows.update([delivery for delivery, _ in failed])
        # An event that fails again says nothing new of the receiver, so it slows no other.
        if signs := [sent.retry_after or 0 for delivery, sent in failed if delivery.attempts == 1 or sent.retry_after]:
            outlet.failures += 1
            rest = max(min(wait_after(outlet.failures, None), LONGEST_REST), wait_after(1, max(signs)))
            outlet.resting_until = now + timedelta(seconds=rest)
