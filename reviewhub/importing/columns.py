"""How a column spells its dates or numbers. One cell may be read two ways, so the whole column is seen first."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import lru_cache

from dateutil import parser

from reviewhub.core.errors import Invalid
from reviewhub.importing.reading import NeedsOption

ORDERS = ("day-first", "month-first")
MARKS = {"point": (".", ","), "comma": (",", ".")}
NUMBER = {
    name: re.compile(
        rf"[-−]?(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}([{group} '’\u00a0\u202f][0-9]{{3}})+)([{decimal}][0-9]+)?"
        r"([eE][-+]?[0-9]{1,2})?"
    )
    for name, (decimal, group) in MARKS.items()
}
BOOLEANS = {"true": True, "false": False}
WITH_UNIT = re.compile(r"[$€£¥] ?[-0-9.,]+|[-0-9.,]+ ?(?:[%$€£¥]|[A-Za-z]{1,3})")


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    """A name such as CST stands for several zones."""
    if offset is None and name:
        raise ValueError(name)
    return None if offset is None else timezone(timedelta(seconds=offset))


@lru_cache(maxsize=1024)
def _moment(text: str, order: str) -> datetime | None:
    if len(text) > 80:
        return None
    # The library reads GMT+2 as two hours behind, as POSIX does and people do not.
    text = re.sub(r"(?i)\b(?:GMT|UTC) ?(?=[+-]\d)", "", text)
    day_first = order == "day-first" and not re.match(r"\d{4}", text)
    try:
        # Two defaults, because the library fills a missing day, month or year from its default.
        one, other = (
            parser.parse(text, default=datetime(year, part, part, tzinfo=UTC), dayfirst=day_first, tzinfos=_zone)
            for year, part in ((2000, 1), (2004, 3))
        )
    except (ValueError, ArithmeticError):
        return None
    # It also swaps day and month when the order that was asked for does not fit.
    written = re.match(r"(\d\d?)[-/.]\d\d?[-/.]\d", text)
    in_order = not written or int(written[1]) == (one.day if day_first else one.month)
    return one if one == other and in_order and not text.isdigit() else None


def is_iso(text: str) -> bool:
    try:
        datetime.fromisoformat(text.upper())
    except ValueError:
        return False
    return True


class Dates:
    """All of a file's dates, as one program wrote them all."""

    def __init__(self, order: str | None) -> None:
        self._given = order
        self._shown: set[str] = set()
        self._doubt = ""

    def see(self, line: int, name: str, text: str) -> None:
        if self._given or is_iso(text):
            return
        readings = {order: moment for order in ORDERS if (moment := _moment(text, order))}
        if len(readings) == 1:
            self._shown.update(readings)
        elif len(set(readings.values())) > 1 and not self._doubt:
            either = " or ".join(f"{moment.day} {moment:%B}" for moment in readings.values())
            self._doubt = f"Line {line}: {name} {text!r} may be {either}."

    def settle(self) -> None:
        if self._doubt and len(self._shown) != 1:
            raise NeedsOption(self._doubt, "dates", "Pass --dates day-first or --dates month-first.", code="ambiguous")

    def read(self, name: str, text: str) -> str:
        if is_iso(text):
            return text
        for order in [self._given] if self._given else sorted(self._shown) or ORDERS:
            if moment := _moment(text, order):
                return moment.isoformat()
        kind = f"{self._given} date" if self._given else "date"
        raise Invalid(f"{name}: {text[:80]!r} is not a whole {kind} in a known zone, such as 2027-01-02 09:12+01:00")


def _narrow(text: str) -> str:
    """Full-width digits as plain ones. A superscript is left alone, since 10² is not 102."""
    return re.sub("[\\uff01-\\uff5e]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def _number(text: str, mark: str) -> int | float | None:
    """None if it is no number, or if making it one would lose a digit, as with 007 or a long account number."""
    text = re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", _narrow(text))  # As accountants write a negative.
    if len(text) > 40 or not NUMBER[mark].fullmatch(text):
        return None
    decimal = MARKS[mark][0]
    plain = re.sub(rf"[^-0-9eE{decimal}]", "", text.replace("−", "-")).replace(decimal, ".")
    if plain.lstrip("-").isdigit():
        return int(plain) if abs(int(plain)) <= 2**53 else None
    return float(plain) if Decimal(repr(float(plain))) == Decimal(plain) else None


class AttributeColumn:
    """Numbers if every cell is one, booleans if every cell is true or false, and otherwise text."""

    def __init__(self, name: str, given: str | None, usual: str | None) -> None:
        self._name, self._usual = name, usual
        self._marks = [given] if given else list(MARKS)
        self._doubt = self._odd_one = ""
        self._numbers = self._booleans = self._cells = 0

    def see(self, line: int, text: str) -> None:
        readings = {mark: number for mark in MARKS if (number := _number(text, mark)) is not None}
        self._cells += 1
        self._booleans += text.lower() in BOOLEANS
        self._numbers += bool(readings or WITH_UNIT.fullmatch(text))
        self._marks = [mark for mark in self._marks if mark in readings]
        if not self._marks:
            self._odd_one = self._odd_one or f"line {line} holds {text[:40]!r}"
        elif len(set(readings.values())) > 1 and not self._doubt and ("," in text or not self._usual):
            self._doubt = f"Line {line}: {self._name} {text!r} may be {' or '.join(map(str, readings.values()))}."

    @property
    def shown_mark(self) -> str | None:
        return self._marks[0] if len(self._marks) == 1 else None

    def settle(self, files_mark: str | None) -> str | None:
        """`files_mark` is the one that the other columns show. Returns what the person importing should know."""
        if self._doubt and len(self._marks) > 1 and files_mark:
            self._marks = [files_mark]
        if self._doubt and len(self._marks) > 1:
            raise NeedsOption(self._doubt, "decimal", "Pass --decimal point or --decimal comma.", code="ambiguous")
        if not self._marks and self._numbers * 2 >= self._cells:
            return f"The column {self._name} is kept as text, because {self._odd_one}."
        return f"The column {self._name} was read with a decimal comma." if self._marks == ["comma"] else None

    def read(self, text: str) -> str | int | float | None:
        if self._booleans == self._cells:
            return BOOLEANS[text.lower()]
        return _number(text, self._marks[0]) if self._marks else text
