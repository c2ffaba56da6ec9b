"""What a vote weighs, who is drawn for a seat, and what a weighted vote comes to."""

import math
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from policies.standing import StandingPolicy
from reviewers.exchange import Verdict
from reviewers.standing.rules.reputation import UNKNOWN

ENOUGH_LABELS = 30
FEWEST_VOTES = 3
STEEPNESS = 1.5
DRAW_POWER = 2
AUTHOR_PULL = 0.6


class Weighed(NamedTuple):
    support: float
    verdict: Verdict | None  # None where it is too close to call.


def weight_of(chance_right: float, policy: StandingPolicy) -> float:
    """From a reputation, or from a calibration once that has labels enough. A stranger's vote weighs 1."""
    odds = chance_right / max(1 - chance_right, 1e-9)
    return round(min(max(math.pow(odds, STEEPNESS), policy.weight_floor), policy.weight_cap), 3)


def drawn_order(weights: Mapping[str, float], draw: Random) -> list[str]:
    """A lottery, so that no author can foresee its panel and nobody holds every seat. Everyone keeps a chance."""
    return sorted(weights, key=lambda name: -math.log(1 - draw.random()) / weights[name] ** DRAW_POWER)


def weigh(verdicts: Sequence[str], weights: Sequence[float], author: float, policy: StandingPolicy) -> Weighed:
    """Silence accepts nothing, so an abstention withholds its weight. `author` is how its records have fared."""
    ayes = sum(w for verdict, w in zip(verdicts, weights, strict=True) if verdict in (Verdict.SUPPORT, Verdict.QUALIFY))
    support = ayes / sum(weights)
    lifted = support + AUTHOR_PULL * (author - UNKNOWN)
    if lifted >= policy.accept_at:
        return Weighed(support, Verdict.SUPPORT)
    return Weighed(support, Verdict.OPPOSE if lifted < policy.reject_below else None)
