"""JSON objects: one on each line, or laid out freely, as in a list."""

import json
import re
from collections.abc import Iterator
from typing import IO

from policies.signal import MAX_SIGNAL_BYTES
from reviewhub.core import documents
from reviewhub.core.errors import Invalid, Problem
from reviewhub.importing.reading import FENCE, BadRow, Options, Row

BETWEEN_ITEMS = re.compile(rf"(?:[\s,\[\]\ufeff]|{FENCE.pattern})*")
LINE_END = re.compile(r"\r\n?|\n")
LONGEST_ITEM = 4 * MAX_SIGNAL_BYTES  # Indentation and escapes take room.
SHARED_LINES = "Several rows share a line, so each is counted as a line of its own."


class JsonLines:
    holds_only_text = False
    usual_decimal: str | None = None

    def __init__(self, text: IO[str], options: Options) -> None:
        self._text, self._options = text, options
        self.notes: list[str] = []

    def rows(self) -> Iterator[Row | BadRow]:
        self._text.seek(0)
        for number, item in self._items():
            try:
                yield self._row(number, item)
            except Problem as problem:
                yield BadRow(number, re.sub(r"line 1 (column \d+).*", r"\1", problem.detail))

    def _items(self) -> Iterator[tuple[int, str]]:
        for number, line in enumerate(self._text, 1):
            # Joining files leaves their byte-order marks at the starts of lines.
            if (line := line.lstrip("\ufeff").strip()) and not FENCE.fullmatch(line):
                yield number, line

    def _row(self, number: int, item: str) -> Row:
        members = documents.load(item)
        if not isinstance(members, dict):
            raise Invalid("a row must be one JSON object")
        values = {}
        for name, value in members.items():
            if (key := self._options.key_for(name)) in values:
                raise Invalid(f"{key}: this key appears twice")
            values[key] = value
        return Row(number, values)


def _line_ends(text: str) -> int:
    return len(LINE_END.findall(text))


class JsonList(JsonLines):
    """Read a stretch at a time. Broken syntax refuses the file, as nothing shows where the next row starts."""

    def _items(self) -> Iterator[tuple[int, str]]:
        decoder = json.JSONDecoder(parse_int=str, parse_float=str)  # It only finds where an item ends.
        text, at, line, number, depth = "", 0, 1, 0, 0
        while True:
            if len(text) - at < LONGEST_ITEM and (more := self._text.read(LONGEST_ITEM)):
                text, at = text[at:] + more, 0
            if between := (found := BETWEEN_ITEMS.match(text, at)) and found[0]:
                at, line = at + len(between), line + _line_ends(between)
                depth += between.count("[") - between.count("]")
                continue
            if at == len(text):
                break
            try:
                item = text[at : decoder.raw_decode(text, at)[1]]
            except json.JSONDecodeError as error:
                cause = f"this is not valid JSON ({error.msg.removesuffix(' at')}), or a row is too long"
                raise Invalid(f"Line {line + _line_ends(text[at : error.pos])}: {cause}.") from None
            except RecursionError:
                raise Invalid(f"Line {line}: {documents.TOO_DEEP}.") from None
            if (number := max(line, number + 1)) > line:
                self.notes = [SHARED_LINES]
            yield number, item
            at, line = at + len(item), line + _line_ends(item)
        if depth:
            raise Invalid("The list's brackets do not match, so the file may be cut short.")
