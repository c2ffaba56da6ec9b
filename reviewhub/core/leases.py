"""Rows that a worker claims, holds under a lease while it calls out, and writes only while they are still its own."""

import secrets
import time
from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from reviewhub.core.rows import Row

M = TypeVar("M", bound=models.Model)


class Leased(Row):
    """`due_at` is when to start, or while `lease` is set, when the lease runs out. It is empty once nothing is due."""

    queue = models.CharField(max_length=80, help_text="Whom it calls. Each queue has its own slots in a worker.")
    rank = models.BigIntegerField()
    due_at = models.DateTimeField(null=True)
    lease = models.CharField(max_length=16, default="")

    class Meta:
        abstract = True

    def take(self, now: datetime) -> None:
        self.lease, self.due_at = secrets.token_hex(8), lease_end(now)

    def let_go(self, due_at: datetime | None = None) -> None:
        self.lease, self.due_at = "", due_at


def lease_end(now: datetime) -> datetime:
    return now + timedelta(seconds=settings.LEASE_SECONDS)


def renew(model: type[Leased], held: Collection[tuple[int, str]]) -> None:
    """`held` has the case and the lease of each row."""
    case_ids, leases = zip(*held, strict=True)
    model._default_manager.filter(Q(case_id__in=set(case_ids)), lease__in=leases).update(
        due_at=lease_end(timezone.now())
    )


class HoldUps:
    """What kept this worker from the database may have kept others from renewing, so their leases get more time."""

    def __init__(self) -> None:
        self._began = self._ended = float("-inf")
        self._last_contact: float | None = None

    def note_step(self, began: float) -> None:
        if (now := time.monotonic()) - began > settings.LEASE_SECONDS / 2:
            self._began, self._ended = began, now

    def note_contact(self) -> None:
        """For a caller that reaches the database every second."""
        if self._last_contact is not None:
            self.note_step(self._last_contact)
        self._last_contact = time.monotonic()

    @property
    def grace(self) -> float:
        """For how many seconds a lease must have been over before it is taken."""
        now = time.monotonic()
        if self._last_contact is not None and now - self._last_contact > settings.LEASE_SECONDS / 2:
            return now - self._last_contact
        return now - self._began if now < self._ended + settings.LEASE_SECONDS else 0.0


outages = HoldUps()


def claimable(due: "models.QuerySet[M]", grace: float) -> "models.QuerySet[M]":
    return due.filter(Q(lease="") | Q(due_at__lte=timezone.now() - timedelta(seconds=grace))) if grace else due


class Turns:
    """Draws in queue order, but under a backlog lets the domains take turns, so that none starves another."""

    def __init__(self) -> None:
        self._served: set[str] = set()
        self._next_look = 0.0

    def count_turn(self, domain: str) -> None:
        self._served.add(domain)

    def draw(self, due: "models.QuerySet[M]", limit: int, *columns: str) -> list[tuple[Any, ...]]:
        """Lock up to `limit` rows that nobody holds, with the rows that `columns` join. Returns (domain, *columns)."""

        def take(rows: "models.QuerySet[M]") -> list[tuple[Any, ...]]:
            ordered = rows.select_for_update(skip_locked=True, no_key=True).order_by("rank")
            return list(ordered.values_list("domain_id", *columns)[:limit])

        drawn = self._others_turn(due, take) or take(due)
        if len(drawn) == limit:
            self._served.update(row[0] for row in drawn)
        return drawn

    def _others_turn(
        self, due: "models.QuerySet[M]", take: Callable[["models.QuerySet[M]"], list[tuple[Any, ...]]]
    ) -> list[tuple[Any, ...]]:
        started = time.monotonic()
        if not self._served or started < self._next_look:
            return []
        # A P0 has a negative rank, and waits for nobody's turn.
        if drawn := take(due.filter(Q(rank__lt=0) | ~Q(domain_id__in=self._served))):
            self._served.update(row[0] for row in drawn)
            return drawn
        # Finding nobody else reads the whole backlog, so that may take only a small share of the time.
        self._served.clear()
        self._next_look = started + 20 * (time.monotonic() - started)
        return []
