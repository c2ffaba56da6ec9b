"""Evidence as snapshots within a case."""

from collections import defaultdict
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


class _Held:
    """A case's evidence, indexed once for however many signals a batch adds to it."""

    def __init__(self, items: Sequence[Evidence]) -> None:
        self.known: dict[tuple[Any, ...], Evidence] = {}
        self.unchanged: dict[str, list[Evidence]] = defaultdict(list)  # By URL.
        self.add(items)

    def add(self, items: Sequence[Evidence]) -> None:
        for item in items:
            self.known[_identity(item)] = item
            if item.url and item.text and not item.changed_in:
                self.unchanged[item.url].append(item)

    def note_changes(self, added: Sequence[Evidence], sent: Sequence[EvidenceItem]) -> None:
        """Two passages sent together may well share a page, so only what arrived before, and not again, has changed."""
        again = {(item.url, item.text) for item in sent}
        for url, number in {new.url: new.number for new in reversed(added) if new.text}.items():
            for old in self.unchanged.pop(url, ()):
                if (url, old.text) in again:
                    self.unchanged[url].append(old)
                else:
                    old.changed_in = number


def _held_in(work: Work, case: Case) -> _Held:
    if (key := f"evidence in {case.id}") not in work.shared:
        work.shared[key] = _Held(evidence_of(work, case))
    held: _Held = work.shared[key]
    return held


def unseen(work: Work, case: Case, items: Sequence[EvidenceItem]) -> list[EvidenceItem]:
    known = _held_in(work, case).known if items else {}
    return list({_identity(item): item for item in items if _identity(item) not in known}.values())


def require_room(work: Work, case: Case, items: Sequence[EvidenceItem]) -> None:
    if case.evidence_count + len(unseen(work, case, items)) > MOST_IN_A_CASE:
        raise TooLarge(f"A case holds at most {MOST_IN_A_CASE:,} evidence items.", field="evidence")


def attach(
    work: Work, case: Case, items: Sequence[EvidenceItem], actor: str, *, revision: int, in_round: int = 0
) -> tuple[list[Evidence], list[Evidence]]:
    """Returns the row that holds each item, and those among them that are new. The caller seals the new ones."""
    if not items:
        return [], []
    held, added = _held_in(work, case), []
    known = held.known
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
    held.note_changes(added, items)
    held.add(added)
    return [known[_identity(item)] for item in items], added
