"""The figures of some domains over a period, and the cases behind each."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from django.db.models import Q, QuerySet

from cases.models import Case
from cases.visibility import readable, restrict
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import Priority
from reviewhub.metrics.measures import BAND, STILL_OPEN, Measure, middle_of
from reviewhub.metrics.models import CaseFigures, Tally
from reviewhub.metrics.periods import Period


@dataclass(frozen=True)
class Scope:
    """The domains whose operations an account may see, or the one of them that it chose."""

    access: Access
    domain: str = ""

    def within(self, field: str = "domain_id") -> Q:
        overseen = self.access.within(Ability.MONITOR, field)
        return overseen & Q(**{field: self.domain}) if self.domain else overseen

    def readable(self, through: str) -> Q:
        """Rows of its cases. Quarantined ones are left out for everybody, as they are from the tallies."""
        free = Q(**{f"{through}quarantine_id__isnull": True})
        return readable(self.access, through) & self.within(f"{through}domain_id") & free

    def cases(self) -> QuerySet[Case]:
        return restrict(self.access).filter(self.within(), quarantine=None)

    def counted_in(self, measure: Measure, start: int = 0, end: int | None = None) -> QuerySet[CaseFigures]:
        among = {f"{column}__in": values for column, values in measure.among.items()}
        found = CaseFigures.objects.filter(self.readable("case__"), **among)
        if measure.moment == STILL_OPEN:
            return found.filter(open_since__isnull=False)
        found = found.filter(**{f"{measure.moment}__gte": datetime.fromtimestamp(start, UTC)})
        return found if end is None else found.filter(**{f"{measure.moment}__lt": datetime.fromtimestamp(end, UTC)})


@dataclass(frozen=True)
class Figures:
    period: Period
    steps: dict[int, Counter[str]]  # By their starts, in order.
    total: Counter[str]
    open_now: Counter[str]

    @classmethod
    def of(cls, scope: Scope, period: Period, now: datetime) -> Self:
        starts = period.starts(now)
        figures = cls(period, {start: Counter() for start in starts}, Counter(), Counter())
        wanted = Q(step=period.step, start__range=(starts[0], starts[-1])) | Q(step=0)
        for step, start, sums in Tally.objects.filter(scope.within(), wanted).values_list("step", "start", "sums"):
            (figures.steps[start] if step else figures.open_now).update(sums)
        for sums in figures.steps.values():
            figures.total.update(sums)
        return figures

    def series(self, name: str) -> list[int]:
        return [sums[name] for sums in self.steps.values()]

    def depth(self, priority: Priority) -> list[int]:
        """How many were open at the end of each step, worked back from now."""
        depths = [self.open_now[priority]]
        for change in reversed(self.series(priority)[1:]):
            depths.append(depths[-1] - change)
        return depths[::-1]

    def ratio(self, name: str, to: str) -> float | None:
        return self.total[name] / self.total[to] if self.total[to] else None

    def seconds_to_decide(self, share: float) -> float | None:
        """The time within which this share of the decisions came, to within a tenth."""
        bands = sorted((middle_of(name), count) for name, count in self.total.items() if name.startswith(BAND))
        left = share * self.total["decided"]
        for seconds, count in bands:
            if (left := left - count) <= 0:
                return seconds
        return None
