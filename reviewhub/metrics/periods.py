"""The lengths of time that can be charted. Each has tallies of its own step, so it reads one row a bar and domain."""

from dataclasses import dataclass
from datetime import datetime

MINUTE, HOUR, DAY = 60, 3600, 86400
EVER = 2**31 - 1  # The step of a domain's running totals, which only grow.


@dataclass(frozen=True)
class Period:
    title: str
    step: int
    bars: int
    bar: str  # One step, in words.

    def starts(self, now: datetime) -> range:
        """In seconds since the epoch. The last step is the one under way."""
        last = int(now.timestamp()) // self.step * self.step
        return range(last - (self.bars - 1) * self.step, last + 1, self.step)


PERIODS = {
    "2h": Period("Last 2 hours", 5 * MINUTE, 24, "5 minutes"),
    "24h": Period("Last 24 hours", HOUR, 24, "hour"),
    "7d": Period("Last 7 days", 6 * HOUR, 28, "6 hours"),
    "30d": Period("Last 30 days", DAY, 30, "day (UTC)"),
}
