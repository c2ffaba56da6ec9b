"""Evidence as snapshots within a case."""

from collections.abc import Sequence
from typing import Any

from cases.models import Case, Evidence
from cases.work import Work
from policies.signal import EvidenceItem
from policies.steering import addresses_reviewer
from reviewhub.core.errors import TooLarge

MOST_IN_A_CASE = 1000
DATES = ("published_at", "observed_at", "valid_from", "valid_until")


def evidence_of(work: Work, case: Case) -> list[Evidence]:
    return sorted(work.of(case, Evidence), key=lambda item: item.number) if case.evidence_count else []


def dates_of(item: EvidenceItem) -> dict[str, str]:
    return {name: value for name in DATES if (value := getattr(item, name))}


def _identity(item: Evidence | EvidenceItem) -> tuple[Any, ...]:
    """Seeing the same thing again, later, is no new evidence."""
    dates = item.dates if isinstance(item, Evidence) else dates_of(item)
    fixed = tuple(dates.get(name) for name in DATES if name != "observed_at")
    return item.source, item.text, item.url, item.primary, str(item.sensitivity), fixed


def unseen(work: Work, case: Case, items: Sequence[EvidenceItem]) -> list[EvidenceItem]:
    known = {_identity(item) for item in evidence_of(work, case)} if items else set()
    return list({_identity(item): item for item in items if _identity(item) not in known}.values())


def require_room(work: Work, case: Case, items: Sequence[EvidenceItem]) -> None:
    if case.evidence_count + len(unseen(work, case, items)) > MOST_IN_A_CASE:
        raise TooLarge(f"A case holds at most {MOST_IN_A_CASE:,} evidence items.", field="evidence")


def attach(
    work: Work, case: Case, items: Sequence[EvidenceItem], actor: str, *, revision: int, in_round: int = 0
) -> tuple[list[Evidence], list[Evidence]]:
    """Returns the row that holds each item, and those among them that are new. The caller seals the new ones."""
    earlier = evidence_of(work, case) if items else []
    known = {_identity(item): item for item in earlier}
    added = []
    for item in items:
        if (identity := _identity(item)) in known:
            continue
        case.evidence_count += 1
        known[identity] = row = Evidence(
            case_id=case.id,
            number=case.evidence_count,
            revision=revision,
            round=in_round,
            added_by=actor,
            added_at=work.now,
            source=item.source,
            text=item.text,
            url=item.url,
            dates=dates_of(item),
            primary=item.primary,
            sensitivity=item.sensitivity.value,
            flagged=addresses_reviewer(item.text) or addresses_reviewer(item.source),
        )
        case.flagged |= row.flagged
        added.append(work.add(row))
    # Two passages sent together may well share a page, so only what arrived before, and not again, counts as changed.
    sent = {(item.url, item.text) for item in items}
    for old in earlier:
        if old.url and old.text and not old.changed_in and (old.url, old.text) not in sent:
            old.changed_in = next((new.number for new in added if new.url == old.url and new.text), None)
    return [known[_identity(item)] for item in items], added
