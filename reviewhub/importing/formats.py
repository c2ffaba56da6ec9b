"""Which kind of file a text is."""

import re
from pathlib import PurePath
from typing import IO

from reviewhub.core.errors import Invalid
from reviewhub.importing.json_lines import JsonLines, JsonList
from reviewhub.importing.reading import FENCE, Document, NeedsOption, Options
from reviewhub.importing.table import Table

JSON_SUFFIXES, TABLE_SUFFIXES = (".jsonl", ".ndjson", ".json"), (".csv", ".tsv")
# A list, or an object that goes on below, as `jq` writes them.
SPANS_LINES = re.compile(r"\[\s*([{\]]|$)|\{$")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def refuse_workbook(name: str) -> None:
    if PurePath(name).suffix.lower() in WORKBOOKS:
        raise Invalid("This is a workbook. Save the sheet as CSV UTF-8.", field="file")


def document_in(text: IO[str], name: str, options: Options) -> Document:
    text.seek(0)
    starts = iter(lambda: text.readline(10_000), "")  # A JSON list may be all one line.
    if not (first := next((line for line in starts if line.strip() and not FENCE.fullmatch(line.strip())), "")):
        raise Invalid("The file is empty.")
    if "\x00" in first:
        advice = "Save it as CSV UTF-8, or if it is UTF-16, pass --encoding utf-16."
        raise NeedsOption("This is not text.", "encoding", advice)
    suffix, first = PurePath(name).suffix.lower(), first.strip()
    if suffix in TABLE_SUFFIXES or not (suffix in JSON_SUFFIXES or first.startswith(("{", "["))):
        return Table(text, options)
    return (JsonList if SPANS_LINES.match(first) else JsonLines)(text, options)
