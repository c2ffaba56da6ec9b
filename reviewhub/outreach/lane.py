"""What the two lanes share: each outlet follows the logs by itself, in slots of its own, so none holds up another."""

from abc import abstractmethod
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import ClassVar, Generic, TypeVar

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from effects.webhooks import Result, Sent, sent_by
from reviewhub.core.flights import Flight
from reviewhub.core.lanes import CallingLane
from reviewhub.core.leases import claimable, outages
from reviewhub.core.races import retried, together_or_singly
from reviewhub.outreach.models import Outgoing, Outlet
from reviewhub.outreach.shapes import Section

R = TypeVar("R", bound=Outgoing)
READ_AT_ONCE = 1000


class OutletLane(CallingLane, Generic[R]):
    section: ClassVar[Section]
    _moved = False

    @abstractmethod
    def rows(self) -> QuerySet[R]: ...

    @abstractmethod
    def has_news(self, outlet: Outlet) -> bool:
        """Whether its logs hold something that it could read now."""

    @abstractmethod
    def serve(self, outlet: Outlet, now: datetime) -> list[Flight]:
        """Read on, and take what is due. If more may be left, add the outlet to `crowded`."""

    @abstractmethod
    def settle(self, outlet: Outlet, results: Sequence[tuple[R, Sent]], now: datetime) -> None: ...

    def _outlets(self) -> QuerySet[Outlet]:
        return Outlet.objects.filter(section=self.section, enabled=True).exclude(resting_until__gt=timezone.now())

    def _due_names(self) -> list[str]:
        due = Exists(self.rows().filter(outlet=OuterRef("id"), due_at__lte=timezone.now()))
        return [one.id for one in self._outlets().annotate(due=due) if one.due or self.has_news(one)]

    def is_due(self) -> bool:
        return bool(self._due_names())

    def work(self) -> bool:
        self.crowded, self._moved = set(), False
        for name in self._due_names():
            if together_or_singly(self._serve, [name]):
                self._set_aside(name)
        return self._moved

    @transaction.atomic
    def _set_aside(self, name: str) -> None:
        now = timezone.now()
        for outlet in Outlet.objects.filter(id=name).select_for_update():
            outlet.fail("A fault in ReviewHub stopped this. The log has the cause.", now)
            outlet.resting_until = now + timedelta(minutes=1)
            outlet.save()

    @retried
    @transaction.atomic
    def _serve(self, names: Sequence[str]) -> None:
        for outlet in self._outlets().filter(id__in=names).select_for_update(skip_locked=True):
            before = outlet.events_read["after"], outlet.changes_read["after"]
            flights = self.serve(outlet, timezone.now())
            outlet.save()
            transaction.on_commit(partial(self.airspace.launch, flights))
            self._moved |= before != (outlet.events_read["after"], outlet.changes_read["after"])

    def draw(self, outlet: Outlet, slots: int, now: datetime) -> list[R]:
        free = max(slots - self.airspace.in_queue[outlet.id], 0)
        due = claimable(self.rows().filter(outlet=outlet, due_at__lte=now), max(outages.grace, self._hold_ups.grace))
        drawn = list(due.order_by("due_at", "rank")[:free])
        self._moved |= bool(drawn)
        if len(drawn) == free:
            self.crowded.add(outlet.id)
        return drawn

    @retried
    @transaction.atomic
    def store(self, flights: Sequence[Flight]) -> None:
        now = timezone.now()
        for outlet in Outlet.objects.filter(id__in={flight.queue for flight in flights}).select_for_update():
            answers = {flight.lease: sent_by(flight) for flight in flights if flight.queue == outlet.id}
            # If another worker has taken a lease, it sends again.
            results = [(row, answers[row.lease]) for row in self.leased(outlet, flights).filter(lease__in=answers)]
            for row, sent in results:
                if sent.result == Result.DELIVERED:
                    row.attempts, row.fault = 0, ""
                    outlet.sent, outlet.sent_at = outlet.sent + 1, now
                else:
                    row.attempts, row.fault = row.attempts + 1, sent.detail
                    outlet.fail(sent.detail, now)
            self.settle(outlet, results, now)
            if any(not row.fault for row, _ in results):
                outlet.recover()
            outlet.save()

    def leased(self, outlet: Outlet, flights: Sequence[Flight]) -> QuerySet[R]:
        """The rows among which those of the flights are."""
        return self.rows().filter(outlet=outlet)
