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
    **dict.fromkeys(("s", "second", "seconds", "秒"), (1e3, 1 / 60)),
    **dict.fromkeys(("min", "minutes", "分钟"), (60.0, 6e4, 1 / 60)),
    **dict.fromkeys(("h", "hours", "小时"), (60.0, 3600.0, 1 / 24)),
    **dict.fromkeys(("days", "天"), (24.0, 86400.0)),
    **dict.fromkeys(("ms", "毫秒"), (1e-3,)),
    **dict.fromkeys(("%", "percent"), (0.01,)),
    **dict.fromkeys(("万", "萬"), (1e4,)),
    **dict.fromkeys(("亿", "億"), (1e8,)),
    **dict.fromkeys(("万亿", "trillion"), (1e12,)),
    **dict.fromkeys(("kb", "kib"), (1e3, 2.0**10)),
    **dict.fromkeys(("mb", "mib"), (1e6, 2.0**20, 2.0**10)),
    **dict.fromkeys(("gb", "gib"), (1e9, 2.0**30, 2.0**20, 2.0**10)),
}
_UNIT = "|".join(sorted(UNITS, key=len, reverse=True))
FIGURE = re.compile(
    rf"([$€£¥] ?)?(?<![a-z\d])(\d{{1,3}}(?:,\d{{3}}){{1,5}}(?!\d)|\d{{1,18}})(\.\d{{1,12}})?(?!\d)"
    rf"(?: ?({_UNIT})(?![a-z]))?"
)
LABEL = re.compile(r"([a-z_]{2,30})\W{1,6}$|([一-鿿]{2})\W{0,3}$")
ROUGH = 0.05
DIGITS = {digit: value for value, digit in enumerate("零一二三四五六七八九")} | {"两": 2}
POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
IN_CHINESE = re.compile(r"[一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]{1,20}")
DECIMAL_COMMA = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:[. ']\d{3}){1,5}(?:,\d{1,2})?|\d{1,12},\d{1,2})(?!\d)")
SCIENTIFIC = re.compile(r"(?<![\w.])\d(?:\.\d{1,17})?e[-+]?\d{1,2}\b")


@dataclass(frozen=True)
class Figure:
    text: str
    value: float
    decimals: int
    scales: tuple[float, ...]
    is_money: bool
    start: int
    is_rough: bool = False

    @property
    def is_specific(self) -> bool:
        """A small whole number is usually the agent's own count, and a year or "100%" its own knowledge."""
        if self.text in ("100%", "0%") or re.fullmatch(r"(?:19|20)\d\d", self.text):
            return False
        return self.is_money or bool(self.decimals) or self.value >= 100 or self.scales == UNITS["%"]

    def is_among(self, ordered: Sequence[float]) -> bool:
        slack = max(0.5 * 10**-self.decimals * (1 + 1e-9), self.is_rough * ROUGH * self.value)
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


def _from_chinese(numeral: str) -> int:
    parts: list[int] = []
    for sign in numeral:
        if sign in DIGITS:
            parts.append(DIGITS[sign])
        else:
            smaller = 0
            while parts and parts[-1] < POWERS[sign]:
                smaller += parts.pop()
            parts.append((smaller or 1) * POWERS[sign])
    return sum(parts)


def otherwise_written(text: str) -> set[float]:
    """Such as 1.234,50 and 2.5e-3 and 三亿五千万."""
    european = (re.sub("[. ']", "", found).replace(",", ".") for found in DECIMAL_COMMA.findall(text))
    return {*map(float, european), *map(float, SCIENTIFIC.findall(text)), *map(_from_chinese, IN_CHINESE.findall(text))}


def values_of(figures: Iterable[Figure]) -> set[float]:
    return {figure.value * scale for figure in figures for scale in (1, *figure.scales[:1])}


def columns_in(text: str, figures: Iterable[Figure]) -> list[list[float]]:
    """All of the figures, those that follow one label, and those at one place in their lines."""
    columns: dict[object, list[float]] = defaultdict(list)
    place = last = 0
    for figure in figures:
        place, last = 1 if "\n" in text[last : figure.start] else place + 1, figure.start
        label = LABEL.search(text[max(figure.start - 36, 0) : figure.start])
        for key in {None, place, label and (label[1] or label[2]), figure.is_money and "$"}:
            columns[key].append(figure.value)
    return list(columns.values())


def derived_from(columns: Iterable[Sequence[float]]) -> set[float]:
    found: set[float] = set()
    for column in filter(None, columns):
        found |= {sum(column), sum(column) / len(column), len(column)}
        values = sorted(set(column) - {0})
        for low, high in combinations(values, 2) if len(values) <= MOST_PAIRED else ():
            found |= {low + high, high - low, low * high, low / high, high / low, 1 - low / high, high / low - 1}
        for size in range(3, len(column)) if len(column) <= MOST_PAIRED else ():
            found |= set(map(sum, combinations(column, size)))
    return found
