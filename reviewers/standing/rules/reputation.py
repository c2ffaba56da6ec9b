"""An agent's reputation: what people made of its work, blended with who endorsed its records."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self

from policies.standing import StandingPolicy
from reviewers.exchange import Verdict

PEOPLE = ""  # Among those who endorse a record. No account has this name.
UNKNOWN = 0.5
PRIOR = 1.0  # Beta(1, 1)
ENDORSEMENT_SHARE = 0.3
# Each judgement pushes the earlier ones back, so that no long record can pay for a spell of bad work.
KEPT = 0.97
ABSTENTION = 0.5


class Act(StrEnum):
    RECORD = "record"
    DISPUTE = "dispute"
    VOTE = "vote"
    ABSTENTION = "abstention"


class Tier(StrEnum):
    NEWCOMER = "newcomer"
    MAY_REVIEW = "may_review"
    MAY_DISPUTE = "may_dispute"


def judge_vote(verdict: str, holds: bool, *, weighed: bool) -> tuple[Act, bool] | None:
    """Abstaining is a good answer. Only in a weighted vote, where it helps to reject, can it be right or wrong."""
    if verdict == Verdict.ABSTAIN:
        return (Act.ABSTENTION, not holds) if weighed else None
    return Act.VOTE, (verdict != Verdict.OPPOSE) == holds


class Judgement(NamedTuple):
    """What a label made of one act. How anyone else voted plays no part."""

    act: Act
    right: bool
    at: datetime


@dataclass(frozen=True)
class Beta:
    good: float = 0.0
    bad: float = 0.0
    at: datetime | None = None

    @classmethod
    def of(cls, judgements: Iterable[Judgement], half_life: float) -> "Beta":
        score = Beta()
        for judgement in sorted(judgements, key=lambda judgement: judgement.at):
            score = score.after(judgement, half_life)
        return score

    @property
    def mean(self) -> float:
        return (self.good + PRIOR) / (self.good + self.bad + 2 * PRIOR)

    def faded(self, now: datetime, half_life: float) -> "Beta":
        left = 0.5 ** (max((now - self.at).total_seconds(), 0) / half_life) if self.at else 1
        return Beta(self.good * left, self.bad * left, now)

    def after(self, judgement: Judgement, half_life: float) -> "Beta":
        before, worth = self.faded(judgement.at, half_life), ABSTENTION if judgement.act == Act.ABSTENTION else 1
        good, bad = (worth, 0) if judgement.right else (0, worth)
        return Beta(before.good * KEPT + good, before.bad * KEPT + bad, judgement.at)


@dataclass(frozen=True)
class Reputation:
    labelled: float = UNKNOWN
    endorsed: float = UNKNOWN
    judged: int = 0

    @classmethod
    def of(cls, labels: Beta, endorsements: Beta, judged: int, now: datetime, policy: StandingPolicy) -> Self:
        return cls(labels.faded(now, policy.half_life).mean, endorsements.faded(now, policy.half_life).mean, judged)

    @property
    def value(self) -> float:
        return (1 - ENDORSEMENT_SHARE) * self.labelled + ENDORSEMENT_SHARE * self.endorsed

    def tier(self, policy: StandingPolicy) -> Tier:
        bars = ((Tier.MAY_DISPUTE, policy.may_dispute), (Tier.MAY_REVIEW, policy.may_review))
        met = (tier for tier, bar in bars if self.value >= bar.reputation and self.judged >= bar.judged)
        return next(met, Tier.NEWCOMER)
