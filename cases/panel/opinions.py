"""A stored review, as the pure rules see it."""

from collections.abc import Iterable
from dataclasses import dataclass

from policies.vocabulary import VOTING_ROLES, SeatRole, Sensitivity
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
        in_arguments = (name for argument in self.review.arguments for name in argument.evidence_ids)
        return list(dict.fromkeys((*self.review.evidence_used, *in_arguments)))

    @property
    def is_critical(self) -> bool:
        return self.review.critical is not None and bool(self.cited)


def in_order(opinions: Iterable[Opinion]) -> list[Opinion]:
    """By round and seat, so that the order in which answers arrived changes nothing."""
    return sorted(opinions, key=lambda opinion: (opinion.round, opinion.seat))


def without_unseen_citations(review: Review, shown: set[str]) -> tuple[Review, int]:
    """The review with only citations of evidence that it was shown, and how many others it made."""
    cited = {*review.evidence_used, *(name for argument in review.arguments for name in argument.evidence_ids)}
    if cited <= shown and not review.flagged_evidence:
        return review, 0

    def kept(names: list[str]) -> list[str]:
        return list(dict.fromkeys(name.strip().upper() for name in names if name.strip().upper() in shown))

    changes = {
        "evidence_used": kept(review.evidence_used),
        "flagged_evidence": kept(review.flagged_evidence),
        "arguments": [item.model_copy(update={"evidence_ids": kept(item.evidence_ids)}) for item in review.arguments],
    }
    return review.model_copy(update=changes), sum(name.strip().upper() not in shown for name in cited)
