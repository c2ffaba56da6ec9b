"""Blind reviews, each beside what a person made of the same question."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from cases.models import Call, Case, TrailStep
from cases.models.trail import holding
from policies.vocabulary import VOTING_ROLES
from reviewers.exchange import Verdict
from reviewers.models import Label


def sign_of(role: str, verdict: str) -> int:
    """1 for, -1 against, 0 for an abstention. From a specialist, to qualify is to object."""
    if verdict == Verdict.QUALIFY:
        return 1 if role in VOTING_ROLES else -1
    return 0 if verdict == Verdict.ABSTAIN else 1 if verdict == Verdict.SUPPORT else -1


class BlindReview(NamedTuple):
    role: str
    version: str
    verdict: str
    confidence: float
    finished_at: datetime

    @property
    def sign(self) -> int:
        return sign_of(self.role, self.verdict)


@dataclass(frozen=True)
class Judged:
    case_id: int
    domain: str
    case_type: str
    risk: str
    truth: str
    labelled_at: datetime
    reviews: list[BlindReview]

    @property
    def sign(self) -> int:
        return 1 if self.truth == Verdict.SUPPORT else -1


def _usable_labels(most: int) -> QuerySet[Label]:
    # An imported decision is kept as `correct` with no votes. Unlike a label added by hand, it leaves no event.
    by_hand = TrailStep.objects.filter(holding("label.added"), case_id=OuterRef("case_id"), at=OuterRef("at"))
    imported = Q(judgement=Label.Judgement.CORRECT, votes=[]) & ~Exists(by_hand)
    newest = Subquery(Label.objects.order_by("-id").values("id")[:1])
    return Label.objects.filter(Q(judgement=Label.Judgement.REASONABLE) | imported, id__gt=newest - most)


def _reviews_judged(label: Mapping[str, Any], by_revision: dict[int, list[BlindReview]]) -> list[BlindReview]:
    if label["judgement"] != Label.Judgement.REASONABLE:
        return by_revision[min(by_revision)]
    for _, reviews in sorted(by_revision.items(), reverse=True):
        given = [review for review in reviews if review.finished_at <= label["at"]]
        if seen := [review for review in given if [review.role, review.version, review.verdict] in label["votes"]]:
            return seen
    return []


def judged_cases(most: int, *conditions: Q) -> list[Judged]:
    """From the latest `most` labels. A case counts once, by its last word, and never while it is quarantined."""
    found = _usable_labels(most).filter(*conditions).order_by("id")
    read = found.values("case_id", "domain_id", "case_type", "judgement", "truth", "votes", "at")
    ranked = sorted(read, key=lambda label: label["judgement"] == Label.Judgement.REASONABLE)
    labels = {label["case_id"]: label for label in ranked}
    free = Case.objects.filter(id__in=labels, quarantine=None, replica_of=None)
    risks = dict(free.values_list("id", "risk"))
    blind = Call.objects.filter(case_id__in=risks, round=1, seat__gte=0, state=Call.State.ANSWERED).order_by("seat")
    reviews: dict[int, dict[int, list[BlindReview]]] = defaultdict(lambda: defaultdict(list))
    for case_id, revision, *cells in blind.values_list("case_id", "revision", *BlindReview._fields):
        reviews[case_id][revision].append(BlindReview(*cells))
    return [
        Judged(case_id, label["domain_id"], label["case_type"], risks[case_id], label["truth"], label["at"], judged)
        for case_id, label in labels.items()
        if case_id in reviews and label["truth"] in (Verdict.SUPPORT, Verdict.OPPOSE)
        if (judged := _reviews_judged(label, reviews[case_id]))
    ]
