"""Stacked bars as SVG. Positions across are percentages, so a chart fills any width while its text keeps its size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import Any

from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from reviewhub.metrics.periods import DAY, Period

TOP, FLOOR = 10, 160  # Pixels from the top.
GRID_LINES = 4
LABELS = 4


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    values: Sequence[float]
    link: str  # To its cases.
    summary: str
    is_line: bool = False


def _grid_step(highest: float, least: float) -> float:
    """A round number, of which GRID_LINES reach the highest value."""
    wanted = max(highest / GRID_LINES, least)
    power = 10.0 ** math.floor(math.log10(wanted))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= wanted)


def names_of(start: int, period: Period) -> tuple[str, str]:
    """A step's name on the axis, and in full."""
    moment = datetime.fromtimestamp(start, UTC if period.step >= DAY else timezone.get_current_timezone())
    day, clock = f"{moment.day} {moment:%b}", f"{moment:%H:%M}"
    return clock if period.step * period.bars <= DAY else day, day if period.step >= DAY else f"{day}, {clock}"


def short_count(value: float) -> str:
    return f"{value / 1e6:g}M" if value >= 1e6 else f"{value / 1e3:g}k" if value >= 1e4 else f"{value:,.0f}"


@dataclass(frozen=True)
class Chart:
    """operate/chart.html shows it, with a table of the same figures."""

    id: str
    title: str
    period: Period
    starts: Sequence[int]
    series: Sequence[Series]
    link: str = ""  # To the cases of one bar, once its start is added.
    show: Callable[[float], str] = "{:,.0f}".format
    on_axis: Callable[[float], str] = short_count
    least_step: float = 1

    @property
    def is_empty(self) -> bool:
        return not any(any(series.values) for series in self.series)

    @cached_property
    def table(self) -> list[dict[str, Any]]:
        return [
            {
                "name": names_of(start, self.period)[1],
                "link": self.link and f"{self.link}&start={start}",
                "cells": [self.show(series.values[index]) for series in self.series],
            }
            for index, start in enumerate(self.starts)
        ]

    def drawing(self) -> SafeString:
        bars = [series for series in self.series if not series.is_line]
        lines = [series for series in self.series if series.is_line]
        stacks = [sum(column) for column in zip(*(series.values for series in bars), strict=True)]
        highest = max([*stacks, *(max(series.values) for series in lines)])
        step = _grid_step(highest, self.least_step)
        levels = [step * index for index in range(max(math.ceil(highest / step), 1) + 1)]
        slot = 100 / len(self.starts)

        def y(value: float) -> float:
            return round(FLOOR - (FLOOR - TOP) * value / levels[-1], 1)

        def x(index: float) -> str:
            return f"{index * slot:.2f}%"

        def column(index: int, row: dict[str, Any]) -> SafeString:
            reached, blocks = 0.0, []
            for series in bars:
                if (value := series.values[index]) > 0:
                    height = max(round(y(reached) - y(reached := reached + value) - 1, 1), 1.5)
                    blocks.append((series.colour, x(index + 0.14), min(y(reached), FLOOR - height), x(0.72), height))
            said = ", ".join(f"{series.name} {cell}" for series, cell in zip(self.series, row["cells"], strict=True))
            drawn = format_html(
                '<title>{}: {}</title><rect class="reach" x="{}" width="{}" height="{}"/>{}',
                *(row["name"], said, x(index), x(1), FLOOR),
                format_html_join("", '<rect class="series-{}" x="{}" y="{}" width="{}" height="{}" rx="1.5"/>', blocks),
            )
            # The table has the same links for the keyboard.
            pattern = '<a href="{1}" tabindex="-1">{0}</a>' if row["link"] else "<g>{0}</g>"
            return format_html(pattern, drawn, row["link"])

        grid = [(y(level), self.on_axis(level)) for level in levels]
        labelled = list(enumerate(self.starts))[:: math.ceil(len(self.starts) / LABELS)]
        segments = [
            (series.colour, x(index + 0.5), y(first), x(index + 1.5), y(second))
            for series in lines
            for index, (first, second) in enumerate(pairwise(series.values))
        ]
        return format_html(
            "{}{}{}{}",
            format_html_join(
                "", '<line x2="100%" y1="{0}" y2="{0}"/><text class="level" x="-8" y="{0}">{1}</text>', grid
            ),
            format_html_join(
                "",
                '<text x="{}" y="{}">{}</text>',
                [(x(index + 0.14), FLOOR + 17, names_of(start, self.period)[0]) for index, start in labelled],
            ),
            format_html_join("", "{}", [(column(index, row),) for index, row in enumerate(self.table)]),
            format_html_join("", '<line class="trend series-{}" x1="{}" y1="{}" x2="{}" y2="{}"/>', segments),
        )
