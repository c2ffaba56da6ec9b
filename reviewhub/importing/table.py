"""Separated values under a header, which also shows the separator and where any title above it ends."""

import csv
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

from policies.signal import MAX_SIGNAL_BYTES
from reviewhub.core.errors import Invalid
from reviewhub.importing.reading import FENCE, BadRow, NeedsOption, Options, Row

SEPARATORS = ",;\t|"
TOTALS = {"total", "totals", "subtotal", "grand total", "sum"}
HEADER_WITHIN = 30

Record = tuple[int, list[str]]


def _records(lines: Iterable[str], separator: str) -> Iterator[Record | BadRow]:
    """Each with the line that it starts on. A stray quote spoils its own line, not those that it would swallow."""
    numbered = enumerate(lines, 1)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while entry := (again.popleft() if again else next(numbered, None)):
            taken.append(entry)
            yield entry[1]

    while True:
        taken.clear()
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if any(cells := [cell.strip() for cell in cells]):
                    yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error as error:
            yield BadRow(taken[0][0], f"a quote is not closed or not doubled, or a cell is too long ({error})")
            again.extendleft(reversed(taken[1:]))


class Table:
    holds_only_text = True

    def __init__(self, text: IO[str], options: Options) -> None:
        csv.field_size_limit(MAX_SIGNAL_BYTES)
        self._text, self._options = text, options
        self._separator, self._header_line, self._header = self._find_header()
        self._keys = [options.key_for(name) or f"column_{place}" for place, name in enumerate(self._header, 1)]
        if twice := [key for key, count in Counter(self._keys).items() if count > 1]:
            raise Invalid(f"Line {self._header_line}: two columns are named {twice[0]}. Rename or remove one.")
        # Spreadsheets separate with semicolons where the comma is the decimal mark.
        self.usual_decimal = None if self._separator == ";" else "point"
        self.notes = []
        if self._header_line > 1:
            self.notes.append(f"The header is on line {self._header_line}, and nothing above it was imported.")

    def _find_header(self) -> tuple[str, int, list[str]]:
        self._text.seek(0)
        top = list(islice(self._text, HEADER_WITHIN))
        found = [(mark, *record) for mark in SEPARATORS for record in _records(top, mark) if isinstance(record, tuple)]

        header = self._options.header

        def fields_in(cells: list[str]) -> frozenset[str]:
            return header.known.intersection(map(self._options.key_for, cells))

        if headers := [entry for entry in found if fields_in(entry[2]) & {*header.one_is_needed}]:
            return max(headers, key=lambda entry: (len(fields_in(entry[2])), -entry[1]))
        widest = max((cells for *_, cells in found), key=len, default=[])
        needed = " or ".join(", ".join(header.one_is_needed).rsplit(", ", 1))
        cause = f"No header names a column {needed}. The likeliest has: {', '.join(widest)[:200]}."
        raise NeedsOption(cause, "rename", header.advice)

    def rows(self) -> Iterator[Row | BadRow]:
        self._text.seek(0)
        for record in _records(self._text, self._separator):
            if isinstance(record, BadRow):
                if record.line > self._header_line:
                    yield record
                continue
            line, cells = record
            # Joined files repeat their header.
            if line <= self._header_line or [cell.lstrip("\ufeff") for cell in cells] == self._header:
                continue
            if len(cells) == 1 and FENCE.fullmatch(cells[0]):
                continue
            if self._is_a_total(cells):
                yield BadRow(line, "this looks like a spreadsheet's total; remove it")
            elif any(cells[len(self._keys) :]):
                counts = f"it has {len(cells)} cells and the header has {len(self._keys)}"
                yield BadRow(line, f"{counts}; put quotes around a cell that holds {self._separator!r}")
            else:
                yield Row(line, {key: cell for key, cell in zip(self._keys, cells, strict=False) if cell})

    @staticmethod
    def _is_a_total(cells: list[str]) -> bool:
        label, *sums = filter(None, cells)
        return label.casefold().rstrip(":") in TOTALS and not any(map(str.isalpha, "".join(sums)))
