"""Reads a log in the order of its ids and gives each row once, so that writers do nothing for those who follow them.

PostgreSQL hands out ids before a commit, so a row can appear below ones that were already read. The ids that were
passed over are remembered as gaps, and looked at again until no transaction that could fill them is still open.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from operator import or_
from typing import Any, Self

from django.db import connection
from django.db.models import Max, Model, Q
from django.utils import timezone

SHORTEST_WATCH_SECONDS = 60
GAPS_AT_ONCE = 200
OPEN_SINCE = """
SELECT extract(epoch FROM min(xact_start))::float8 FROM pg_stat_activity
WHERE datname = current_database() AND backend_type = 'client backend'
"""


@dataclass(frozen=True)
class Gap:
    first: int
    last: int
    found_at: float  # By the database's clock.
    watch_until: float

    def without(self, ids: Sequence[int]) -> Iterator[Self]:
        """What is left of it. `ids` are in order."""
        first = self.first
        for taken in (*(one for one in ids if self.first <= one <= self.last), self.last + 1):
            if taken > first:
                yield replace(self, first=first, last=taken - 1)
            first = taken + 1


def _ask_postgresql(statement: str) -> float | None:
    """SQLite has one writer at a time, so there nothing is ever open behind a reader."""
    if connection.vendor != "postgresql":
        return None
    with connection.cursor() as cursor:
        cursor.execute(statement)
        answer: float | None = cursor.fetchone()[0]
    return answer


def end_of(log: type[Model]) -> int:
    return log._default_manager.aggregate(last=Max("id"))["last"] or 0


@dataclass
class Place:
    """How far a log has been read. Its reader stores it under a lock, in the transaction that acts on the rows."""

    after: int = 0
    gaps: list[Gap] = field(default_factory=list)

    @classmethod
    def load(cls, after: int, gaps: Sequence[dict[str, Any]] = ()) -> Self:
        return cls(after, [Gap(**gap) for gap in gaps])

    def document(self) -> dict[str, Any]:
        return asdict(self)

    def is_behind(self, end: int) -> bool:
        return bool(self.gaps) or self.after < end

    def read_on(self, log: type[Model], most: int, *columns: str) -> list[tuple[Any, ...]]:
        """(id, *columns) of the rows that came late, and of up to `most` new ones."""
        in_order = log._default_manager.order_by("id").values_list("id", *columns)
        late: list[tuple[Any, ...]] = []
        if self.gaps:
            # Asked before the rows are read, or a transaction could commit in between and be in neither answer.
            open_since, now = _ask_postgresql(OPEN_SINCE) or float("inf"), timezone.now().timestamp()
            for start in range(0, len(self.gaps), GAPS_AT_ONCE):
                ranges = (Q(id__range=(gap.first, gap.last)) for gap in self.gaps[start : start + GAPS_AT_ONCE])
                late += in_order.filter(reduce(or_, ranges))
            watched = [gap for gap in self.gaps if now < gap.watch_until or open_since <= gap.found_at]
            self.gaps = [rest for gap in watched for rest in gap.without([row[0] for row in late])]
        new = list(in_order.filter(id__gt=self.after)[:most])
        if new:
            self._pass_over([row[0] for row in new])
        return late + new

    def _pass_over(self, ids: Sequence[int]) -> None:
        if len(ids) < ids[-1] - self.after:
            found_at = _ask_postgresql("SELECT extract(epoch FROM clock_timestamp())::float8") or 0
            until = timezone.now().timestamp() + SHORTEST_WATCH_SECONDS
            self.gaps += Gap(self.after + 1, ids[-1], found_at, until).without(ids)
        self.after = ids[-1]
