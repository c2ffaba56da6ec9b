"""The closed lists that describe a goal."""

from enum import StrEnum


class State(StrEnum):
    WAITING = "waiting"  # For what it depends on.
    QUEUED = "queued"
    WORKING = "working"
    JUDGING = "judging"
    SENT_BACK = "sent_back"
    AWAITING_START = "awaiting_start"
    AWAITING_PLAN = "awaiting_plan_approval"
    AWAITING_STEP = "awaiting_step"
    AWAITING_ACCEPTANCE = "awaiting_acceptance"
    STUCK = "stuck"
    TAKEN_OVER = "taken_over"
    ACCEPTED = "accepted"
    ABANDONED = "abandoned"
    UNACCEPTED = "unaccepted"
    QUARANTINED = "quarantined"  # Only shown: the stored state is kept for when the quarantine is lifted.


UNCLAIMED = frozenset({State.WAITING, State.QUEUED})
WITH_AGENT = frozenset({State.WORKING, State.SENT_BACK})
IN_FLIGHT = WITH_AGENT | {State.JUDGING}
BEFORE_WORK = frozenset({State.AWAITING_START, State.AWAITING_PLAN})
WITH_PERSON = BEFORE_WORK | {State.AWAITING_STEP, State.AWAITING_ACCEPTANCE, State.STUCK, State.TAKEN_OVER}
OVER = frozenset({State.ACCEPTED, State.ABANDONED, State.UNACCEPTED})


class Stop(StrEnum):
    """Why the loop ended without an acceptance."""

    ROUNDS = "rounds"
    TIME = "time"
    SAME_GAP = "same_gap"
    BLOCKED = "blocked"
    CRITICAL = "critical"
    UNCLAIMED = "unclaimed"
    DEPENDENCY = "dependency"
    OUTAGE = "outage"
    TAKEN_UP = "taken_up"


class Stage(StrEnum):
    """Who judges a submission, cheapest first."""

    CHECKS = "checks"
    SCREEN = "screen"
    OWN = "own"
    PANEL = "panel"
    PERSON = "person"


class Difficulty(StrEnum):
    SIMPLE = "simple"
    NORMAL = "normal"
    HARD = "hard"


class Act(StrEnum):
    APPROVE = "approve"  # The start, or the plan.
    RETRY = "retry"
    DONE = "done"
    ABANDON = "abandon"
    TAKE_OVER = "take-over"


def goal_label(goal_id: int) -> str:
    return f"G-{goal_id}"
