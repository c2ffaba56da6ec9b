"""A frozen scorer: whom to ask in what order, and the log-odds of support after each answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from reviewers.autonomy.calibration import Calibration, base_log_odds
from reviewers.autonomy.pooling import error_correlation, pooling_weights
from reviewers.autonomy.regression import fit_logistic
from reviewers.autonomy.votes import Floats, Votes

WEIGHT_SPREAD = 0.4
BIAS_SPREAD = 0.3


@dataclass(frozen=True)
class Voter:
    name: str
    model: str  # Voters with the same model are assumed to err alike until labels say otherwise.
    family: str = ""
    provider: str = ""
    price: float = 1.0


@dataclass(frozen=True)
class Scorer:
    order: tuple[int, ...]
    calibrations: tuple[Calibration, ...]
    stages: tuple[tuple[float, ...], ...]  # After n answers: a bias, then a weight for each of the n.

    @classmethod
    def fit(cls, voters: Sequence[Voter], votes: Votes, truth: Floats) -> Self:
        columns = range(len(voters))
        calibrations = [Calibration.fit(votes.side[:, n], votes.confidence[:, n], truth) for n in columns]
        evidence = _evidence(calibrations, votes)
        correlation = error_correlation(evidence, truth, [voter.model for voter in voters])
        strength = np.sqrt((np.sum(evidence**2, axis=0) + 1) / (len(truth) + 1))
        base = base_log_odds(truth)

        def pooled(asked: list[int]) -> tuple[Floats, float]:
            expected = np.maximum(pooling_weights(correlation[np.ix_(asked, asked)], strength[asked]), 0)
            features = np.column_stack([np.ones(len(truth)), evidence[:, asked]])
            spread = np.array([BIAS_SPREAD, *[WEIGHT_SPREAD] * len(asked)])
            return fit_logistic(features, truth, np.array([base, *expected]), spread)

        order: list[int] = []
        stages, loss = [], pooled([])[1]
        while len(order) < len(voters):
            tried = {n: pooled([*order, n]) for n in columns if n not in order}
            gains = {n: loss - after for n, (_, after) in tried.items()}
            best = max(tried, key=lambda n: (max(gains[n], 0) / voters[n].price, gains[n], -n))
            order.append(best)
            weights, loss = tried[best]
            stages.append(tuple(round(float(weight), 4) for weight in weights))
        return cls(tuple(order), tuple(calibrations), tuple(stages))

    def scores(self, votes: Votes) -> Floats:
        """A column for each stage. It rests only on the reviewers up to that stage, and a missing one adds nothing."""
        evidence = _evidence(self.calibrations, votes)[:, self.order]
        return np.column_stack([stage[0] + evidence[:, : len(stage) - 1] @ stage[1:] for stage in self.stages])


def _evidence(calibrations: Sequence[Calibration], votes: Votes) -> Floats:
    return np.column_stack([c.evidence(votes.side[:, n], votes.confidence[:, n]) for n, c in enumerate(calibrations)])
