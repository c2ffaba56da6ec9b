"""Which workers are running, and how long each kind of work has been due."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from cases.models import Call
from cases.vocabulary import Status
from effects.models import Effect
from reviewhub.core.models import Heartbeat
from reviewhub.metrics.counting import uncounted_since
from reviewhub.metrics.reading import Scope
from reviewhub.tasks.lanes import HEARTBEAT_SECONDS

SILENT_AFTER = timedelta(seconds=4 * HEARTBEAT_SECONDS)
LATE_AFTER = timedelta(minutes=1)
FIGURES = "These figures"


@dataclass(frozen=True)
class Workers:
    now: datetime
    beats: list[Heartbeat]
    oldest: dict[str, datetime | None]  # For each kind of work, since when the oldest piece has been due.

    @property
    def running(self) -> list[Heartbeat]:
        return [beat for beat in self.beats if self.now - beat.at < SILENT_AFTER]

    @property
    def late(self) -> dict[str, timedelta]:
        return {name: self.now - due for name, due in self.oldest.items() if due and self.now - due > LATE_AFTER}

    @property
    def figures_are_late(self) -> bool:
        return FIGURES in self.late


def _earliest(rows: QuerySet[Any], column: str, now: datetime) -> datetime | None:
    found: datetime | None = (
        rows.filter(**{f"{column}__lte": now}).order_by(column).values_list(column, flat=True).first()
    )
    return found


def workers_for(scope: Scope, now: datetime) -> Workers:
    cases = scope.cases()
    next_in_line = cases.filter(status=Status.OPEN).order_by("rank").values_list("updated_at", flat=True)
    oldest = {
        "Deadlines and wake-ups": _earliest(cases, "timer_at", now),
        "Seating panels": next_in_line.first(),
        "Calls to reviewers": _earliest(Call.objects.filter(scope.readable("case__")), "due_at", now),
        "The effect gate": _earliest(cases, "outbox_at", now),
        "Deliveries": _earliest(Effect.objects.filter(scope.readable("case__")), "due_at", now),
        FIGURES: uncounted_since(),
    }
    return Workers(now, list(Heartbeat.objects.order_by("-at")[:100]), oldest)
