"""What a review has spent, and whether it may spend more."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self

from policies.pack import Budget

LIFETIMES = 3  # A case may spend this many reviews' budgets over all of its revisions.


class Charge(Protocol):
    """A call, as far as the budget cares. A negative seat is a look-up."""

    revision: int
    round: int
    seat: int
    tokens: int
    cost: float
    seconds: float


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
        by_seat: dict[tuple[int, int, int], float] = defaultdict(float)
        for charge in charges:
            calls, queries = calls + (charge.seat >= 0), queries + (charge.seat < 0)
            tokens, cost = tokens + charge.tokens, cost + charge.cost
            by_seat[charge.revision, charge.round, charge.seat] += charge.seconds
        # Seats work at the same time, so a round takes as long as its slowest, and then its slowest look-up.
        slowest: dict[tuple[int, int, bool], float] = defaultdict(float)
        for (revision, round_number, seat), seconds in by_seat.items():
            slowest[revision, round_number, seat < 0] = max(slowest[revision, round_number, seat < 0], seconds)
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

    def limit_against(self, asked: Spent) -> str | None:
        """The name of the first limit that `asked` would pass."""
        budget = self.budget
        if asked.calls > self._left(budget.max_agent_calls, "calls"):
            return "max_agent_calls" if self.review.calls + asked.calls > budget.max_agent_calls else "lifetime"
        if asked.tokens > max(self._left(budget.max_tokens, "tokens"), 0):
            return "max_tokens"
        if budget.max_cost is not None and asked.cost > self._left(budget.max_cost, "cost") + 1e-9:
            return "max_cost"
        if self.seconds <= 0:
            return "max_wall_time"
        if asked.calls > self.calls_today or (self.cost_today is not None and asked.cost > self.cost_today + 1e-9):
            return "daily"
        return None
