"""Slips of typing in configuration. Those with one possible meaning are forgiven, and the rest explained."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reviewhub.core import documents
from reviewhub.core.shapes import S

LEFT_EMPTY = ("string_type", "list_type", "dict_type")
# A corrected key can uncover slips in what it holds.
MOST_PASSES = 10


def _mend(data: Any, error: ErrorDetails) -> bool:
    *path, last = error["loc"] or ("",)
    try:
        for step in path:
            data = data[step]
        value = data[last]
    except (LookupError, TypeError):
        return False
    if error["type"] == "extra_forbidden" and isinstance(last, str) and last.lower() not in data:
        data[last.lower()] = data.pop(last)
        return True
    if error["type"] in LEFT_EMPTY and value is None and isinstance(data, dict):
        del data[last]
        return True
    if error["type"] == "float_parsing" and (percent := re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%", str(value))):
        data[last] = float(f"{percent[1]}e-2")
        return True
    if error["type"] in ("enum", "literal_error") and isinstance(value, str):
        for word in re.findall(r"'([^']+)'", error["ctx"]["expected"]):
            if word != value and word.lower() == value.lower():
                data[last] = word
                return True
    return False


def validated(shape: type[S], data: Any) -> S:
    """Keys and keywords may be in any letter case, a rate a percentage, and a text or list empty. Names stay."""
    for _ in range(MOST_PASSES):
        try:
            return shape.model_validate(data)
        except ValidationError as failure:
            if not sum(_mend(data, error) for error in failure.errors()):
                raise
    return shape.model_validate(data)


def unstorable_in(value: Any, place: tuple[str | int, ...] = ()) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """YAML can say more than JSON, in which configuration is stored."""
    if len(place) > documents.MAX_DEPTH:
        yield place[:4], documents.TOO_DEEP
    elif isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            if cause := _fault_in(key):
                yield place, f"in a key, {cause}"
            else:
                yield from unstorable_in(member, (*place, key if isinstance(key, int) else str(key)))
    elif cause := _fault_in(value):
        yield place, cause


def _fault_in(scalar: Any) -> str | None:
    if not isinstance(scalar, str | int | float | date | None):
        return "only text, numbers, dates, lists and mappings may be used"
    return documents.fault_in_scalar(scalar)


def hint_for(text: bytes | str, line: int) -> str:
    """What an editor hides, on the line that YAML stopped at or the one before."""
    lines = (text.decode(errors="replace") if isinstance(text, bytes) else text).splitlines()
    near = "\n".join(lines[max(line - 2, 0) : line])
    if "\u00a0" in near:
        return ". There is a no-break space here or just above: type a plain one"
    if re.search(r"^ *\t", near, re.MULTILINE):
        return ". Indent with spaces, not tabs"
    return ". Remove the lines of ```" if "```" in near else ""
