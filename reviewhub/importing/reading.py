"""What every kind of file is read into, and the choices that a file cannot make for itself."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Protocol

from policies.signal import SignalBody
from reviewhub.core.errors import Invalid

TRUTH = "truth"
FOR = ("support", "supports", "supported", "true", "yes", "y", "1", "approve", "approved", "accept", "accepted")
AGAINST = ("oppose", "refutes", "refuted", "false", "no", "n", "0", "reject", "rejected", "deny", "denied", "declined")
TRUTH_WORDS = dict.fromkeys(FOR, "support") | dict.fromkeys(AGAINST, "oppose")
FENCE = re.compile(r"```\w*")  # Around what was pasted from a chat.
FIELDS = frozenset({*SignalBody.model_fields, TRUTH})


class NeedsOption(Invalid):
    """The file could be read if an option said how. `advice` is for the command line; a page gives its own."""

    def __init__(self, cause: str, option: str, advice: str, *, code: str | None = None) -> None:
        super().__init__(f"{cause} {advice}", code=code)
        self.cause, self.option = cause, option


def keyword(value: Any) -> str:
    """`Support.` and its full-width spelling are both `support`."""
    return "" if value is None else unicodedata.normalize("NFKC", str(value)).strip().rstrip(".").casefold()


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


@dataclass(frozen=True)
class Header:
    """The columns that a kind of file may have, and by which its header is found."""

    known: frozenset[str]
    one_is_needed: tuple[str, ...]
    advice: str

    @cached_property
    def by_plain_name(self) -> dict[str, str]:
        return {_plain(name): name for name in self.known}


SIGNALS = Header(FIELDS, ("statement", "type", "effects"), "Add such a header, or pass --rename COLUMN=statement.")


@dataclass(frozen=True)
class Options:
    encoding: str = "utf-8"
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    header: Header = SIGNALS
    past: bool = False

    def key_for(self, name: str) -> str:
        """`Occurred At` is the field occurred_at. Any other name stays as it was written."""
        plain = _plain(name)
        name = next((new for old, new in self.rename.items() if _plain(old) == plain), name)
        return self.header.by_plain_name.get(_plain(name), name.strip())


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
