"""Lengths of time, which configuration reads and writes as 90s, 15m, 2h or 7d."""

import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer

UNITS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


def _read_span(value: Any) -> Any:
    if isinstance(value, str) and (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?(s|min|m|h|d)", value.strip().lower())):
        return float(match[1]) * UNITS[match[2]]
    if isinstance(value, str):
        raise ValueError(f"{value!r} is not a length of time such as 90s, 15m, 2h or 7d")
    return value


def _write_span(seconds: float) -> str | float:
    unit = next((unit for unit in "dhms" if seconds % UNITS[unit] == 0), None)
    return f"{int(seconds) // UNITS[unit]}{unit}" if unit else seconds


PlainSeconds = Annotated[float, BeforeValidator(_read_span), Field(gt=0, le=100 * 365 * 86400)]
Seconds = Annotated[PlainSeconds, PlainSerializer(_write_span, when_used="json")]
