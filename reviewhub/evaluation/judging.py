"""The live scorer and certifier, run once over recorded reviews."""

from dataclasses import dataclass

import numpy as np

from reviewers.autonomy.ladder import Ladder
from reviewers.autonomy.scorer import Voter
from reviewers.autonomy.stopping import Run
from reviewers.autonomy.votes import Floats, Votes
from reviewhub.core.digests import digest

FITTED_SHARE = 0.3


@dataclass(frozen=True)
class Recording:
    items: list[str]
    voters: list[Voter]
    votes: Votes
    truth: Floats  # 1, -1, or NaN where it is not known.

    def __getitem__(self, rows: list[int]) -> "Recording":
        return Recording([self.items[row] for row in rows], self.voters, self.votes[rows], self.truth[rows])

    def labelled(self) -> "Recording":
        return self[np.flatnonzero(~np.isnan(self.truth)).tolist()]

    def seen_by(self, voters: list[Voter]) -> "Recording":
        """With a column for each of these voters, and none for any other."""
        own = {voter.name: column for column, voter in enumerate(self.voters)}
        columns = [own.get(voter.name, len(own)) for voter in voters]
        absent = np.full((len(self.items), 1), np.nan)
        side, confidence = (
            np.hstack([cells, absent])[:, columns] for cells in (self.votes.side, self.votes.confidence)
        )
        return Recording(self.items, voters, Votes(side, confidence), self.truth)


@dataclass(frozen=True)
class Certified:
    ladder: Ladder
    rung: int | None
    fitted_on: int
    tested_on: int
    test: Run | None
    test_errors: int = 0

    def decide(self, cases: Recording) -> Run:
        if self.rung is None:
            return Run(*np.zeros((3, len(cases.items))))
        return self.ladder.run(self.rung, cases.votes)

    def asked(self, cases: Recording, run: Run) -> list[list[str]]:
        """A reviewer with no recorded review of an item is not counted as asked."""
        order = self.ladder.scorer.order
        present = ~np.isnan(cases.votes.side)
        return [
            [cases.voters[column].name for column in order[: int(count)] if present[row, column]]
            for row, count in enumerate(run.asked)
        ]


def certify(history: Recording, limit: float) -> Certified:
    """The split follows a digest of each item's name, so neither the file's order nor its labels can bias it."""
    history = history.labelled()
    shuffled = sorted(range(len(history.items)), key=lambda row: digest(history.items[row]))
    cut = round(FITTED_SHARE * len(shuffled))
    fitting, testing = history[shuffled[:cut]], history[shuffled[cut:]]
    ladder = Ladder.fit(history.voters, fitting.votes, fitting.truth, limit, len(testing.items))
    rung = ladder.certify(testing.votes, testing.truth, limit)
    test = None if rung is None else ladder.run(rung, testing.votes)
    return Certified(ladder, rung, cut, len(testing.items), test, test.errors(testing.truth) if test else 0)


@dataclass(frozen=True)
class Result:
    method: str
    share: float
    error: float | None
    calls: float

    @classmethod
    def of(cls, method: str, decision: Floats, calls: float, truth: Floats) -> "Result":
        judged = (decision != 0) & ~np.isnan(truth)
        error = float(np.mean(decision[judged] != truth[judged])) if judged.any() else None
        return cls(method, float(np.mean(decision != 0)), error, calls)


def baselines(history: Recording, cases: Recording) -> list[Result]:
    """What people do without a certificate. None of these carries any guarantee."""
    side, present = np.nan_to_num(cases.votes.side), ~np.isnan(cases.votes.side)
    everyone = float(present.sum(axis=1).mean())
    total = side.sum(axis=1)
    unanimous = np.sign(total) * (np.abs(total) == present.sum(axis=1))
    known = history.labelled()
    best = int(np.argmax(np.nansum(known.votes.side * known.truth[:, None], axis=0)))
    return [
        Result.of("Majority vote", np.sign(total), everyone, cases.truth),
        Result.of("Unanimity", unanimous, everyone, cases.truth),
        Result.of(
            f"Best single reviewer: {cases.voters[best].name}", side[:, best], present[:, best].mean(), cases.truth
        ),
    ]
