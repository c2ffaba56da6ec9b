"""How people decide, from their latest answers."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from statistics import median

from django.db.models import OuterRef, Q, Subquery

from cases.models import HumanDecision, TrailStep
from cases.models.trail import holding
from cases.people.queue import CLAIM
from cases.vocabulary import VERDICTS, Choice

MOST_ACTS = 5000
FEWEST_ANSWERS = 20
FEWEST_GAPS = 10
NEARLY_ALL = 0.95
HASTY_SECONDS = 10
BULK_SECONDS = 1  # Answers closer together than this were sent as one batch.


@dataclass
class Habits:
    choices: Counter[str] = field(default_factory=Counter)
    moments: list[datetime] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    openings: list[bool] = field(default_factory=list)

    @property
    def answers(self) -> int:
        return self.choices.total()

    @property
    def shares(self) -> dict[str, float]:
        return {choice.value: self.choices[choice] / self.answers for choice in VERDICTS}

    @property
    def wait(self) -> float | None:
        return median(self.waits) if self.waits else None

    @property
    def opened(self) -> float | None:
        """Among the cases that had evidence to open."""
        return sum(self.openings) / len(self.openings) if self.openings else None

    @property
    def gaps(self) -> list[float]:
        """Seconds from one answer to the next. One longer than a claim lasts was a break."""
        gaps = ((later - earlier).total_seconds() for earlier, later in pairwise(sorted(self.moments)))
        return [gap for gap in gaps if BULK_SECONDS <= gap <= CLAIM.total_seconds()]

    @property
    def pace(self) -> float | None:
        return pace_of([self])

    @property
    def approves_nearly_all(self) -> bool:
        return self.answers >= FEWEST_ANSWERS and self.shares[Choice.APPROVE] >= NEARLY_ALL

    @property
    def may_rubber_stamp(self) -> bool:
        return self.approves_nearly_all and (pace := self.pace) is not None and pace < HASTY_SECONDS


def pace_of(people: Iterable[Habits]) -> float | None:
    """The median seconds that a case takes a person who is working through the queue."""
    gaps = [gap for person in people for gap in person.gaps]
    return median(gaps) if len(gaps) >= FEWEST_GAPS else None


def habits_since(since: datetime, within: Q) -> dict[str, Habits]:
    """`within` tests `case__domain_id`. Only closed cases count, as until then an answer may be sealed."""
    newest = Subquery(HumanDecision.objects.order_by("-id").values("id")[:1])
    acts = HumanDecision.objects.filter(within, id__gt=newest - MOST_ACTS, at__gte=since, choice__in=VERDICTS)
    acts = acts.filter(case__quarantine=None, case__closed_at__isnull=False)
    asked = TrailStep.objects.filter(
        holding("human_gate.requested"), case_id=OuterRef("case_id"), at__lt=OuterRef("at")
    )
    timed = acts.annotate(asked_at=Subquery(asked.order_by("-number").values("at")[:1]))
    people: dict[str, Habits] = defaultdict(Habits)
    for person, choice, at, asked_at, opened in timed.values_list(
        "person", "choice", "at", "asked_at", "evidence_opened"
    ):
        people[person].choices[choice] += 1
        people[person].moments.append(at)
        if opened is not None:
            people[person].openings.append(opened)
        if asked_at:
            people[person].waits.append((at - asked_at).total_seconds())
    return dict(people)
