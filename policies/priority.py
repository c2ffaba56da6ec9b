"""How urgent a case is, and its place in the queue."""

from collections.abc import Iterable
from datetime import datetime

from policies.pack import DEFAULT_SLAS
from policies.signal import PriorityVector
from policies.vocabulary import Priority, Risk

WEIGHTS = {
    "severity": 3,
    "urgency": 3,
    "blast_radius": 2,
    "uncertainty": 1,
    "irreversibility": 2,
    "dependency_impact": 1,
}
HARD = 0.9
BY_SCORE = ((0.85, Priority.P0), (0.65, Priority.P1), (0.4, Priority.P2), (0.2, Priority.P3), (0, Priority.P4))
BY_RISK = {Risk.R0: Priority.P3, Risk.R1: Priority.P3, Risk.R2: Priority.P2, Risk.R3: Priority.P2, Risk.R4: Priority.P1}
AHEAD_OF_ALL = -(2**62)


def highest_parts(vectors: Iterable[PriorityVector | None]) -> dict[str, float]:
    parts: dict[str, float] = {}
    for vector in vectors:
        for name, value in vector or ():
            if value is not None:
                parts[name] = max(value, parts.get(name, 0))
    return parts


def prioritise(parts: dict[str, float], stated: Priority | None, risk: Risk) -> Priority:
    if stated:
        priority = stated
    elif parts:
        score = sum(WEIGHTS[name] * value for name, value in parts.items()) / sum(WEIGHTS[name] for name in parts)
        # One supplied part is too little to call a case the most urgent kind.
        priority = next(level for least, level in BY_SCORE if score >= least)
        priority = max(priority, Priority.P1) if len(parts) == 1 else priority
        priority = min(priority, BY_RISK[risk]) if risk == Risk.R4 else priority
    else:
        priority = BY_RISK[risk]
    hard = {name for name, value in parts.items() if value >= HARD and name != "uncertainty"}
    if "severity" in hard and len(hard) > 1:
        return Priority.P0
    return min(priority, Priority.P1) if hard else priority


def raised(priority: str) -> Priority:
    """One level up. Waiting never makes a P0."""
    level = int(priority[1])
    return Priority(f"P{level - 1 if level > 1 else level}")


def rank(priority: str, opened_at: datetime, awaited: bool) -> int:
    """A smaller rank goes first. It is a notional deadline, so old cases overtake newer, more urgent ones."""
    opened = int(opened_at.timestamp() * 1_000_000)
    if priority == Priority.P0:
        return opened + (AHEAD_OF_ALL if awaited else AHEAD_OF_ALL // 2)
    head_start = DEFAULT_SLAS[Priority(priority)]
    if awaited:
        above = DEFAULT_SLAS[Priority(f"P{int(priority[1]) - 1}")]
        head_start = above + (head_start - above) // 10
    return opened + head_start * 1_000_000
