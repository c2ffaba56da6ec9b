"""What every kind of file is read into, and the choices that a file cannot make for itself."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from policies.signal import SignalBody

TRUTH = "truth"
FIELDS = frozenset({*SignalBody.model_fields, TRUTH})


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


_FIELD_NAMED = {_plain(name): name for name in FIELDS}


@dataclass(frozen=True)
class Options:
    encoding: str = "utf-8"
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    rename: Mapping[str, str] = field(default_factory=dict)

    def key_for(self, name: str) -> str:
        """`Occurred At` is the field occurred_at. Any other name stays as it was written."""
        plain = _plain(name)
        name = next((new for old, new in self.rename.items() if _plain(old) == plain), name)
        return _FIELD_NAMED.get(_plain(name), name.strip())


@dataclass(frozen=True)
class Row:
    line: int
    values: dict[str, Any]


@dataclass(frozen=True)
class BadRow:
    line: int
    cause: str


class Document(Protocol):
    holds_only_text: bool
    usual_decimal: str | None
    notes: list[str]

    def rows(self) -> Iterator[Row | BadRow]:
        """From the top, each time that it is called."""
