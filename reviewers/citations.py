"""The evidence that a review cites, held against what it was shown."""

from reviewers.exchange import Review


def cited_in(review: Review) -> list[str]:
    in_arguments = (name for argument in review.arguments for name in argument.evidence_ids)
    return list(dict.fromkeys((*review.evidence_used, *in_arguments)))


def without_unseen_citations(review: Review, shown: set[str]) -> tuple[Review, int]:
    """The review with only citations of evidence that it was shown, and how many others it made."""
    cited = set(cited_in(review))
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
