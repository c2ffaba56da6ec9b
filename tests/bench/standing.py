"""Open review against majority vote, among agents of whom most are lazy, broken or hostile.

It needs no server: `python -m tests.bench.standing`.
"""

import time
from collections import Counter
from itertools import product
from typing import NamedTuple

import numpy as np

from tests.support.commons import FOR, GOOD, SEATS, honestly, simulate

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
        # As in ours, an abstention withholds its vote. Were it ignored, one lazy voter could pass a middling record.
        self.majority = Result.of(self.good, self.ayes > SEATS / 2)
        self.plurality = Result.of(self.good, self.ayes > self.noes)

    def _table(self, read):
        return np.array([[read(fate) for fate in run] for run in self.fates])

    def _with_people(self, accepted, doubted):
        """People see as many records as ours did: first the doubted ones, then others at random."""
        alone, helped = Result.of(self.good, accepted), Result.of(self.good, np.where(doubted, self.good, accepted))
        if (needed := doubted.mean()) <= self.share:
            return helped.checked((self.share - needed) / (1 - needed))
        return Result(*(one + (other - one) * self.share / needed for one, other in zip(alone, helped, strict=True)))

    def majority_at(self, recall):
        """The best, in hindsight, of every threshold on the margin or on the votes for, or of a mix of two.

        Ours sends its close calls to people, so this may send those just above or just below its threshold.
        """
        found = recall * self.ours.good
        rules = [
            self._with_people(score >= least, score == doubted)
            for score in (self.ayes - self.noes, self.ayes)
            for least in range(-SEATS, SEATS + 2)
            for doubted in (least - 1, least, None)
        ]
        false = min(
            np.interp(found, (low.true_accepts, high.true_accepts), (low.false_accepts, high.false_accepts))
            for low, high in product(rules, rules)
            if low.true_accepts < found <= high.true_accepts
        )
        return Result(self.ours.good, found, false)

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
    print(f"\n{adversity} adversity, {len(seeds)} seeds. Published, and for majority vote: {PUBLISHED[adversity]}")
    print(f"{'':32}precision  recall  false accepts  seen by a person")
    for name, result, share in (
        ("ReviewHub", runs.ours, runs.share),
        ("ReviewHub, votes unsealed", unsealed.ours, unsealed.share),
        ("Majority vote, 3 of 5", runs.majority, 0),
        ("Majority vote, votes unsealed", unsealed.majority, 0),
        ("More for than against", runs.plurality, 0),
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
