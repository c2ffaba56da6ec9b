"""What CEL defines and its library leaves out. The library calls one of these only when it has no match of its own."""

import logging
from collections.abc import Callable
from datetime import datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import cel
from cel import stdlib

logging.getLogger("cel").disabled = True  # It logs why a function failed, which may quote what a sender wrote.

# CEL counts from 0, except in getDate, and its week starts on Sunday.
TIME_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda moment: moment.year,
    "getMonth": lambda moment: moment.month - 1,
    "getDate": lambda moment: moment.day,
    "getDayOfMonth": lambda moment: moment.day - 1,
    "getDayOfWeek": lambda moment: moment.isoweekday() % 7,
    "getDayOfYear": lambda moment: moment.timetuple().tm_yday - 1,
    "getHours": lambda moment: moment.hour,
    "getMinutes": lambda moment: moment.minute,
    "getSeconds": lambda moment: moment.second,
    "getMilliseconds": lambda moment: moment.microsecond // 1000,
}
_MATCHES = cel.compile("text.matches(pattern)")


def _zone(name: str) -> tzinfo | None:
    return datetime.strptime(name, "%z").tzinfo if name.startswith(("+", "-")) else ZoneInfo(name)


def _in_zone(part: Callable[[datetime], int]) -> Callable[[datetime, str], int]:
    return lambda moment, zone: part(moment.astimezone(_zone(zone)))


def _string(value: object) -> str:
    if not isinstance(value, bool):
        raise TypeError(f"a {type(value).__name__} cannot be made a string")
    return str(value).lower()


SUPPLIED: dict[str, Callable[..., Any]] = {
    **{name: _in_zone(part) for name, part in TIME_PARTS.items()},
    "bool": stdlib.bool_,
    "string": _string,
    "matches": lambda text, pattern: _MATCHES.execute({"text": text, "pattern": pattern}),
    "lowerAscii": lambda text: str.encode(text).lower().decode(),
    "upperAscii": lambda text: str.encode(text).upper().decode(),
    "trim": str.strip,
}
BUILT_IN = ("size", "contains", "startsWith", "endsWith", "timestamp", "duration", "int", "uint", "double", "bytes")
FUNCTIONS = {*BUILT_IN, "dyn", "type", *SUPPLIED}
