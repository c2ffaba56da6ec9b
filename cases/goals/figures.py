"""Numbers in prose, and whether one follows from others by rounding, a change of unit or a step of arithmetic."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

# A longer column has so many pairs that any figure would follow from one.
MOST_PAIRED = 6
UNITS = {
    **dict.fromkeys(("k", "thousand", "千"), (1e3,)),
    **dict.fromkeys(("m", "million"), (1e6,)),
    **dict.fromkeys(("b", "bn", "billion"), (1e9,)),
    **dict.fromkeys(("s", "second", "seconds"), (1e3,)),
    **dict.fromkeys(("%", "percent"), (0.01,)),
    "万": (1e4,),
    "亿": (1e8,),
    "kb": (1e3, 2.0**10),
    "mb": (1e6, 2.0**20),
    "gb": (1e9, 2.0**30),
}
_UNIT = "|".join(sorted(UNITS, key=len, reverse=True))
FIGURE = re.compile(
    rf"([$€£¥] ?)?(?<![a-z\d])(\d{{1,3}}(?:,\d{{3}}){{1,5}}(?!\d)|\d{{1,18}})(\.\d{{1,12}})?(?!\d)"
    rf"(?: ?({_UNIT})(?![a-z]))?"
)
LABEL = re.compile(r"([a-z_]{2,30})\W{1,6}$")


@dataclass(frozen=True)
class Figure:
    text: str
    value: float
    decimals: int
    scales: tuple[float, ...]
    is_money: bool
    start: int

    @property
    def is_specific(self) -> bool:
        """A small whole number is usually the agent's own count."""
        return self.is_money or bool(self.decimals) or self.value >= 100 or self.scales == UNITS["%"]

    def is_among(self, ordered: Sequence[float]) -> bool:
        slack = 0.5 * 10**-self.decimals * (1 + 1e-9)
        for scale in (1, *self.scales, *((100,) if self.is_money and self.decimals else ())):
            at = bisect_left(ordered, (self.value - slack) * scale)
            if at < len(ordered) and ordered[at] <= (self.value + slack) * scale:
                return True
        return False


def figures_in(text: str) -> Iterator[Figure]:
    """The text is in lower case."""
    for found in FIGURE.finditer(text):
        money, whole, fraction, unit = found.groups("")
        value = float(whole.replace(",", "") + fraction)
        yield Figure(found[0], value, max(len(fraction) - 1, 0), UNITS.get(unit, ()), bool(money), found.start())


def values_of(figures: Iterable[Figure]) -> set[float]:
    return {figure.value * scale for figure in figures for scale in (1, *figure.scales[:1])}


def columns_in(text: str, figures: Iterable[Figure]) -> list[list[float]]:
    """All of the figures, those that follow one label, and those at one place in their lines."""
    columns: dict[object, list[float]] = defaultdict(list)
    place = last = 0
    for figure in figures:
        place, last = 1 if "\n" in text[last : figure.start] else place + 1, figure.start
        label = LABEL.search(text[max(figure.start - 36, 0) : figure.start])
        for key in {None, place, label and label[1], figure.is_money and "$"}:
            columns[key].append(figure.value)
    return list(columns.values())


def derived_from(columns: Iterable[Sequence[float]]) -> set[float]:
    found: set[float] = set()
    for column in filter(None, columns):
        found |= {sum(column), sum(column) / len(column), len(column)}
        values = sorted(set(column) - {0})
        for low, high in combinations(values, 2) if len(values) <= MOST_PAIRED else ():
            found |= {low + high, high - low, low * high, low / high, high / low, 1 - low / high, high / low - 1}
    return found
