"""Which kind of file a text is."""

from collections.abc import Callable
from pathlib import PurePath
from typing import IO

from reviewhub.core.errors import Invalid
from reviewhub.importing.json_lines import JsonLines
from reviewhub.importing.reading import FENCE, Document, NeedsOption, Options
from reviewhub.importing.table import Table

KIND_OF_SUFFIX: dict[str, Callable[[IO[str], Options], Document]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), JsonLines),
    **dict.fromkeys((".csv", ".tsv"), Table),
}
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")


def refuse_workbook(name: str) -> None:
    if PurePath(name).suffix.lower() in WORKBOOKS:
        raise Invalid("This is a workbook. Save the sheet as CSV UTF-8.", field="file")


def document_in(text: IO[str], name: str, options: Options) -> Document:
    text.seek(0)
    if not (first := next((line for line in text if line.strip() and not FENCE.fullmatch(line.strip())), "")):
        raise Invalid("The file is empty.")
    if "\x00" in first:
        advice = "Save it as CSV UTF-8, or if it is UTF-16, pass --encoding utf-16."
        raise NeedsOption("This is not text.", "encoding", advice)
    by_content = JsonLines if first.lstrip().startswith(("{", "[")) else Table
    return KIND_OF_SUFFIX.get(PurePath(name).suffix.lower(), by_content)(text, options)
