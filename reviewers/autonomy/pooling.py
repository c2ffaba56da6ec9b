"""Pooling votes whose errors go together. Ten copies of one reviewer are worth about one vote."""

from collections.abc import Sequence

import numpy as np

from reviewers.autonomy.priors import ANY_OTHER, SAME_MODEL
from reviewers.autonomy.votes import Floats

PRIOR_LABELS = 60  # The cold start counts for as much as this many labelled cases.


def assumed_correlation(models: Sequence[str]) -> Floats:
    names = np.array(models)
    correlation = np.where(names[:, None] == names, SAME_MODEL, ANY_OTHER)
    np.fill_diagonal(correlation, 1.0)
    return correlation


def error_correlation(evidence: Floats, truth: Floats, models: Sequence[str]) -> Floats:
    """Of the evidence within each class, drawn towards the cold start while labels are few."""
    noise = evidence.copy()
    for side in (truth > 0, truth < 0):
        if side.any():
            noise[side] -= noise[side].mean(axis=0)
    noise /= np.maximum(np.sqrt((noise**2).sum(axis=0)), 1e-9)
    seen = noise.T @ noise
    np.fill_diagonal(seen, 1.0)
    return (len(truth) * seen + PRIOR_LABELS * assumed_correlation(models)) / (len(truth) + PRIOR_LABELS)


def pooling_weights(correlation: Floats, strength: Floats) -> Floats:
    """What to multiply each vote's log-odds by. `strength` is how far each reviewer alone sets the classes apart."""
    return np.linalg.solve(correlation, strength) / strength


def independent_votes(correlation: Floats) -> float:
    return float(len(correlation) ** 2 / correlation.sum()) if len(correlation) else 0.0
