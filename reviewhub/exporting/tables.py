"""What each export holds. Every row passes through `CaseFile`, so an export shows no more than the case's page."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from cases.calibration.judged import BlindReview, judged_cases
from cases.models import Call, Decision
from cases.vocabulary import label_of
from policies.roles import Ability
from policies.vocabulary import VOTING_ROLES
from reviewers.exchange import Verdict
from reviewers.models import Label
from reviewers.registry import reviewer_of, spec_at
from reviewhub.casefile import CaseFile

Record = dict[str, Any]
EVERY_LABEL = 2**31 - 1  # The most that PostgreSQL takes there.
SIDES = {1: Verdict.SUPPORT, -1: Verdict.OPPOSE, 0: Verdict.ABSTAIN}


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    records: Callable[[Sequence[CaseFile]], Iterator[Record]]


def _asked(effects: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{key: effect.get(key) for key in ("action", "target", "params")} for effect in effects]


def _cases(files: Sequence[CaseFile]) -> Iterator[Record]:
    for file in files:
        case = file.case
        yield vars(case) | {
            "id": case.label,
            "domain": case.domain_id,
            "effects": _asked(case.effects),
            "decided_by": case.decided_by if case.closed_at else "",
            "policy_revision": case.policy_revision_id,
            "incident_id": case.incident_id and label_of(case.incident_id),
            **(dict.fromkeys(("agreement", "stop_reason"), "") if file.panel_hidden else {}),
        }


def _decisions(files: Sequence[CaseFile]) -> Iterator[Record]:
    decided = {file.case.id: file for file in files if file.case.decision_version}
    for decision in Decision.objects.filter(case_id__in=decided).order_by("case_id", "version"):
        file = decided[decision.case_id]
        yield vars(decision) | {
            "case_id": file.case.label,
            "domain": file.case.domain_id,
            "subject": file.case.subject,
            "effects": _asked(decision.effects),
            "policy_revision": decision.policy_revision_id,
            **({"agreement": "", "confidence": None} if file.panel_hidden else {}),
        }


def _latest_blind_reviews(case_ids: list[int]) -> dict[int, list[BlindReview]]:
    blind = Call.objects.filter(case_id__in=case_ids, round=1, seat__gte=0, state=Call.State.ANSWERED)
    by_revision: dict[tuple[int, int], list[BlindReview]] = defaultdict(list)
    for case_id, revision, *cells in blind.order_by("revision", "seat").values_list(
        "case_id", "revision", *BlindReview._fields
    ):
        by_revision[case_id, revision].append(BlindReview(*cells))
    return {case_id: reviews for (case_id, _), reviews in by_revision.items()}


def _later_truths(case_ids: list[int]) -> dict[int, str]:
    verified = Label.objects.filter(
        case_id__in=case_ids, judgement__in=(Label.Judgement.CORRECT, Label.Judgement.OUTCOME)
    )
    latest = dict(verified.order_by("id").values_list("case_id", "truth"))
    return {case_id: truth for case_id, truth in latest.items() if truth in (Verdict.SUPPORT, Verdict.OPPOSE)}


def _panels(files: Sequence[CaseFile]) -> Iterator[Record]:
    """The reviews and labels that calibration learns from, so never those of a quarantined case."""
    shown = {file.case.id: file for file in files if not (file.panel_hidden or file.case.quarantine_id)}
    judged = {one.case_id: one for one in judged_cases(EVERY_LABEL, Q(case_id__in=list(shown)))}
    unjudged = [case_id for case_id in shown if case_id not in judged]
    reviews = _latest_blind_reviews(unjudged) | {case_id: one.reviews for case_id, one in judged.items()}
    truths = _later_truths(unjudged) | {case_id: one.truth for case_id, one in judged.items()}
    for case_id in sorted(reviews):
        case, named = shown[case_id].case, set()
        # An imported truth must not reach a person who has yet to decide the case.
        may_decide = not case.closed_at and shown[case_id].access.can(Ability.DECIDE, case.domain_id)
        for review in reviews[case_id]:
            name = reviewer_of(review.version) + ("" if review.role in VOTING_ROLES else f":{review.role}")
            if name not in named:
                named.add(name)
                yield {
                    "item": case.label,
                    "reviewer": name,
                    "family": spec_at(review.version).family_name,
                    "verdict": review.verdict if review.role in VOTING_ROLES else SIDES[review.sign],
                    "confidence": review.confidence,
                    "truth": "" if may_decide else truths.get(case_id, ""),
                    "version": review.version,
                    "domain": case.domain_id,
                }


TABLES = {
    "cases": Table(
        (
            *("id", "domain", "case_type", "subject", "statement", "source", "effects", "status", "outcome"),
            *("decided_by", "end_reason", "priority", "risk", "revision", "signal_count", "agreement", "stop_reason"),
            *("wait_reason", "incident_id", "policy_revision", "opened_at", "due_at", "closed_at"),
        ),
        _cases,
    ),
    "decisions": Table(
        (
            *("case_id", "domain", "subject", "version", "revision", "outcome", "decider", "decided_by", "agreement"),
            *("confidence", "reason", "reason_codes", "qualifications", "open_questions", "effects"),
            *("policy_revision", "at"),
        ),
        _decisions,
    ),
    "panels": Table(("item", "reviewer", "family", "verdict", "confidence", "truth", "version", "domain"), _panels),
}
