"""A reviewer's health, from its recent calls and from people's corrections."""

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import accumulate
from typing import Self

WINDOW = 20
LABELS_KEPT = 40
TRIP = 10  # Nothing changes on fewer faults than this in all.
CALM = 5


class Health(StrEnum):
    HEALTHY = "healthy"
    DEGRADED = "degraded"
    OPEN = "open"
    PROBE = "probe"
    RECOVERED = "recovered"

    @property
    def cut_off(self) -> bool:
        return self in (Health.OPEN, Health.PROBE)


class Mark(StrEnum):
    GOOD = "."
    FAILED = "f"
    TIMED_OUT = "t"
    BAD_CITATION = "c"
    CORRECTED = "x"


WORDS = {
    Mark.FAILED: "failed calls",
    Mark.TIMED_OUT: "time-outs",
    Mark.BAD_CITATION: "reviews with unsupported citations",
    Mark.CORRECTED: "corrections by people",
}


@dataclass(frozen=True)
class Breaker:
    health: Health = Health.HEALTHY
    calls: str = ""  # One mark for each recent call, oldest first.
    labels: str = ""  # One mark for each recent review that a person has judged.

    @property
    def faults(self) -> int:
        recent = self.calls + self.labels[-WINDOW:]
        return len(recent) - recent.count(Mark.GOOD)

    @property
    def _signs_of_trouble(self) -> int:
        """People overrule a sound reviewer too, so a correction counts only until they uphold a later review."""
        leads = accumulate(-1 if mark == Mark.GOOD else 1 for mark in reversed(self.labels))
        return len(self.calls) - self.calls.count(Mark.GOOD) + max([0, *leads])

    def summary(self) -> str:
        counts = ((word, (self.calls + self.labels).count(mark)) for mark, word in WORDS.items())
        return ", ".join(f"{count} {word}" for word, count in counts if count)

    def after_call(self, mark: Mark) -> Self:
        # A late answer to an earlier call says nothing about now: only a probe closes an open breaker.
        return self if self.health.cut_off else replace(self, calls=(self.calls + mark)[-WINDOW:])._judged()

    def after_label(self, mark: Mark) -> Self:
        judged = replace(self, labels=(self.labels + mark)[-LABELS_KEPT:])
        return judged if self.health.cut_off else judged._judged()

    def after_probe(self, answered: bool) -> Self:
        if not answered:
            return replace(self, health=Health.OPEN) if self.health.cut_off else self.after_call(Mark.FAILED)
        # A probe shows that the reviewer answers, not that it is right, so corrections still count.
        health = Health.HEALTHY if self.health == Health.HEALTHY else Health.RECOVERED
        return replace(self, health=health, calls="")._judged()

    def _judged(self) -> Self:
        if self.calls.count(Mark.FAILED) + self.calls.count(Mark.TIMED_OUT) >= TRIP:
            health = Health.OPEN
        elif self._signs_of_trouble >= TRIP or (self.health == Health.DEGRADED and self.faults > CALM):
            health = Health.DEGRADED
        elif self.health == Health.RECOVERED and self.calls.count(Mark.GOOD) < TRIP:
            health = Health.RECOVERED
        else:
            health = Health.HEALTHY
        return replace(self, health=health)
