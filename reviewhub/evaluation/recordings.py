"""Recorded panels as CSV or JSON Lines: item, reviewer, family, verdict, confidence, truth."""

import re
from collections.abc import Iterator
from typing import IO

import numpy as np

from reviewers.autonomy.scorer import Voter
from reviewers.autonomy.votes import SIGN, Votes
from reviewhub.core.errors import Invalid, TooLarge
from reviewhub.evaluation.judging import Recording
from reviewhub.importing.formats import document_in
from reviewhub.importing.reading import TRUTH_WORDS, BadRow, Header, Options, Row, keyword
from reviewhub.importing.text import as_text

COLUMNS = ("item", "reviewer", "family", "verdict", "confidence", "truth")
HEADER = Header(frozenset(COLUMNS), ("verdict",), f"The header should be {','.join(COLUMNS)}.")
MOST_REVIEWERS = 100
NOTHING = {"", "-", "na", "n/a", "nan", "null", "none"}
CONFIDENCE = re.compile(r"(\d*[.,]?\d+(?:e-?\d+)?)\s*(%?)")


def _name(row: Row, column: str) -> str:
    value = row.values.get(column)
    if isinstance(value, dict | list):
        raise _refusal(row, f"the {column} must be a single value")
    return "" if value is None else str(value).strip()


def _cell(row: Row, column: str) -> str:
    text = keyword(_name(row, column))
    return "" if text in NOTHING else text


def _refusal(row: Row, cause: str) -> Invalid:
    return Invalid(f"Line {row.line}: {cause}.")


def _confidence(row: Row) -> float | None:
    if not (text := _cell(row, "confidence")):
        return None
    if found := CONFIDENCE.fullmatch(text):
        value = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
        if value <= 1:
            return value
    raise _refusal(row, f"the confidence {text!r} is not between 0 and 1. Write 90 in 100 as 0.9 or 90%")


def _rows(file: IO[bytes], encoding: str) -> Iterator[Row]:
    with as_text(file, encoding) as text:
        for row in document_in(text, "", Options(header=HEADER)).rows():
            if isinstance(row, BadRow):
                raise Invalid(f"Line {row.line}: {row.cause}.")
            yield row


def read_recording(file: IO[bytes], encoding: str = "utf-8") -> Recording:
    """Any bad row refuses the whole file, since a certificate must not rest on the rows that happened to be legible."""
    truths: dict[str, str] = {}
    families: dict[str, str] = {}
    reviews: dict[tuple[str, str], tuple[str, float | None]] = {}
    for row in _rows(file, encoding):
        item, reviewer = _name(row, "item"), _name(row, "reviewer")
        verdict, truth = _cell(row, "verdict"), _cell(row, "truth")
        truth = TRUTH_WORDS.get(truth, truth)
        if not item or not reviewer:
            raise _refusal(row, f"there is no {'reviewer' if item else 'item'}")
        if verdict not in SIGN:
            raise _refusal(row, f"the verdict {verdict!r} is not one of {', '.join(SIGN)}")
        if truth not in ("", "support", "oppose"):
            raise _refusal(row, f"the truth {truth!r} is not support, oppose or empty")
        if truth and truths.get(item) not in (None, "", truth):
            raise _refusal(row, f"the item {item!r} has two different truths")
        if "|" in reviewer:
            raise _refusal(row, "a reviewer's name may not hold |, which joins names in the decisions")
        review = verdict, _confidence(row)
        if reviews.setdefault((item, reviewer), review) != review:
            raise _refusal(row, f"{reviewer!r} has two different reviews of {item!r}")
        truths[item] = truth or truths.get(item, "")
        families.setdefault(reviewer, _cell(row, "family"))
        if len(families) > MOST_REVIEWERS:
            raise TooLarge(f"A recording may hold at most {MOST_REVIEWERS} reviewers.")
    if not reviews:
        raise Invalid("The file has a header but no rows.")
    rows = {item: row for row, item in enumerate(truths)}
    columns = {name: column for column, name in enumerate(sorted(families))}
    votes = Votes.of(len(rows), len(columns), [(rows[i], columns[r], *review) for (i, r), review in reviews.items()])
    voters = [Voter(name, name, families[name]) for name in columns]
    return Recording(list(rows), voters, votes, np.array([SIGN.get(truth, np.nan) for truth in truths.values()]))
