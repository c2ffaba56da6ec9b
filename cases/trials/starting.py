"""A change of model or prompt waits for a trial, where people have rejected high-risk cases that its role judged."""

from typing import Any

from django.utils import timezone

from cases.calibration.judged import judged_cases
from cases.models import Trial
from policies.vocabulary import Risk
from reviewers.exchange import Verdict
from reviewers.models import Reviewer, ReviewerVersion
from reviewers.registry import register
from reviewers.spec import Kind, ReviewerSpec
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict
from reviewhub.core.wake import wake

JUDGEMENT_KEYS = ("kind", "model", "instructions", "base_url", "url", "command", "check")
MODELS = (Kind.LLM, Kind.LOCAL)
MOST_LABELS, MOST_FIXTURES = 5000, 50


def _judges_alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one.get(key) == other.get(key) for key in JUDGEMENT_KEYS)


def _incumbents(spec: ReviewerSpec, document: dict[str, Any]) -> set[str]:
    """The versions that it must do as well as, or none if it needs no trial."""
    if not spec.enabled or spec.kind == Kind.EXTERNAL:
        return set()
    # Compared with the last version that could sit, or disabling it for a moment would get round the trial.
    versions = ReviewerVersion.objects.filter(reviewer_id=spec.id).order_by("-number").only("document")
    sat = [version for version in versions if version.document.get("enabled", True)]
    if sat and _judges_alike(sat[0].document, document):
        return set()
    if sat:
        return {version.id for version in sat if _judges_alike(version.document, sat[0].document)}
    # Under a new id, a model that does not sit yet is compared with all who held its roles.
    sitting = Reviewer.objects.values_list("version__document", flat=True)
    if spec.kind not in MODELS or any(one.get("enabled", True) and _judges_alike(one, document) for one in sitting):
        return set()
    return set(ReviewerVersion.objects.values_list("id", flat=True))


def _fixtures(spec: ReviewerSpec, document: dict[str, Any]) -> list[dict[str, Any]]:
    if not (incumbents := _incumbents(spec, document)):
        return []
    fixtures = {
        case.case_id: {"case": case.case_id, "role": review.role, "before": review.sign > 0, "tries": 0}
        for case in judged_cases(MOST_LABELS)
        if case.risk >= Risk.R2 and case.truth == Verdict.OPPOSE and case.domain in (spec.domains or [case.domain])
        for review in sorted(case.reviews, key=lambda review: review.sign)  # An approval, if there was one, stays.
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
    if not Reviewer.objects.filter(id=spec.id).exists():
        register(spec.model_copy(update={"enabled": False}), author)
    now = timezone.now()
    trials.create(reviewer_id=spec.id, document=document, author=author, fixtures=fixtures, due_at=now, started_at=now)
    log_change(author, "reviewer.trial_started", spec.id, cases=len(fixtures))
    wake("trials")
    return f"a trial of reviewer {spec.id} on {len(fixtures)} past cases; the change is made once that passes"
