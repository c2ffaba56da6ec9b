"""When a review stops. Each function returns the first reason that holds, or None to go on."""

from collections.abc import Sequence
from dataclasses import dataclass

from cases.panel.agreement import Tally
from cases.vocabulary import Agreement, StopReason
from policies.vocabulary import Risk, Strategy

PLATEAU = 0.05
COVERS = {Strategy.SINGLE: Risk.R1, Strategy.DUAL: Risk.R2, Strategy.PANEL: Risk.R3}


@dataclass(frozen=True)
class Closed:
    """A round whose seats have all finished."""

    number: int
    tally: Tally
    has_quorum: bool
    new_evidence: int
    novel_arguments: int
    conservative_action: str | None = None


def risk_outgrew(strategy: Strategy, before: str, now: str) -> bool:
    return now > before and now > COVERS.get(strategy, Risk.R4)


def on_its_result(closed: Closed, *, risk_too_high: bool, confirm: bool) -> StopReason | None:
    """The reasons that no look-up could change."""
    if risk_too_high:
        return StopReason.RISK_TOO_HIGH
    if closed.tally.agreement == Agreement.MINORITY_CRITICAL or not closed.has_quorum:
        return StopReason.HUMAN_REQUIRED
    if closed.tally.is_settled:
        stable = not confirm if closed.number == 1 else not closed.new_evidence
        return StopReason.CONSENSUS_STABLE if stable else None
    return StopReason.ACTIONABLE_DISAGREEMENT if closed.conservative_action else None


def on_its_progress(closed: Closed, scores: Sequence[float], *, can_be_persuaded: bool) -> StopReason | None:
    """`scores` has one for each round so far. Code and entailment models answer the same evidence the same way."""
    if not closed.new_evidence and ((closed.number > 1 and not closed.novel_arguments) or not can_be_persuaded):
        return StopReason.NO_NEW_EVIDENCE
    if len(scores) >= 3 and all(abs(a - b) < PLATEAU for a, b in zip(scores[-3:-1], scores[-2:], strict=True)):
        return StopReason.CONFIDENCE_PLATEAU
    return None
