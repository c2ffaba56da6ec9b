"""Blind votes as arrays: a row for each case, a column for each reviewer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
SIGN = {"support": 1.0, "qualify": 1.0, "oppose": -1.0, "abstain": 0.0}
Vote = tuple[int, int, str, float | None]  # Row, column, verdict, confidence.


@dataclass(frozen=True)
class Votes:
    side: Floats  # 1 for support, -1 for oppose, 0 for an abstention, and NaN where there is no review.
    confidence: Floats  # NaN where none was stated.

    @classmethod
    def of(cls, cases: int, reviewers: int, votes: Sequence[Vote]) -> Self:
        side, confidence = np.full((2, cases, reviewers), np.nan)
        if votes:
            rows, columns, verdicts, stated = zip(*votes, strict=True)
            side[rows, columns] = [SIGN[verdict] for verdict in verdicts]
            confidence[rows, columns] = np.array(stated, dtype=float)
        return cls(side, confidence)

    def __len__(self) -> int:
        return len(self.side)

    def __getitem__(self, rows: Any) -> "Votes":
        return Votes(self.side[rows], self.confidence[rows])


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)
