"""From a file's rows to signals."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cases.evidence import DATES as EVIDENCE_DATES
from reviewhub.core import documents
from reviewhub.core.errors import Invalid, Problem
from reviewhub.importing.columns import AttributeColumn, Dates, is_iso
from reviewhub.importing.reading import FIELDS, TRUTH, TRUTH_WORDS, Document, Options, Row, keyword

DATES = ("occurred_at", "expires_at")
LISTS = ("evidence", "effects", "depends_on")
OBJECTS = ("attributes", "priority_vector")
LONGEST_TRUTH = 16


@dataclass(frozen=True)
class Entry:
    row: Row
    signal: dict[str, Any]
    truth: str


def _from_cell(key: str, text: str) -> Any:
    if key == "evidence" and not re.match(r'\{\s*"|\[\s*[{"\]]', text):
        return text
    try:
        return documents.load(text)
    except Problem as problem:
        raise Invalid(f"{key}: {problem.detail}") from None


def _as_evidence(item: Any) -> Any:
    if not isinstance(item, str):
        return dict(item) if isinstance(item, dict) else item
    return {"url" if re.fullmatch(r"https?://\S+", item) else "text": item}


def _spelled_dates(evidence: Any) -> list[tuple[dict[str, Any], str]]:
    """Each item and key whose date is not ISO 8601, in which a year or a month alone will do for evidence."""
    items = [item for item in evidence or () if isinstance(item, dict)]
    texts = [(item, name) for item in items for name in EVIDENCE_DATES if isinstance(item.get(name), str)]
    return [
        (item, name) for item, name in texts if not (is_iso(item[name]) or re.fullmatch(r"\d{4}(-\d\d)?", item[name]))
    ]


def _truth(value: Any) -> str:
    word = keyword(value)
    if len(word) > LONGEST_TRUTH or isinstance(value, dict | list):
        raise Invalid(f"truth: must be a word of at most {LONGEST_TRUTH} characters, such as support or oppose")
    return TRUTH_WORDS.get(word, word)


class Translation:
    """Reads the document once when it is made, so that an ambiguous file is refused before any of it is stored."""

    def __init__(self, document: Document, domain: str, options: Options, on_row: Callable[[int], object]) -> None:
        self._domain, self._options, self._from_text = domain, options, document.holds_only_text
        self._dates = Dates(options.date_order)
        self._columns: dict[str, AttributeColumn] = {}
        self.total = 0
        other_domains = has_truth = False
        for row in document.rows():
            self.total += 1
            on_row(self.total)
            for key, value in row.values.items() if isinstance(row, Row) else ():
                if self._from_text and key not in FIELDS:
                    if key not in self._columns:
                        self._columns[key] = AttributeColumn(key, options.decimal, document.usual_decimal)
                    self._columns[key].see(row.line, value)
                elif key in DATES and isinstance(value, str):
                    self._dates.see(row.line, key, value.strip())
                elif key == "evidence":
                    with suppress(Problem):  # The second reading reports it.
                        for item, name in _spelled_dates(self._structured(key, value)):
                            self._dates.see(row.line, name, item[name].strip())
                has_truth |= TRUTH in (key, *(value if key == "attributes" and isinstance(value, dict) else ()))
                other_domains |= key == "domain" and value not in (domain, "", None)
        if options.past and self.total and not has_truth:
            raise Invalid("Past decisions need a column named truth, which says what people decided.")
        self._dates.settle()
        marks = {column.shown_mark for column in self._columns.values()} - {None}
        files_mark = marks.pop() if len(marks) == 1 else None
        self.notes = [*document.notes, *filter(None, (column.settle(files_mark) for column in self._columns.values()))]
        if other_domains:
            self.notes.append(f"Every row goes to {domain}. A row's own domain is kept as an attribute.")

    def entry_of(self, row: Row) -> Entry:
        values = {key: self._value(key, value) for key, value in row.values.items()}
        extra = {key: values.pop(key) for key in list(values) if key not in FIELDS}
        if (own_domain := values.pop("domain", None)) and own_domain != self._domain:
            extra["domain"] = own_domain
        attributes = values.pop("attributes", None) or {}
        if not isinstance(attributes, dict):
            raise Invalid("attributes: must be an object")
        if twice := [key for key in extra if attributes.get(key, extra[key]) != extra[key]]:
            raise Invalid(f"{twice[0]}: attributes holds another value under this name")
        attributes = attributes | extra
        for key in [key for key in attributes if self._options.key_for(key) == TRUTH]:
            values.setdefault(TRUTH, attributes.pop(key))
        truth = _truth(values.pop(TRUTH, None))
        if self._options.past and truth not in TRUTH_WORDS:
            raise Invalid(f"truth: a past decision needs one such as approved or rejected, not {truth or 'none'}")
        return Entry(row, values | {"domain": self._domain, "attributes": attributes}, truth)

    def _value(self, key: str, value: Any) -> Any:
        if isinstance(value, str):
            if key in self._columns:
                return self._columns[key].read(value)
            if key in DATES:
                return self._dates.read(key, value.strip()) if value.strip() else None
            if key in ("risk", "priority"):
                return value.strip().upper() or None
        value = self._structured(key, value)
        for item, name in _spelled_dates(value) if key == "evidence" else ():
            moment = self._dates.read(name, item[name].strip())
            item[name] = moment if re.search(r"(?i):|\d ?[ap]m\b", item[name]) else moment[:10]
        return value

    def _structured(self, key: str, value: Any) -> Any:
        if isinstance(value, str) and self._from_text and key in LISTS + OBJECTS:
            value = _from_cell(key, value)
        if key in LISTS and value is not None and not isinstance(value, list):
            value = [value] if value else []
        return [_as_evidence(item) for item in value] if key == "evidence" and value else value
