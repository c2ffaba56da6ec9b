"""A change of model or prompt waits for a trial, where people have rejected high-risk cases that the old one judged."""

from typing import Any

from django.utils import timezone

from cases.calibration.judged import judged_cases
from cases.models import Trial
from policies.vocabulary import Risk
from reviewers.exchange import Verdict
from reviewers.models import ReviewerVersion
from reviewers.registry import register
from reviewers.spec import Kind, ReviewerSpec
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict
from reviewhub.core.wake import wake

JUDGEMENT_KEYS = ("kind", "model", "instructions")
MOST_LABELS, MOST_FIXTURES = 5000, 50


def _judges_alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one.get(key) == other.get(key) for key in JUDGEMENT_KEYS)


def _fixtures(spec: ReviewerSpec, document: dict[str, Any]) -> list[dict[str, Any]]:
    # Compared with the last version that could sit, or disabling it for a moment would get round the trial.
    versions = ReviewerVersion.objects.filter(reviewer_id=spec.id).order_by("-number").only("document")
    sat = [version for version in versions if version.document.get("enabled", True)]
    if not sat or not spec.enabled or spec.kind == Kind.EXTERNAL or _judges_alike(sat[0].document, document):
        return []
    incumbents = {version.id for version in sat if _judges_alike(version.document, sat[0].document)}
    fixtures = {
        case.case_id: {"case": case.case_id, "role": review.role, "before": review.sign > 0, "tries": 0}
        for case in judged_cases(MOST_LABELS)
        if case.risk >= Risk.R2 and case.truth == Verdict.OPPOSE and case.domain in (spec.domains or [case.domain])
        for review in case.reviews
        if review.version in incumbents and review.role in spec.roles
    }
    return [fixtures[case_id] for case_id in sorted(fixtures)[-MOST_FIXTURES:]]


def register_or_try(spec: ReviewerSpec, author: str) -> str | None:
    """Says what changed, if anything did. The caller holds the configuration lock."""
    document, trials = spec.model_dump(mode="json", exclude_unset=True), Trial.objects.filter(reviewer_id=spec.id)
    running = trials.select_for_update().filter(state=Trial.State.RUNNING).first()
    if running and running.document == document:
        return None
    if running:
        trials.filter(id=running.id).update(state=Trial.State.SUPERSEDED, due_at=None)
    if not (fixtures := _fixtures(spec, document)):
        version = register(spec, author)
        return f"reviewer {version.id}" if version else None
    # Asking again until it passes by luck would be no trial.
    for refused in trials.filter(state=Trial.State.REFUSED):
        if _judges_alike(refused.document, document):
            raise Conflict(f"This model and prompt were refused for {spec.id}. {refused.finding}", code="trial_refused")
    now = timezone.now()
    trials.create(reviewer_id=spec.id, document=document, author=author, fixtures=fixtures, due_at=now, started_at=now)
    log_change(author, "reviewer.trial_started", spec.id, cases=len(fixtures))
    wake("trials")
    return f"a trial of reviewer {spec.id} on {len(fixtures)} past cases; its current version sits until that passes"
