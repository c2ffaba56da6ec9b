"""Sorts news into mailboxes, and sends each mailbox's as one message when its turn comes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import Any

from django.db.models import QuerySet

from cases.models import Case, TrailStep
from cases.models.trail import events_in
from effects.webhooks import Sent, wait_after
from reviewhub.core import rows
from reviewhub.core.flights import Flight
from reviewhub.core.models import Change
from reviewhub.metrics.following import Place, end_of
from reviewhub.outreach.lane import READ_AT_ONCE, OutletLane
from reviewhub.outreach.models import Mailbox, Outlet
from reviewhub.outreach.notifications import pacing
from reviewhub.outreach.notifications.audience import Person, concerned, load_people
from reviewhub.outreach.notifications.messages import MOST_KEPT, compose, in_order
from reviewhub.outreach.notifications.notices import Notice, may_be_news, notices_of_change, notices_of_event
from reviewhub.outreach.notifications.sending import SECONDS_ALLOWED, SLOTS, send_message
from reviewhub.outreach.shapes import Channel, Section

NOT_AGAIN_WITHIN = timedelta(minutes=15)
LONGEST_WAIT = 900


class Round:
    """One look at a channel, which reads each case and the people once."""

    def __init__(self, outlet: Outlet, now: datetime) -> None:
        self.outlet, self.channel, self.now = outlet, Channel.model_validate(outlet.document), now
        self.cases: dict[int, Case] = {}
        self._readers: dict[str, set[int | None]] = {}

    @cached_property
    def people(self) -> dict[int, Person]:
        return {person.access.user.pk: person for person in load_people()}

    def load_cases(self, case_ids: Iterable[int]) -> None:
        self.cases |= {case.id: case for case in rows.fetch(Case, "id", set(case_ids) - {0, *self.cases})}

    def readers_of(self, notice: Notice) -> set[int | None]:
        """The people who should hear of it as things stand now, or None for the team."""
        if notice.key not in self._readers:
            case, readers = self.cases.get(notice.case_id), set[int | None]()
            if notice.suits(self.channel, case) and self.channel.to == "team":
                readers = {None}
            elif notice.suits(self.channel, case):
                readers = {one.access.user.pk for one in concerned(notice, case, list(self.people.values()))}
            self._readers[notice.key] = readers
        return self._readers[notice.key]

    def sort(self, notices: Sequence[Notice]) -> None:
        sorted_out = defaultdict(list)
        for notice in notices:
            for reader in self.readers_of(notice):
                sorted_out[reader].append(notice)
        boxes = {box.person_id: box for box in self.outlet.mailboxes.all()} if sorted_out else {}
        for reader, news in sorted_out.items():
            box = boxes.get(reader) or Mailbox(outlet_id=self.outlet.id, queue=self.outlet.id, rank=0, person_id=reader)
            self._put(box, news)
            box.save()

    def _put(self, box: Mailbox, news: Sequence[Notice]) -> None:
        since = (self.now - NOT_AGAIN_WITHIN).timestamp()
        told = {key: at for key, at in box.told.items() if at > since}
        news = [notice for notice in news if notice.key not in told]
        told |= {notice.key: self.now.timestamp() for notice in news}
        box.told = dict(list(told.items())[-MOST_KEPT:])
        box.waiting = _kept([*map(Notice.load, box.waiting), *news])
        if not box.lease and not box.attempts:
            schedule(box, self.channel, self.now)

    def take(self, box: Mailbox) -> list[Flight]:
        """What has been settled, quarantined or handed to another while it waited is left out."""
        notices = [*map(Notice.load, box.sending + box.waiting)]
        self.load_cases(notice.case_id for notice in notices)
        current = [notice for notice in notices if box.person_id in self.readers_of(notice)]
        box.sending, box.waiting = _kept(current), []
        untold = {notice.key for notice in notices} - {notice.key for notice in current}
        box.told = {key: at for key, at in box.told.items() if key not in untold}
        if not current:
            box.attempts, box.fault = 0, ""
            box.let_go()
            return []
        box.take(self.now)
        box.due_at = self.now + timedelta(seconds=SECONDS_ALLOWED + 5)  # It outlasts the call, so it is not renewed.
        address = self.people[box.person_id].address if box.person_id else ""
        message = compose(current, overflowed=len(notices) >= MOST_KEPT)
        return [Flight(box.lease, box.queue, 0, partial(send_message, self.channel, address, message), SECONDS_ALLOWED)]


def _kept(notices: Sequence[Notice]) -> list[dict[str, object]]:
    """Past the limit the newest of the gravest stay, as they are the likeliest to hold still when their turn comes."""
    ordered = in_order(notices)
    if len(ordered) > MOST_KEPT:
        staying = {notice.key for notice in in_order(ordered[::-1])[:MOST_KEPT]}
        ordered = [notice for notice in ordered if notice.key in staying]
    return [dict(vars(notice)) for notice in ordered]


def schedule(box: Mailbox, channel: Channel, now: datetime) -> None:
    if not box.waiting:
        box.let_go()
    elif channel.every:
        box.let_go(box.due_at or pacing.next_digest(channel.every, channel.at, channel.zone, now))
    else:
        box.let_go(pacing.next_turn(box.calm_at, box.sent_at, now, urgent=any(one["urgent"] for one in box.waiting)))


class NotificationLane(OutletLane[Mailbox]):
    section = Section.NOTIFICATIONS

    def rows(self) -> QuerySet[Mailbox]:
        return Mailbox.objects.all()

    def has_news(self, outlet: Outlet) -> bool:
        places = ((outlet.events_read, TrailStep), (outlet.changes_read, Change))
        return any(Place.load(**read).is_behind(end_of(log)) for read, log in places)

    def serve(self, outlet: Outlet, now: datetime) -> list[Flight]:
        look = Round(outlet, now)
        in_events, in_changes = Place.load(**outlet.events_read), Place.load(**outlet.changes_read)
        steps = [
            row for row, kinds in self._read_on(outlet, in_events, TrailStep, "kinds") if any(map(may_be_news, kinds))
        ]
        events = events_in(TrailStep.objects.filter(id__in=steps).order_by("id"))
        changed = [row for row, kind in self._read_on(outlet, in_changes, Change, "kind") if may_be_news(kind)]
        changes = Change.objects.filter(id__in=changed).order_by("id")
        outlet.events_read, outlet.changes_read = in_events.document(), in_changes.document()
        look.load_cases(event.case_id for event in events)
        news = [notice for event in events for notice in notices_of_event(event, look.cases[event.case_id])]
        look.sort(news + [notice for change in changes for notice in notices_of_change(change)])
        boxes = self.draw(outlet, SLOTS, now)
        flights = [flight for box in boxes for flight in look.take(box)]
        rows.update(boxes)
        return flights

    def _read_on(
        self, outlet: Outlet, place: Place, log: type[TrailStep | Change], column: str
    ) -> list[tuple[Any, ...]]:
        read = place.read_on(log, READ_AT_ONCE, column)
        if len(read) >= READ_AT_ONCE:
            self.crowded.add(outlet.id)
        return read

    def settle(self, outlet: Outlet, results: Sequence[tuple[Mailbox, Sent]], now: datetime) -> None:
        channel = Channel.model_validate(outlet.document)
        for box, _ in results:
            if box.fault:
                box.let_go(now + timedelta(seconds=min(10 * wait_after(box.attempts, None), LONGEST_WAIT)))
            else:
                box.sending, box.sent_at, box.calm_at = [], now, pacing.after_sending(box.calm_at, now)
                box.let_go()
                schedule(box, channel, now)
        rows.update([box for box, _ in results])
