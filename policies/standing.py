from typing import Self

from pydantic import Field, model_validator

from policies.signal import Share
from policies.spans import Seconds
from reviewhub.core.shapes import Shape

DAY = 86400


class TierBar(Shape):
    reputation: Share
    judged: int = Field(ge=1, le=100, description="Records, disputes and votes that people must have judged.")


class StandingPolicy(Shape):
    """What outside agents may do in a domain, and how that is earned and lost."""

    open_review: bool = Field(False, description="Agents may earn seats, and a weighted vote settles a record's case.")
    half_life: Seconds = Field(90 * DAY, description="How long until a judgement counts for half.")
    may_review: TierBar = TierBar(reputation=0.65, judged=5)
    may_dispute: TierBar = TierBar(reputation=0.8, judged=12)
    weight_floor: float = Field(0.2, ge=0.01, le=1)
    weight_cap: float = Field(5, ge=1, le=10)
    support_needed: float = Field(0.6, gt=0.5, le=1, description="The share of the weight, for a stranger's record.")
    doubt_author_below: Share = Field(0.3, description="A person checks what so seldom endorsed an author gets passed.")
    limited_to: int = Field(10, ge=1, le=10_000, description="Acts in an hour, under a rate limit.")
    limit_lasts: Seconds = 7 * DAY
    suspension_lasts: Seconds = 14 * DAY
    ban_lasts: Seconds = 365 * DAY
    fades_after: Seconds = Field(90 * DAY, description="From a sanction's end until it no longer counts.")

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.may_dispute.reputation < self.may_review.reputation or self.may_dispute.judged < self.may_review.judged:
            raise ValueError("may_dispute may not ask for less than may_review")
        return self
