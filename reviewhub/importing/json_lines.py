"""One JSON object on each line."""

import re
from collections.abc import Iterator
from typing import IO

from reviewhub.core import documents
from reviewhub.core.errors import Invalid, Problem
from reviewhub.importing.reading import FENCE, BadRow, Options, Row


class JsonLines:
    holds_only_text = False
    usual_decimal: str | None = None

    def __init__(self, text: IO[str], options: Options) -> None:
        self._text, self._options = text, options
        self.notes: list[str] = []
        text.seek(0)
        if re.match(r"\s*(\[\s*[{\]]|\{\s*[\r\n])", text.read(1000)):
            raise Invalid(
                "This is one JSON document, and JSON Lines has one whole object on each line. "
                "`jq -c '.[]' FILE` converts a list."
            )

    def rows(self) -> Iterator[Row | BadRow]:
        self._text.seek(0)
        for number, line in enumerate(self._text, 1):
            # Joining files leaves their byte-order marks at the starts of lines.
            if (line := line.lstrip("\ufeff").strip()) and not FENCE.fullmatch(line):
                try:
                    yield self._row(number, line)
                except Problem as problem:
                    yield BadRow(number, re.sub(r"line 1 (column \d+).*", r"\1", problem.detail))

    def _row(self, number: int, line: str) -> Row:
        members = documents.load(line)
        if not isinstance(members, dict):
            raise Invalid("a line must hold one JSON object")
        values = {}
        for name, value in members.items():
            if (key := self._options.key_for(name)) in values:
                raise Invalid(f"{key}: this key appears twice")
            values[key] = value
        return Row(number, values)
