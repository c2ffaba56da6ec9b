"""A case's blind answers in the order of a roster. Live decisions, audits and training all read them from here."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cases.models import Call

WARNINGS = ("critical", "flagged_evidence", "propose_quarantine")


class Entry(NamedTuple):
    verdict: str | None = None  # None for a seat that has given no review.
    confidence: float | None = None
    warns: bool = False


Sheet = Sequence[Entry]


def warns(call: Call, risk: str) -> bool:
    """Whether the review holds something that a person must see, whatever its verdict."""
    return any(call.body.get(key) for key in WARNINGS) or call.body.get("risk", risk) > risk


def sheet_of(roster: Sequence[Sequence[str]], blind: Iterable[Call], risk: str) -> list[Entry]:
    given = {(c.role, c.version): Entry(c.verdict, c.confidence, warns(c, risk)) for c in blind if c.is_review}
    return [given.get((role, version), Entry()) for role, version in roster]
