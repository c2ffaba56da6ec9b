"""People's judgements, counted towards each reviewer's record and breaker."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policies.vocabulary import VOTING_ROLES, SeatRole
from reviewers.breaker import Mark
from reviewers.exchange import Verdict
from reviewers.health import set_breaker
from reviewers.models import Label, Reviewer
from reviewers.registry import reviewer_of, spec_at
from reviewers.spec import Kind
from reviewers.standing.scoring import score_later
from reviewhub.core import rows

AT_ONCE = 1000


def was_right(role: str, kind: Kind, verdict: str, truth: str) -> bool | None:
    """None where the label says nothing about this review."""
    if verdict == Verdict.ABSTAIN or truth not in (Verdict.SUPPORT, Verdict.OPPOSE):
        return None
    if role in VOTING_ROLES:
        return (verdict == Verdict.OPPOSE) == (truth == Verdict.OPPOSE)
    if verdict == Verdict.QUALIFY or kind == Kind.CHECK:
        return None
    # Sound dates or a policy that is met do not make a claim true, so only the auditor's support can be wrong.
    if verdict == Verdict.SUPPORT and role != SeatRole.EVIDENCE_AUDITOR:
        return True if truth == Verdict.SUPPORT else None
    return verdict == truth


def uncounted() -> QuerySet[Label]:
    return Label.objects.filter(uncounted_since__isnull=False)


@transaction.atomic
def count_labels() -> bool:
    due = uncounted().select_for_update(skip_locked=True).order_by("uncounted_since")
    labels = list(due.values_list("id", "domain_id", "truth", "escalated", "votes", "case_id")[:AT_ONCE])
    names = {reviewer_of(version) for *_, votes, _ in labels for _, version, _ in votes}
    reviewers = {row.id: row for row in rows.fetch(Reviewer, "id", names, lock=True)}
    now = timezone.now()
    for _, domain, truth, escalated, votes, _ in labels:
        for role, version, verdict in votes:
            if (right := was_right(role, spec_at(version).kind, verdict, truth)) is None:
                continue
            reviewer, place = reviewers[reviewer_of(version)], f"{domain}/{role}"
            agreed, judged = reviewer.record.get(place, (0, 0))
            reviewer.record = reviewer.record | {place: [agreed + right, judged + 1]}
            # Among only the cases that voters split on, even a good one is often wrong.
            if not (escalated and role in VOTING_ROLES):
                set_breaker(reviewer, reviewer.breaker.after_label(Mark.GOOD if right else Mark.CORRECTED), now)
    rows.update(list(reviewers.values()))
    score_later(case_id for *_, votes, case_id in labels if any(spec_at(vote[1]).account for vote in votes))
    if labels:
        Label.objects.filter(id__in=[label[0] for label in labels]).update(uncounted_since=None)
    return len(labels) == AT_ONCE
