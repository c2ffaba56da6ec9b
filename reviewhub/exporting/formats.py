"""Rows as CSV, for spreadsheets, and as JSON Lines, which is exact."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson

FORMULA = r"\s*[-=+@－＝＋＠]|[\t\r\n]"
LOSES_DIGITS = r"\s*(0\d+|\d{12,}|[\d.]+[eE][-+]?\d+)\s*\Z"
BECOMES_A_DATE = r"\s*\d{1,4}([-/]\d{1,2}){1,2}\s*\Z"
NOT_READ_AS_TEXT = re.compile(f"{FORMULA}|{LOSES_DIGITS}|{BECOMES_A_DATE}")

Rows = Iterable[Sequence[Any]]


def as_cell(value: Any) -> Any:
    """An apostrophe goes before text that a spreadsheet would run, or turn into something else."""
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%SZ}"
    if isinstance(value, list | dict):
        return orjson.dumps(value).decode() if value else ""
    return f"'{value}" if isinstance(value, str) and NOT_READ_AS_TEXT.match(value) else value


def _csv_head(columns: Sequence[str]) -> bytes:
    # Without the mark, Excel reads the file in the machine's own code page.
    return codecs.BOM_UTF8 + ",".join(columns).encode() + b"\r\n"


def _csv(columns: Sequence[str], rows: Rows) -> bytes:
    text = io.StringIO()
    # All text is quoted, as a spreadsheet may also split at a semicolon or a tab, and a formula could follow one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(as_cell, row) for row in rows)
    return text.getvalue().encode()


def _json_lines(columns: Sequence[str], rows: Rows) -> bytes:
    records = ({name: None if cell == "" else cell for name, cell in zip(columns, row, strict=True)} for row in rows)
    return b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z) for record in records)


@dataclass(frozen=True)
class Format:
    content_type: str
    head: Callable[[Sequence[str]], bytes]
    body: Callable[[Sequence[str], Rows], bytes]


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", _csv_head, _csv),
    "jsonl": Format("application/jsonl", lambda columns: b"", _json_lines),
}
