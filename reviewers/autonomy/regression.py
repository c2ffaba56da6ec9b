"""Logistic regression with a Gaussian prior, so that with no labels the answer is the prior itself."""

import numpy as np

from reviewers.autonomy.votes import Floats, sigmoid

MOST_STEPS = 50


def fit_logistic(
    features: Floats, truth: Floats, prior: Floats, spread: Floats, offset: Floats | float = 0.0
) -> tuple[Floats, float]:
    """The most probable weights, and their penalised loss. `truth` is 1 or -1; `spread` is the prior's deviation."""
    precision, weights = 1 / spread**2, prior.astype(float)

    def loss(tried: Floats) -> float:
        misfit = np.logaddexp(0, -truth * (features @ tried + offset)).sum()
        return float(misfit + precision @ (tried - prior) ** 2 / 2)

    current = loss(weights)
    for _ in range(MOST_STEPS):
        chance = sigmoid(features @ weights + offset)
        gradient = features.T @ (chance - (truth > 0)) + precision * (weights - prior)
        curvature = (features.T * (chance * (1 - chance))) @ features + np.diag(precision)
        step = np.linalg.solve(curvature, gradient)
        # Newton's step overshoots when the classes can be told apart perfectly.
        while (tried := loss(weights - step)) > current + 1e-9:
            step /= 2
        weights, gain, current = weights - step, current - tried, tried
        if gain < 1e-4:
            break
    return weights, current
