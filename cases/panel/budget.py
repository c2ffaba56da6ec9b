"""What a review has spent, and whether it may spend more."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, Self

from policies.pack import Budget

LIFETIMES = 3  # A case may spend this many reviews' budgets over all of its revisions.
MEASURES = {"max_agent_calls": "calls", "max_tokens": "tokens", "max_cost": "cost"}
ROUNDING = 1e-9
SHORTEST_CALL = 0.01  # Seconds. With less left, a call could only time out.


class Charge(Protocol):
    """A call, as far as the budget cares. A negative seat is a look-up."""

    revision: int
    round: int
    seat: int
    tokens: int
    cost: float
    seconds: float
    created_at: datetime


@dataclass(frozen=True)
class Spent:
    calls: int = 0
    tokens: int = 0
    cost: float = 0.0
    seconds: float = 0.0
    queries: int = 0

    @classmethod
    def on(cls, charges: Iterable[Charge]) -> Self:
        calls = tokens = queries = 0
        cost = 0.0
        # Calls that were made together take as long as the slowest of them.
        slowest: dict[tuple[int, int, datetime], float] = defaultdict(float)
        for charge in charges:
            calls, queries = calls + (charge.seat >= 0), queries + (charge.seat < 0)
            tokens, cost = tokens + charge.tokens, cost + charge.cost
            together = charge.revision, charge.round, charge.created_at
            slowest[together] = max(slowest[together], charge.seconds)
        return cls(calls, tokens, cost, sum(slowest.values()), queries)


@dataclass(frozen=True)
class Room:
    """What may still be spent: the least that the review's budget, the case's and the domain's day each leave."""

    budget: Budget
    review: Spent
    lifetime: Spent
    calls_today: int
    cost_today: float | None = None

    def _left(self, limit: float, name: str) -> float:
        return float(min(limit - getattr(self.review, name), LIFETIMES * limit - getattr(self.lifetime, name)))

    @property
    def seconds(self) -> float:
        return self._left(self.budget.max_wall_time, "seconds")

    @property
    def queries(self) -> int:
        return max(int(self._left(self.budget.max_external_queries, "queries")), 0)

    @property
    def limit_on_time(self) -> str | None:
        if self.seconds >= SHORTEST_CALL:
            return None
        return "max_wall_time" if self.budget.max_wall_time - self.review.seconds < SHORTEST_CALL else "lifetime"

    def limit_against(self, asked: Spent) -> str | None:
        """The name of the first limit that `asked` would pass."""
        for name, measure in MEASURES.items():
            limit, wanted = getattr(self.budget, name), getattr(asked, measure)
            if limit is not None and wanted and wanted > self._left(limit, measure) + ROUNDING:
                return name if getattr(self.review, measure) + wanted > limit + ROUNDING else "lifetime"
        if self.limit_on_time:
            return self.limit_on_time
        too_dear = self.cost_today is not None and asked.cost > max(self.cost_today, 0) + ROUNDING
        return "daily" if too_dear or asked.calls > self.calls_today else None
