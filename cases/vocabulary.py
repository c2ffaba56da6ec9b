"""The closed lists that describe a case."""

from enum import StrEnum


class Status(StrEnum):
    OPEN = "OPEN"
    ASSIGNED = "ASSIGNED"
    REVIEWING = "REVIEWING"
    WAITING_EVIDENCE = "WAITING_EVIDENCE"
    WAITING_HUMAN = "WAITING_HUMAN"
    DECIDED = "DECIDED"
    EFFECT_PENDING = "EFFECT_PENDING"
    RESOLVED = "RESOLVED"
    QUARANTINED = "QUARANTINED"
    DEFERRED = "DEFERRED"
    CANCELLED = "CANCELLED"


IN_SESSION = frozenset({Status.ASSIGNED, Status.REVIEWING})
ACTIVE = IN_SESSION | {Status.OPEN, Status.WAITING_HUMAN}
PARKED = frozenset({Status.WAITING_EVIDENCE, Status.DEFERRED})
UNDECIDED = ACTIVE | PARKED | {Status.QUARANTINED}
ACTING = frozenset({Status.DECIDED, Status.EFFECT_PENDING})
ENDED = frozenset({Status.RESOLVED, Status.CANCELLED})


class Outcome(StrEnum):
    AUTO_RESOLVED = "AUTO_RESOLVED"
    APPROVED = "APPROVED"
    APPROVED_WITH_QUALIFICATION = "APPROVED_WITH_QUALIFICATION"
    REJECTED = "REJECTED"
    DEFERRED = "DEFERRED"
    QUARANTINED = "QUARANTINED"
    NO_CONSENSUS = "NO_CONSENSUS"
    NO_CONSENSUS_BUT_ACTIONABLE = "NO_CONSENSUS_BUT_ACTIONABLE"
    ESCALATED = "ESCALATED"
    POLICY_BLOCKED = "POLICY_BLOCKED"


APPROVING = frozenset({Outcome.AUTO_RESOLVED, Outcome.APPROVED, Outcome.APPROVED_WITH_QUALIFICATION})


class Decider(StrEnum):
    RULE = "rule"
    PANEL = "panel"
    PEOPLE = "people"


class WaitReason(StrEnum):
    HARD_GATE = "hard_gate"
    MODE = "mode"
    DISAGREEMENT = "disagreement"
    CRITICAL_MINORITY = "critical_minority"
    NO_QUORUM = "no_quorum"
    BUDGET = "budget"
    NO_PROGRESS = "no_progress"
    AUDIT = "audit"
    SYSTEM_FAULT = "system_fault"
    RESTART = "restart"
    UNKNOWN = "unknown"


class Agreement(StrEnum):
    MINORITY_CRITICAL = "MINORITY_CRITICAL"
    NOT_APPLICABLE = "NOT_APPLICABLE"
    UNANIMOUS = "UNANIMOUS"
    MAJORITY = "MAJORITY"
    SPLIT = "SPLIT"
    NO_CONSENSUS = "NO_CONSENSUS"


class StopReason(StrEnum):
    POLICY_BLOCK = "POLICY_BLOCK"
    RISK_TOO_HIGH = "RISK_TOO_HIGH"
    HUMAN_REQUIRED = "HUMAN_REQUIRED"
    CONSENSUS_STABLE = "CONSENSUS_STABLE"
    ACTIONABLE_DISAGREEMENT = "ACTIONABLE_DISAGREEMENT"
    NO_NEW_EVIDENCE = "NO_NEW_EVIDENCE"
    CONFIDENCE_PLATEAU = "CONFIDENCE_PLATEAU"
    BUDGET_EXHAUSTED = "BUDGET_EXHAUSTED"
    CERTIFIED_RULE = "CERTIFIED_RULE"
    WEIGHTED_VOTE = "WEIGHTED_VOTE"


class Disposition(StrEnum):
    NEUTRAL = "neutral"
    WAITING_DEPENDENCY = "waiting_dependency"
    UNKNOWN_RECONCILE = "unknown_reconcile"
    DENIED = "negative_list_denied"


class Choice(StrEnum):
    APPROVE = "APPROVE"
    EDIT = "EDIT"
    REJECT = "REJECT"
    DEFER = "DEFER"
    REQUEST_EVIDENCE = "REQUEST_EVIDENCE"
    QUARANTINE = "QUARANTINE"
    LOCK = "LOCK"


VERDICTS = frozenset({Choice.APPROVE, Choice.EDIT, Choice.REJECT})


class Wake(StrEnum):
    """What a parked case waits for."""

    DATE = "date"
    EVIDENCE = "evidence"
    PRIMARY_SOURCE = "primary_source"
    CAPACITY = "capacity"
    BACKLOG = "backlog"
    BUDGET = "budget"
    INCIDENT = "incident"
    WORK = "work"


class Cause(StrEnum):
    """Why a revision was made."""

    OPENED = "opened"
    EVIDENCE = "evidence"
    SIGNAL = "signal"
    EDIT = "edit"
    RISK = "risk"
    APPEAL = "appeal"
    REOPENED = "reopened"
    RELEASED = "released"
    UNDO = "undo"
    SUBMISSION = "submission"
    PLAN = "plan"
    GO_AHEAD = "go_ahead"


REJECTION_CODES = {
    "WRONG": "It is wrong",
    "UNSAFE": "It is too risky",
    "INSUFFICIENT_EVIDENCE": "Not enough evidence",
    "AGAINST_POLICY": "Against policy",
    "DUPLICATE": "A duplicate",
    "NOT_NEEDED": "No longer needed",
    "OUT_OF_SCOPE": "Not ours to decide",
}
# A rejection for one of these says nothing about whether the reviewers were right.
NOT_ON_THE_MERITS = frozenset(REJECTION_CODES) - {"WRONG", "UNSAFE"} | {"NOT_ENOUGH_EVIDENCE"}


def label_of(case_id: int) -> str:
    return f"RC-{case_id}"


def id_of(label: str) -> int | None:
    """A goal has the number of its case."""
    name = label.strip().upper()
    digits = name.removeprefix("G-" if name.startswith("G-") else "RC-")
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 18 else None
