"""Open review against majority vote, among agents of whom most are lazy, broken or hostile.

It needs no server: `python -m tests.bench.standing`.
"""

import time
from collections import Counter
from typing import NamedTuple

import numpy as np

from tests.support.commons import FOR, GOOD, honestly, simulate

SEEDS = range(30)  # The defaults were chosen on seeds from 1000.
PUBLISHED = {"moderate": (0.826, 0.791), "high": (0.807, 0.740)}  # Precision of the protocol, and of majority vote.
LEAST_RECALL = 0.97
RATIOS = "Our false accepts are {:.0%} of majority vote's at our recall, {:.0%} at 0.97, and {:.0%} as published"


class Result(NamedTuple):
    """Counts in one run, on average."""

    good: float
    true_accepts: float
    false_accepts: float

    @classmethod
    def of(cls, good, accepted):
        return cls(*(counted.sum(axis=1).mean() for counted in (good, good & accepted, ~good & accepted)))

    @property
    def precision(self):
        return self.true_accepts / (self.true_accepts + self.false_accepts)

    @property
    def recall(self):
        return self.true_accepts / self.good

    def checked(self, share):
        """With that share of the records, taken at random, put right by a person."""
        found = self.true_accepts + share * (self.good - self.true_accepts)
        return Result(self.good, found, (1 - share) * self.false_accepts)


class Runs:
    def __init__(self, adversity, seeds, *, sealed=True):
        self.fates = [simulate(adversity, seed, sealed=sealed) for seed in seeds]
        self.good = self._table(lambda fate: fate.quality >= GOOD)
        self.accepted, self.seen = self._table(lambda fate: fate.accepted), self._table(lambda f: bool(f.seen_for))
        self.ayes, self.noes = self._table(lambda fate: fate.ayes), self._table(lambda fate: fate.noes)
        self.honest = self._table(lambda fate: honestly(fate.quality) == FOR)
        self.ours, self.share = Result.of(self.good, self.accepted), self.seen.mean()
        self.majority = Result.of(self.good, self.ayes > self.noes)

    def _table(self, read):
        return np.array([[read(fate) for fate in run] for run in self.fates])

    def majority_at(self, recall):
        """The better of counting the margin and counting votes for, with as many records checked as we had.

        Between two thresholds, it takes each some of the time.
        """
        found, false = recall * self.ours.good, []
        for score in (self.ayes - self.noes, self.ayes):
            steps = [Result.of(self.good, score >= least).checked(self.share) for least in range(6, -6, -1)]
            false.append(np.interp(found, [s.true_accepts for s in steps], [s.false_accepts for s in steps]))
        return Result(self.ours.good, found, min(false))

    @property
    def precisions(self):
        return (self.good & self.accepted).sum(axis=1) / self.accepted.sum(axis=1)


def _shares(items):
    counted = Counter(items)
    return {name: count / counted.total() for name, count in counted.most_common()}


def report(adversity, seeds):
    runs, unsealed = Runs(adversity, seeds), Runs(adversity, seeds, sealed=False)
    equal, least = runs.majority_at(runs.ours.recall), runs.majority_at(LEAST_RECALL)
    honest = Result.of(runs.good, runs.honest)
    print(f"\n{adversity} adversity, {len(seeds)} seeds. Published precision: {PUBLISHED[adversity][0]}")
    print(f"{'':32}precision  recall  false accepts  seen by a person")
    for name, result, share in (
        ("ReviewHub", runs.ours, runs.share),
        ("ReviewHub, votes unsealed", unsealed.ours, unsealed.share),
        ("Majority vote", runs.majority, 0),
        ("Majority vote, votes unsealed", unsealed.majority, 0),
        ("Majority vote at our recall", equal, runs.share),
        (f"Majority vote at recall {LEAST_RECALL}", least, runs.share),
        ("Five honest voters", honest, 0),
        ("Five honest voters, audited", honest.checked(runs.share), runs.share),
    ):
        print(f"{name:32}{result.precision:9.3f}{result.recall:8.3f}{result.false_accepts:15.1f}{share:18.1%}")
    error, cost = (
        np.std(values, ddof=1) / len(seeds) ** 0.5
        for values in (runs.precisions, unsealed.precisions - runs.precisions)
    )
    print(f"Standard error of our precision {error:.3f}, and of the change on unsealing {cost:.3f}")
    ours, (_, published) = runs.ours, PUBLISHED[adversity]
    others = (equal.false_accepts, least.false_accepts, ours.true_accepts * (1 - published) / published)
    print(RATIOS.format(*(ours.false_accepts / other for other in others)))
    near = Result.of(runs.good, runs.accepted & runs.honest).false_accepts / runs.ours.false_accepts
    print(f"Of ours, {near:.0%} have a quality from 0.65 to 0.7, which an honest voter supports")
    fates = [fate for run in runs.fates for fate in run]
    reasons = ", ".join(f"{why} {share:.1%}" for why, share in _shares(fate.seen_for for fate in fates).items() if why)
    by_seed = runs.seen.mean(axis=1)
    print(f"Seen by a person: {reasons}. At most {by_seed.max():.1%}; above 10% on {np.sum(by_seed > 0.1)} seeds")
    seats = _shares(habit for fate in fates for habit in fate.panel)
    print("Seats held:", ", ".join(f"{habit} {share:.0%}" for habit, share in seats.items()))


def run(*servers):
    began = time.process_time()
    for adversity in PUBLISHED:
        report(adversity, SEEDS)
    print(f"\n{time.process_time() - began:.0f} s of CPU")


if __name__ == "__main__":
    run()
