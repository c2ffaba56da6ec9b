"""A change of model or prompt waits for a trial, where people have rejected high-risk cases that its role judged."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from cases.calibration.judged import judged_cases
from cases.models import Trial
from policies.vocabulary import Risk
from reviewers.adapters import prompt_texts
from reviewers.exchange import Verdict
from reviewers.models import Reviewer, ReviewerVersion
from reviewers.registry import register, spec_at
from reviewers.spec import Kind, ReviewerSpec
from reviewhub.core.changes import SYSTEM, log_change
from reviewhub.core.digests import digest
from reviewhub.core.errors import Conflict
from reviewhub.core.races import retried
from reviewhub.core.wake import wake

JUDGEMENT_KEYS = ("kind", "model", "instructions", "base_url", "url", "command", "check")
PROMPTS = "prompts"  # In a trial's document, the digest of those that it was started with.
MODELS = (Kind.LLM, Kind.LOCAL)
MOST_LABELS, MOST_FIXTURES = 5000, 50


def _judges_alike(one: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(one.get(key) == other.get(key) for key in JUDGEMENT_KEYS)


def _document(spec: ReviewerSpec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_unset=True)


def spec_on_trial(trial: Trial) -> ReviewerSpec:
    return ReviewerSpec.model_validate({key: value for key, value in trial.document.items() if key != PROMPTS})


def _versions_that_sat(spec: ReviewerSpec) -> list[ReviewerVersion]:
    """Newest first. Were disabled ones counted, disabling a reviewer for a moment would get round the trial."""
    versions = ReviewerVersion.objects.filter(reviewer_id=spec.id).order_by("-number")
    return [version for version in versions if version.document.get("enabled", True)]


def _incumbents(spec: ReviewerSpec, sat: list[ReviewerVersion]) -> set[str]:
    """The versions that it must do as well as, or none if it needs no trial."""
    if not spec.enabled or spec.kind == Kind.EXTERNAL:
        return set()
    if sat:
        return {version.id for version in sat if _judges_alike(version.document, sat[0].document)}
    # Under a new id, a model that does not sit yet is compared with all who held its roles.
    sitting, document = Reviewer.objects.values_list("version__document", flat=True), _document(spec)
    if spec.kind not in MODELS or any(one.get("enabled", True) and _judges_alike(one, document) for one in sitting):
        return set()
    return set(ReviewerVersion.objects.values_list("id", flat=True))


def _fixtures(spec: ReviewerSpec, sat: list[ReviewerVersion]) -> list[dict[str, Any]]:
    if not (incumbents := _incumbents(spec, sat)):
        return []
    fixtures = {
        case.case_id: {"case": case.case_id, "role": review.role, "before": review.sign > 0, "tries": 0}
        for case in judged_cases(MOST_LABELS)
        if case.risk >= Risk.R2 and case.truth == Verdict.OPPOSE and case.domain in (spec.domains or [case.domain])
        for review in sorted(case.reviews, key=lambda review: review.sign)  # An approval, if there was one, stays.
        if review.version in incumbents and review.role in spec.roles
    }
    return [fixtures[case_id] for case_id in sorted(fixtures)[-MOST_FIXTURES:]]


def _refusal(spec: ReviewerSpec) -> Trial | None:
    """Asking again until it passes by luck would be no trial."""
    refused = Trial.objects.filter(reviewer_id=spec.id, state=Trial.State.REFUSED)
    asked = (trial for trial in refused if _judges_alike(trial.document, _document(spec)))
    return next((one for one in asked if one.document[PROMPTS] == digest(prompt_texts(spec_on_trial(one)))), None)


def _register_or_start(spec: ReviewerSpec, author: str, sat: list[ReviewerVersion]) -> str | None:
    if not (fixtures := _fixtures(spec, sat)):
        version = register(spec, author)
        return f"reviewer {version.id}" if version else None
    if refused := _refusal(spec):
        raise Conflict(f"This model and prompt were refused for {spec.id}. {refused.finding}", code="trial_refused")
    if not Reviewer.objects.filter(id=spec.id).exists():
        register(spec.model_copy(update={"enabled": False}), author)
    now, document = timezone.now(), _document(spec) | {PROMPTS: digest(prompt_texts(spec))}
    times = {"due_at": now, "started_at": now}
    Trial.objects.create(reviewer_id=spec.id, document=document, author=author, fixtures=fixtures, **times)
    log_change(author, "reviewer.trial_started", spec.id, cases=len(fixtures))
    wake("trials")
    return f"a trial of reviewer {spec.id} on {len(fixtures)} past cases; the change is made once that passes"


def _try_new_prompts(reviewer: Reviewer) -> str | None:
    spec = spec_at(reviewer.version_id)
    if not spec.enabled or spec.own_prompts == prompt_texts(spec) or _refusal(spec):
        return None
    if Trial.objects.filter(reviewer=reviewer, state=Trial.State.RUNNING).exists():
        return None
    return _register_or_start(spec, SYSTEM, _versions_that_sat(spec))


@retried
@transaction.atomic
def try_upgraded_prompts() -> None:
    """An upgrade may bring new prompts. Each reviewer keeps its own until it has passed a trial with them."""
    for reviewer in Reviewer.objects.select_for_update():
        _try_new_prompts(reviewer)


def register_or_try(spec: ReviewerSpec, author: str) -> str | None:
    """Says what changed, if anything did. The caller holds the configuration lock."""
    running = Trial.objects.select_for_update().filter(reviewer_id=spec.id, state=Trial.State.RUNNING).first()
    if running and _document(spec_on_trial(running)) == _document(spec):
        return None
    if running:
        Trial.objects.filter(id=running.id).update(state=Trial.State.SUPERSEDED, due_at=None)
    sat = _versions_that_sat(spec)
    if not (sat and _judges_alike(sat[0].document, _document(spec))):
        return _register_or_start(spec, author, sat)
    version = register(spec, author, kept=sat[0].prompts)
    upgrade = _try_new_prompts(Reviewer.objects.get(id=spec.id))
    return f"reviewer {version.id}" if version else upgrade
