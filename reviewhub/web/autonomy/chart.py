"""Share decided alone against error, as an SVG that stretches to its card and whose text does not."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from cases.autonomy.progress import Point

STEPS = (0.0025, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25)
MOST_LINES = 5
# The plot's edges, in percent of the drawing.
LEFT, RIGHT, TOP, BOTTOM = 12, 94, 5, 86


@dataclass(frozen=True)
class Chart:
    rungs: Sequence[Point]
    limit: float

    @property
    def points(self) -> list[Point]:
        """Rungs that decide the same cases are one point."""
        distinct = {(one.decided, one.wrong): one for one in sorted(self.rungs, key=lambda one: one.certified)}
        return [distinct[key] for key in sorted(distinct) if key[0]]

    def drawing(self) -> dict[str, object]:
        points = self.points
        highest = min(max([self.limit, *(point.error for point in points)]) * 1.1, 1.0)
        step = next(step for step in STEPS if highest / step <= MOST_LINES)
        lines = ceil(highest / step)

        def across(share: float) -> str:
            return f"{LEFT + share * (RIGHT - LEFT):.2f}%"

        def down(error: float) -> str:
            return f"{BOTTOM - error / (lines * step) * (BOTTOM - TOP):.2f}%"

        places = [{"x": across(one.share), "y": down(one.error), "certified": one.certified} for one in points]
        return {
            "left": across(0),
            "right": across(1),
            "limit": down(self.limit),
            "errors": [(down(line * step), f"{line * step * 100:g}%") for line in range(lines + 1)],
            "shares": [(across(quarter / 4), f"{quarter * 25}%") for quarter in range(5)],
            "segments": list(pairwise(places)),
            "places": sorted(places, key=lambda place: bool(place["certified"])),
        }
