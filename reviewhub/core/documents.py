"""JSON in and out. What cannot be stored exactly as it was sent is refused, with its field named."""

import json
import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import orjson

from reviewhub.core.errors import Invalid, TooLarge
from reviewhub.core.shapes import dotted

MAX_DEPTH = 32
TOO_DEEP = f"JSON may be nested at most {MAX_DEPTH} deep"
INEXACT = "this number cannot be stored exactly; send it as a string"


@dataclass(frozen=True)
class _Unstorable:
    """Stands in for a value while parsing, so that one bad item of a batch fails alone."""

    cause: str


def _read_float(text: str) -> float | _Unstorable:
    number = float(text)
    if repr(number) == text:
        return number
    # Some writers print all 17 digits of a float, which names the same number.
    if math.isfinite(number) and len(text) < 400:
        try:
            if Decimal(text) in (Decimal(repr(number)), Decimal(f"{number:.17g}")):
                return number
        except ArithmeticError:
            pass
    return _Unstorable(INEXACT)


def _read_int(text: str) -> int | _Unstorable:
    return int(text) if len(text) <= 20 else _Unstorable(INEXACT)


def _read_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                members[key] = _Unstorable("this key appears twice")
            seen.add(key)
    return members


def parse(raw: bytes | str) -> Any:
    """Parse JSON from outside. Pass the result, or each item of a batch, to `check` before using it."""
    try:
        return json.loads(
            raw,
            parse_float=_read_float,
            parse_int=_read_int,
            parse_constant=lambda name: _Unstorable(f"{name} is not JSON"),
            object_pairs_hook=_read_object,
        )
    except RecursionError:
        raise TooLarge(TOO_DEEP, code="too_deep") from None
    except ValueError as error:
        raise Invalid(f"This is not valid JSON: {error}", code="invalid_json") from None


def _fault_in_text(text: str) -> str | None:
    if "\x00" in text:
        return "text may not hold the NUL character"
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return "text holds half of a surrogate pair"
    return None


def fault_in_scalar(value: Any) -> str | None:
    if isinstance(value, str):
        return _fault_in_text(value)
    if isinstance(value, _Unstorable):
        return value.cause
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return INEXACT
    return f"{value} is not JSON" if isinstance(value, float) and not math.isfinite(value) else None


def check(value: Any, path: tuple[str | int, ...] = ()) -> None:
    cause = None
    if isinstance(value, str):
        cause = _fault_in_text(value)
    elif isinstance(value, dict | list):
        if len(path) >= MAX_DEPTH:
            raise TooLarge(f"{dotted(path[:4])}: {TOO_DEEP}", code="too_deep", field=dotted(path[:4]))
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(key, str) and (cause := _fault_in_text(key)):
                break
            check(member, (*path, key))
    else:
        cause = fault_in_scalar(value)
    if cause:
        raise Invalid(f"{dotted(path) or 'body'}: {cause}", field=dotted(path))


def load(raw: bytes | str) -> Any:
    value = parse(raw)
    check(value)
    return value


def canonical(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def by_value(value: Any) -> Any:
    """The same JSON with 48.0 written as 48, since many languages cannot tell the two apart."""
    if isinstance(value, dict):
        return {key: by_value(member) for key, member in value.items()}
    if isinstance(value, list):
        return [by_value(member) for member in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**63 else value


def same(one: Any, other: Any) -> bool:
    return canonical(by_value(one)) == canonical(by_value(other))
