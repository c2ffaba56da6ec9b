"""What is counted. One definition gives both a figure and the list of its cases."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from operator import itemgetter

from cases.vocabulary import Agreement, Outcome, StopReason
from policies.vocabulary import Priority
from reviewhub.metrics.models import CaseFigures

State = CaseFigures.State
DECIDED = (State.DECIDED_ALONE, State.DECIDED_BY_PEOPLE)
STILL_OPEN = "open_since"
# Times to a decision are counted in bands that each end 19% later than the last.
SHORTEST = 0.1
BANDS_PER_DOUBLING = 4
BAND = "took "
DEPTHS = frozenset(Priority)


@dataclass(frozen=True)
class Measure:
    """The cases whose columns are `among` these values, each counted at its `moment`."""

    title: str
    moment: str
    among: dict[str, tuple[object, ...]] = field(default_factory=dict)


# What a panel said is counted only once its case has closed, as until then a person may have to answer blind.
MEASURES = {
    "opened": Measure("Opened", "opened_at"),
    "closed": Measure("Closed", "closed_at"),
    "decided": Measure("Decided", "closed_at", {"state": DECIDED}),
    "alone": Measure("Decided without a person", "closed_at", {"state": (State.DECIDED_ALONE,)}),
    "by_people": Measure("Decided by a person", "closed_at", {"state": (State.DECIDED_BY_PEOPLE,)}),
    "cancelled": Measure("Ended with no verdict", "closed_at", {"state": (State.CANCELLED,)}),
    "missed": Measure("Missed their SLA", "missed_at"),
    "escalated": Measure("Escalated", "closed_at", {"escalated": (True,)}),
    "no_consensus": Measure(
        "The panel was split", "closed_at", {"agreement": (Agreement.NO_CONSENSUS, Agreement.SPLIT)}
    ),
    "critical": Measure("Critical dissent", "closed_at", {"agreement": (Agreement.MINORITY_CRITICAL,)}),
    "out_of_budget": Measure("Ran out of budget", "closed_at", {"stop_reason": (StopReason.BUDGET_EXHAUSTED,)}),
    "refused": Measure("Rejected or blocked", "closed_at", {"outcome": (Outcome.REJECTED, Outcome.POLICY_BLOCKED)}),
    "reviewed": Measure("Reviewed by a panel", "closed_at", {"agreement": tuple(Agreement)}),
    "differed_blind": Measure("Disagreed in the blind round", "closed_at", {"differed_blind": (True,)}),
    "differed_finally": Measure("Disagreed in the end", "closed_at", {"differed_finally": (True,)}),
    "forced": Measure("Forced consensus", "closed_at", {"forced": (True,)}),
    "informed": Measure("The panel found new evidence", "closed_at", {"informed": (True,)}),
    "corrected": Measure("Edited or reversed", "closed_at", {"corrected": (True,)}),
    "stopped": Measure("Effects stopped", "closed_at", {"stopped": (True,)}),
    "was_held": Measure("Quarantined, then released", "closed_at", {"was_held": (True,)}),
    "with_people": Measure("Waiting for a person", STILL_OPEN, {"state": (State.WITH_PEOPLE,)}),
    "with_panel": Measure("With the panel", STILL_OPEN, {"state": (State.WITH_PANEL,)}),
    "parked": Measure("Deferred or waiting for evidence", STILL_OPEN, {"state": (State.PARKED,)}),
    **{level.value: Measure(f"Open at {level}", STILL_OPEN, {"priority": (level,)}) for level in Priority},
}


def band_of(seconds: float) -> str:
    return f"{BAND}{int(BANDS_PER_DOUBLING * math.log2(max(seconds, SHORTEST) / SHORTEST))}"


def middle_of(band: str) -> float:
    return float(SHORTEST * 2 ** ((int(band.removeprefix(BAND)) + 0.5) / BANDS_PER_DOUBLING))


TESTED = sorted({column for measure in MEASURES.values() for column in measure.among})
_tested_of = itemgetter(*TESTED)


@lru_cache(4096)
def _measures_met(values: tuple[object, ...]) -> list[tuple[str, list[str]]]:
    """By their moments. Most cases are alike in the columns that measures test."""
    cells, met = dict(zip(TESTED, values, strict=True)), defaultdict(list)
    for name, measure in MEASURES.items():
        if all(cells[column] in among for column, among in measure.among.items()):
            met[measure.moment].append(name)
    return list(met.items())


def amounts_of(figures: CaseFigures) -> Iterator[tuple[datetime | None, str, int]]:
    """What a case adds to each sum, and when. With no time, it is to what is open now."""
    if figures.state == State.HIDDEN:
        return
    cells = figures.__dict__
    for moment, names in _measures_met(_tested_of(cells)):
        if at := cells[moment]:
            for name in names:
                yield None if moment == STILL_OPEN else at, name, 1
    yield figures.opened_at, "calls", figures.calls
    yield figures.opened_at, "microdollars", figures.microdollars
    # Over a step of time, a priority's sum is how much its depth changed.
    yield figures.opened_at, figures.priority, 1
    if figures.closed_at:
        yield figures.closed_at, figures.priority, -1
        yield figures.closed_at, "found", figures.found
        if figures.state in DECIDED:
            yield figures.closed_at, band_of((figures.closed_at - figures.opened_at).total_seconds()), 1


def totals_of(figures: CaseFigures) -> Counter[str]:
    """What a case has added to the running totals so far."""
    totals = Counter({name: amount for moment, name, amount in amounts_of(figures) if moment and name not in DEPTHS})
    if figures.closed_at and totals["decided"]:
        totals["milliseconds"] = round((figures.closed_at - figures.opened_at).total_seconds() * 1000)
    return totals
