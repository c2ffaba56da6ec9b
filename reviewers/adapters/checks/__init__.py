"""Built-in reviewers: pure functions from a brief to findings."""

import asyncio

from policies.vocabulary import VOTING_ROLES, DisagreementType
from reviewers.adapters.checks.dates import check_dates
from reviewers.adapters.checks.findings import CONFIDENCE, review_of
from reviewers.adapters.checks.policy import check_policy
from reviewers.adapters.checks.sources import check_sources
from reviewers.exchange import Answer, Brief, Review, Verdict
from reviewers.spec import ReviewerSpec

CHECKS = {
    "dates": (check_dates, DisagreementType.TEMPORAL),
    "sources": (check_sources, DisagreementType.EVIDENTIAL),
    "policy": (check_policy, DisagreementType.POLICY),
}


def run_check(name: str, brief: Brief) -> Review:
    check, usual_type = CHECKS[name]
    review = review_of(check(brief), usual_type)
    if brief.role in VOTING_ROLES and review.verdict != Verdict.OPPOSE:
        # Sound dates or sources do not make a statement true, so they are no vote for it.
        return review.model_copy(update={"verdict": Verdict.ABSTAIN, "confidence": CONFIDENCE[Verdict.ABSTAIN]})
    return review


class CheckReviewer:
    def __init__(self, spec: ReviewerSpec) -> None:
        self._name = spec.check or ""

    async def ask(self, brief: Brief) -> Answer:
        # Comparing a megabyte of sources takes too long for the event loop.
        return Answer(await asyncio.to_thread(run_check, self._name, brief))
