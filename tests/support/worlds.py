"""Simulated panels whose truth is known."""

from dataclasses import dataclass

import numpy as np

from reviewers.autonomy.scorer import Voter
from reviewers.autonomy.votes import Votes
from reviewhub.evaluation.judging import Recording

WORDS = {1: "support", -1: "oppose", 0: "abstain"}


@dataclass(frozen=True)
class World:
    """Each case has a difficulty that all reviewers share, which is what makes their errors go together."""

    skills: tuple
    correlation: float = 0.5
    support_rate: float = 0.5
    confident: bool = False

    def draw(self, cases, seed):
        random = np.random.default_rng(seed)
        truth = np.where(random.random(cases) < self.support_rate, 1.0, -1.0)
        shared, own = random.normal(size=(cases, 1)), random.normal(size=(cases, len(self.skills)))
        grasp = np.array(self.skills) + np.sqrt(self.correlation) * shared + np.sqrt(1 - self.correlation) * own
        side = np.sign(grasp) * truth[:, None] * (np.abs(grasp) > 0.05)
        stated = np.round(1 - 0.5 * np.exp(-np.abs(grasp + random.normal(0, 0.5, grasp.shape))), 2)
        voters = [Voter(f"model-{number}", f"model-{number}") for number in range(len(self.skills))]
        votes = Votes(side, stated if self.confident else np.full(side.shape, np.nan))
        return Recording([f"item-{seed}-{number}" for number in range(cases)], voters, votes, truth)


def as_rows(recording):
    yield ["item", "reviewer", "family", "verdict", "confidence", "truth"]
    for row, item in enumerate(recording.items):
        for column, voter in enumerate(recording.voters):
            side, stated = recording.votes.side[row, column], recording.votes.confidence[row, column]
            confidence = "" if np.isnan(stated) else str(stated)
            yield [item, voter.name, "", WORDS[side], confidence, WORDS[recording.truth[row]]]
