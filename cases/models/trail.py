"""A case's events. Those that one actor causes in one transaction share a row, and one link of the chain."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import models

from cases.models.case import UNDER_LOCK, Case
from reviewhub.core.fields import DigestField, DocumentField
from reviewhub.core.rows import Row

# Part of the stored format: an event's id is its step's times this, plus its place there.
EVENTS_A_STEP = 16


@dataclass(frozen=True, slots=True)
class Event:
    id: int
    case_id: int
    number: int
    kind: str
    actor: str
    at: datetime
    data: dict[str, Any]
    link: str


class TrailStep(Row):
    """It holds facts and seals, never content."""

    case = models.ForeignKey(Case, related_name="steps", **UNDER_LOCK)
    number = models.IntegerField(help_text="That of its first event.")
    actor = models.TextField()
    at = models.DateTimeField()
    kinds = DocumentField(default=list, help_text="Of its events, in order.")
    data = DocumentField(default=list, help_text="The facts of each event.")
    seals = DigestField(default="", help_text="Of the rows that must never change after it, end to end.")
    link = DigestField(help_text="The start of the chain's head after it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_step_per_number")]

    @property
    def events(self) -> list[Event]:
        first = self.id * EVENTS_A_STEP
        return [
            Event(first + place, self.case_id, self.number + place, kind, self.actor, self.at, data, self.link)
            for place, (kind, data) in enumerate(zip(self.kinds, self.data, strict=True))
        ]


def holding(*kinds: str) -> models.Q:
    """Steps with an event of any of these kinds."""
    return models.Q(*(("kinds__contains", f'"{kind}"') for kind in kinds), _connector=models.Q.OR)


def events_in(steps: Iterable[TrailStep]) -> list[Event]:
    return [event for step in steps for event in step.events]


def events_by_id(event_ids: Collection[int]) -> dict[int, Event]:
    steps = TrailStep.objects.filter(id__in={event_id // EVENTS_A_STEP for event_id in event_ids})
    return {event.id: event for event in events_in(steps)}


def latest_events(case: Case, before: int | None, at_once: int) -> Iterator[Event]:
    """Newest first, read as they are needed."""
    end = min(before or case.trail_length + 1, case.trail_length + 1)
    while end > 1:
        start = end - at_once - EVENTS_A_STEP
        steps = TrailStep.objects.filter(case=case, number__gte=start, number__lt=end).order_by("number")
        events = [event for event in events_in(steps) if event.number < end]
        yield from reversed(events)
        end = events[0].number if events else start
