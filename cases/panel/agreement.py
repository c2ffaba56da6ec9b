"""How far one round's seats agree."""

from collections.abc import Sequence
from dataclasses import dataclass

from cases.panel.opinions import Opinion
from cases.vocabulary import Agreement
from policies.vocabulary import VOTING_ROLES, SeatRole
from reviewers.exchange import Verdict


@dataclass(frozen=True)
class Tally:
    agreement: Agreement
    leaning: Verdict | None  # The side that more than half of the voting seats are on.
    objected: bool  # A specialist opposes or qualifies what the votes support.
    complete: bool  # Every seat answered.
    score: float  # From -1, all sure that it is wrong, to 1.
    critical: tuple[Opinion, ...]

    @property
    def is_settled(self) -> bool:
        return self.agreement == Agreement.UNANIMOUS and not self.objected


def tally(roles: Sequence[SeatRole], opinions: Sequence[Opinion], weights: Sequence[float] = ()) -> Tally:
    """Counted over the voting seats, so a seat that abstained or failed is on neither side.

    `weights` has one for each seat. They scale the score, and never the agreement.
    """
    seats = sum(role in VOTING_ROLES for role in roles)
    votes = [opinion for opinion in opinions if opinion.votes and opinion.side]
    ayes = sum(opinion.side == Verdict.SUPPORT for opinion in votes)
    noes = len(votes) - ayes
    leaning = Verdict.SUPPORT if ayes * 2 > seats else Verdict.OPPOSE if noes * 2 > seats else None
    critical = tuple(opinion for opinion in opinions if opinion.is_critical and opinion.review.verdict != leaning)

    if critical:
        agreement = Agreement.MINORITY_CRITICAL
    elif not votes:
        agreement = Agreement.NOT_APPLICABLE
    elif seats in (ayes, noes):
        agreement = Agreement.UNANIMOUS
    elif leaning:
        agreement = Agreement.MAJORITY
    else:
        agreement = Agreement.SPLIT if ayes == noes else Agreement.NO_CONSENSUS
    objections = any(not opinion.votes and opinion.side == Verdict.OPPOSE for opinion in opinions)
    weights = weights or [1] * len(roles)
    signed = sum(weights[o.seat] * o.review.confidence * (1 if o.side == Verdict.SUPPORT else -1) for o in votes)
    whole = sum(weight for role, weight in zip(roles, weights, strict=True) if role in VOTING_ROLES)
    return Tally(
        agreement=agreement,
        leaning=leaning,
        objected=objections and leaning != Verdict.OPPOSE,
        complete=len(opinions) == len(roles),
        score=round(signed / whole, 6) if seats else 0.0,
        critical=critical,
    )


def shared_conservative_action(opinions: Sequence[Opinion], listed: Sequence[str]) -> str | None:
    recommended = {(opinion.review.recommended_action or "").strip().lower() for opinion in opinions}
    return next((action for action in listed if recommended == {action.lower()}), None)
