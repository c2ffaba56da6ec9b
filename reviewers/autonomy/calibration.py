"""What one reviewer's vote is worth as evidence, in log-odds."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reviewers.autonomy.priors import CAUTIOUS, LEAST_STATED, MOST_STATED, USUAL_CONFIDENCE
from reviewers.autonomy.regression import fit_logistic
from reviewers.autonomy.votes import Floats, sigmoid

SPREAD = np.array([1.0, 0.5, 0.3, 0.3])
NEAR_OVERALL = 0.4  # How far a reviewer's record in one place may stray from its overall one, as a share of SPREAD.


def features_of(side: Floats, confidence: Floats) -> Floats:
    stated = np.clip(confidence, LEAST_STATED, MOST_STATED)
    sureness = np.nan_to_num(np.log(stated / (1 - stated)) - USUAL_CONFIDENCE)
    taken = np.nan_to_num(side)
    return np.stack([taken, taken * sureness, np.abs(taken), side == 0], axis=-1)


def base_log_odds(truth: Floats) -> float:
    return float(np.log((np.sum(truth > 0) + 2) / (np.sum(truth < 0) + 2)))


@dataclass(frozen=True)
class Calibration:
    weights: tuple[float, ...] = CAUTIOUS
    labels: int = 0

    @classmethod
    def fit(cls, side: Floats, confidence: Floats, truth: Floats, overall: "Calibration | None" = None) -> Self:
        """`overall` is what to fall back on while these labels are few."""
        prior, spread = (overall.weights, SPREAD * NEAR_OVERALL) if overall else (CAUTIOUS, SPREAD)
        weights, _ = fit_logistic(features_of(side, confidence), truth, np.array(prior), spread, base_log_odds(truth))
        return cls(tuple(round(float(weight), 4) for weight in weights), int(np.sum(~np.isnan(side))))

    def evidence(self, side: Floats, confidence: Floats) -> Floats:
        return np.asarray(features_of(side, confidence) @ np.array(self.weights))

    def chance_right(self, side: Floats, confidence: Floats, base: float = 0.0) -> Floats:
        return sigmoid(side * (base + self.evidence(side, confidence)))
