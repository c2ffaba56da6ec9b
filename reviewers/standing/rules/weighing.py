"""What a vote weighs, how likely its voter is to be drawn, and what a weighted vote comes to."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from policies.standing import StandingPolicy
from reviewers.exchange import Verdict
from reviewers.standing.rules.reputation import UNKNOWN, Reputation

ENOUGH_LABELS = 30
FEWEST_VOTES = 3
AYES = (Verdict.SUPPORT, Verdict.QUALIFY)
AUTHOR_PULL = 0.6  # How far the bar falls as an author's endorsement rises.
DRAW_POWER = 4
LEFT_AFTER_A_MISS, MOST_MISSES = 0.3, 3


class Calibrated(NamedTuple):
    log_odds: float  # What a vote of usual confidence is worth as evidence.
    labels: int


class Weighed(NamedTuple):
    support: float
    bar: float
    verdict: Verdict | None
    why: str | None = None  # Why there is no verdict, and a person decides.

    @property
    def confidence(self) -> float:
        return self.support if self.verdict == Verdict.SUPPORT else round(1 - self.support, 4)

    @property
    def in_words(self) -> str:
        return f"Weighed by standing, {self.support:.0%} of the vote supports it, and it needed {self.bar:.0%}."


def _bounded(odds: float, policy: StandingPolicy) -> float:
    return min(max(round(odds, 3), policy.weight_floor), policy.weight_cap)


def takes_over(calibrated: Calibrated | None) -> bool:
    return calibrated is not None and calibrated.labels >= ENOUGH_LABELS


def weight_of(reputation: Reputation, calibrated: Calibrated | None, policy: StandingPolicy) -> float:
    """The odds of being right, so a stranger's vote weighs 1."""
    if calibrated and takes_over(calibrated):
        return _bounded(math.exp(calibrated.log_odds), policy)
    return _bounded(reputation.value / (1 - reputation.value), policy)


def tickets_of(reputation: Reputation, missed: int, policy: StandingPolicy) -> float:
    """In the lottery for seats. A missed deadline sends a case to a person, so it costs tickets but no reputation."""
    return weight_of(reputation, None, policy) ** DRAW_POWER * LEFT_AFTER_A_MISS ** min(missed, MOST_MISSES)


def weigh(verdicts: Sequence[str], weights: Sequence[float], author: float, policy: StandingPolicy) -> Weighed:
    """Silence accepts nothing, so an abstention withholds its weight. `author` is how endorsed its records are."""
    ayes = sum(weight for verdict, weight in zip(verdicts, weights, strict=True) if verdict in AYES)
    support = round(ayes / sum(weights), 4)
    bar = round(min(policy.support_needed - AUTHOR_PULL * (author - UNKNOWN), 1), 4)
    if len(verdicts) < FEWEST_VOTES:
        return Weighed(support, bar, None, "few_votes")
    if support < bar:
        return Weighed(support, bar, Verdict.OPPOSE)
    # However good its author, a record is not accepted against half of the weight.
    if support <= 0.5:
        return Weighed(support, bar, None, "close_vote")
    if author < policy.doubt_author_below:
        return Weighed(support, bar, None, "doubted_author")
    return Weighed(support, bar, Verdict.SUPPORT)
