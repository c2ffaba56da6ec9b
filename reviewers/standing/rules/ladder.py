"""Which sanction comes next, how long it binds, and when it fades."""

from datetime import datetime, timedelta
from enum import StrEnum

from policies.standing import StandingPolicy


class Step(StrEnum):
    WARNING = "warning"
    RATE_LIMIT = "rate_limit"
    SUSPENSION = "suspension"
    BAN = "ban"


class Misconduct(StrEnum):
    """Being wrong, slow or erratic is none of these. That goes to the breaker."""

    FABRICATION = "fabrication"
    MANIPULATION = "manipulation"
    COLLUSION = "collusion"
    BAD_FAITH = "bad_faith"
    FLOODING = "flooding"


def next_step(unfaded: int) -> Step:
    """After so many sanctions that still count. No number of them leads to a ban."""
    return (Step.WARNING, Step.RATE_LIMIT, Step.SUSPENSION)[min(unfaded, 2)]


def term_of(step: Step, now: datetime, policy: StandingPolicy) -> tuple[datetime, datetime]:
    """When it stops binding, and when it stops counting towards the next."""
    lasts = {Step.RATE_LIMIT: policy.limit_lasts, Step.SUSPENSION: policy.suspension_lasts, Step.BAN: policy.ban_lasts}
    ends = now + timedelta(seconds=lasts.get(step, 0))
    return ends, ends + timedelta(seconds=policy.fades_after)
