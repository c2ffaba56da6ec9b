"""A stored review, as the pure rules see it."""

from collections.abc import Iterable
from dataclasses import dataclass

from policies.vocabulary import VOTING_ROLES, SeatRole, Sensitivity
from reviewers.citations import cited_in
from reviewers.exchange import Review, Verdict


@dataclass(frozen=True)
class Opinion:
    round: int
    seat: int
    role: SeatRole
    reviewer: str
    review: Review
    saw: Sensitivity = Sensitivity.PUBLIC  # It may quote anything up to this.

    @property
    def votes(self) -> bool:
        return self.role in VOTING_ROLES

    @property
    def side(self) -> Verdict | None:
        """A vote to qualify is support with conditions. From a specialist, it is an objection."""
        verdict = self.review.verdict
        if verdict == Verdict.QUALIFY:
            return Verdict.SUPPORT if self.votes else Verdict.OPPOSE
        return None if verdict == Verdict.ABSTAIN else verdict

    @property
    def cited(self) -> list[str]:
        return cited_in(self.review)

    @property
    def is_critical(self) -> bool:
        return self.review.critical is not None and bool(self.cited)


def in_order(opinions: Iterable[Opinion]) -> list[Opinion]:
    """By round and seat, so that the order in which answers arrived changes nothing."""
    return sorted(opinions, key=lambda opinion: (opinion.round, opinion.seat))
