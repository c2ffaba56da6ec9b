"""EigenTrust over who endorsed whose records, with people as the seeds. Importing this loads numpy."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from reviewers.standing.rules.reputation import PEOPLE, Beta

BACK_TO_PEOPLE = 0.15
STEPS = 30
MOST_RECORDS = 2000


@dataclass(frozen=True)
class Endorsed:
    """One record, and for each who answered, whether they endorsed it."""

    author: str
    by: dict[str, bool]
    at: datetime


class Web:
    def __init__(self, records: Sequence[Endorsed]) -> None:
        self.records = records
        self.places = places = {PEOPLE: 0}
        self.authors = np.array([places.setdefault(record.author, len(places)) for record in records], dtype=int)
        self.record = np.repeat(np.arange(len(records)), [len(record.by) for record in records])
        names = [name for record in records for name in record.by]
        for name in dict.fromkeys(names):
            places.setdefault(name, len(places))
        self.voter = np.array([places[name] for name in names], dtype=int)
        self.aye = np.array([aye for record in records for aye in record.by.values()], dtype=bool)

    def trust(self) -> np.ndarray:
        """Sums to 1. An account that no chain of endorsements from a person reaches has none."""
        size = len(self.places)
        pairs, pair = np.unique(self.voter * size + self.authors[self.record], return_inverse=True)
        givers, takers = np.divmod(pairs, size)
        local = np.maximum(np.bincount(pair, np.where(self.aye, 1.0, -1.0)), 0) * (givers != takers)
        local /= np.maximum(np.bincount(givers, local, size), 1)[givers]
        trust: np.ndarray = np.zeros(size)
        for _ in range(STEPS):
            trust = (1 - BACK_TO_PEOPLE) * np.bincount(takers, trust[givers] * local, size)
            trust[0] = 1 - trust[1:].sum()
        return trust


def endorsements(records: Sequence[Endorsed]) -> dict[str, Beta]:
    """How each author's records fared among those who are trusted. Trust alone would reward sheer volume."""
    if not any(record.by for record in records):
        return {}
    web = Web(records)
    trust = web.trust()
    usual = trust[1:].sum() / max(np.count_nonzero(trust[1:]), 1)
    say = trust[web.voter] / (usual or 1)
    # Where a person answered, nobody else's view of that record counts.
    by_people = np.bincount(web.record, web.voter == 0, len(records)) > 0
    say = np.where(by_people[web.record], web.voter == 0, say)
    heard = np.maximum(np.bincount(web.record, say, len(records)), 1)
    good, bad = (
        np.bincount(web.authors[web.record], say * side / heard[web.record], len(web.places))
        for side in (web.aye, ~web.aye)
    )
    latest = {record.author: record.at for record in records}
    return {name: Beta(float(good[web.places[name]]), float(bad[web.places[name]]), at) for name, at in latest.items()}
