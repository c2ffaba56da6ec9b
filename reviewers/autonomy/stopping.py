"""When to stop asking: decide once the score is high enough, and give up once answers are not worth their calls."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reviewers.autonomy.votes import Flags, Floats, sigmoid

GRID = np.linspace(0, 12, 241)
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True)
class Run:
    decision: Floats  # 1 to support, -1 to oppose, 0 for a person.
    asked: Floats  # How many reviewers, counted along the scorer's order.
    score: Floats

    @property
    def decided(self) -> Flags:
        return self.decision != 0  # type: ignore[no-any-return]

    def errors(self, truth: Floats) -> int:
        return int(np.sum(self.decided & (self.decision != truth)))


@dataclass(frozen=True)
class Bounds:
    """For each stage: decide if the score's size is at least `decide`, and hand over if it is below `give_up`."""

    decide: tuple[float, ...]
    give_up: tuple[float, ...]

    @classmethod
    def plan(cls, threshold: float, moves: Floats, call_price: float, fewest: int = 1) -> Self:
        """Backward induction. `moves` is how far each later answer tends to move the score.

        Deciding a case is worth 1 less its chance of error, weighed so that `threshold` just breaks even.
        """
        deciding = 1 - sigmoid(-GRID) * (1 + np.exp(threshold))
        stopping = np.maximum(deciding, 0)
        value, decide, give_up = stopping, [threshold], [threshold]
        for move in moves[::-1]:
            # Evidence drifts towards the true side by half of its variance.
            towards, away = (
                np.interp(np.abs(GRID[:, None] + drift + move * _NODES), GRID, value) @ _WEIGHTS / _WEIGHTS.sum()
                for drift in (move**2 / 2, -(move**2) / 2)
            )
            asking = sigmoid(GRID) * towards + sigmoid(-GRID) * away - call_price
            worth = GRID[asking > stopping]
            decide.append(max(float(worth[-1]), threshold) if len(worth) else threshold)
            give_up.append(min(float(worth[0]), threshold) if len(worth) else threshold)
            value = np.maximum(stopping, asking)
        decide.reverse()
        give_up.reverse()
        # Giving up before a decision is even allowed would waste the calls already made.
        give_up[: fewest - 1] = [0.0] * len(give_up[: fewest - 1])
        return cls(tuple(round(size, 3) for size in decide), tuple(round(size, 3) for size in give_up))

    def run(self, scores: Floats, may_decide: Flags) -> Run:
        """`may_decide` is false at a stage where the answers so far are not enough, whatever they score."""
        size = np.abs(scores)
        decides = (size >= self.decide) & may_decide
        stops = decides | (size < self.give_up)
        stops[:, -1] = True
        stage, rows = stops.argmax(axis=1), np.arange(len(scores))
        score = scores[rows, stage]
        return Run(np.sign(score) * decides[rows, stage], stage + 1.0, score)
