"""A case as it stood at some moment, from stored rows alone. Nothing is asked again, and nothing later is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from cases.calibration.reading import Calibrated
from cases.models import Call, Decision, Event, Evidence, HumanDecision, Revision, TrailStep
from cases.models.trail import events_in
from cases.vocabulary import ACTIVE, Cause, Choice, Outcome, Status
from effects.models import Effect
from policies.models import PolicyDecision, PolicyRevision
from reviewers.breaker import Health
from reviewers.models import ReviewerVersion
from reviewhub.casefile import CaseFile
from reviewhub.core.errors import Invalid
from reviewhub.core.models import Change

ONLY_SIGNALS = r'^\[("signal\.detected",?)+\]$'
MOST_EVENTS = 5000
STATUS_AFTER = {
    "review_case.opened": Status.OPEN,
    "review_case.reopened": Status.OPEN,
    "review_case.resumed": Status.OPEN,
    "review.started": Status.REVIEWING,
    "human_gate.requested": Status.WAITING_HUMAN,
    "review_case.deferred": Status.DEFERRED,
    **dict.fromkeys(("goal.waiting", "goal.queued", "goal.sent_back"), Status.WAITING_EVIDENCE),
    "goal.submitted": Status.OPEN,
    "review_case.resolved": Status.RESOLVED,
    "review_case.cancelled": Status.CANCELLED,
}
STATUS_ON_OUTCOME = {Outcome.DEFERRED: Status.DEFERRED, Outcome.QUARANTINED: Status.QUARANTINED}


@dataclass(frozen=True)
class Seated:
    version: ReviewerVersion
    health: Health
    role: str | None  # None for a reviewer that was registered but had no seat.


@dataclass(frozen=True)
class Replay:
    at: datetime
    status: Status
    revision: Revision
    policy: PolicyRevision
    policy_decisions: list[PolicyDecision]
    evidence: list[Evidence]
    roster: list[Seated]
    calls: list[tuple[Call, Calibrated | None]]  # None for a call that gave no review.
    human_decisions: list[HumanDecision]
    decisions: list[Decision]
    effects: list[tuple[dict[str, Any], str]]
    events: list[Event]


def _status_after(events: Sequence[Event]) -> Status:
    status = Status.OPEN
    for event in events:
        if event.kind == "review_case.decided" and event.data["outcome"] != Outcome.ESCALATED:
            status = STATUS_ON_OUTCOME.get(event.data["outcome"], Status.DECIDED)
        elif event.kind == "proposed_effect.created" and status == Status.DECIDED:
            status = Status.EFFECT_PENDING
        elif event.kind == "review_case.revised" and status in ACTIVE and event.data["cause"] != Cause.RISK:
            status = Status.OPEN
        elif event.data.get("choice") == Choice.REQUEST_EVIDENCE:
            status = Status.WAITING_EVIDENCE
        else:
            status = STATUS_AFTER.get(event.kind, status)
    return status


def _roster(domain: str, at: datetime, events: Sequence[Event]) -> list[Seated]:
    seats: list[list[str]] = next(
        (event.data["seats"] for event in reversed(events) if event.kind == "review.started"), []
    )
    versions = list(ReviewerVersion.objects.filter(created_at__lte=at).order_by("number"))
    latest = {version.reviewer_id: version for version in versions}
    by_id = {version.id: version for version in versions}

    def health_of(name: str) -> Health:
        change = Change.objects.filter(kind="breaker.changed", subject=name, at__lte=at).order_by("-id").first()
        return Health(change.detail["after"]) if change else Health.HEALTHY

    seated = [Seated(by_id[version], health_of(by_id[version].reviewer_id), role) for role, version in seats]
    return seated + [
        Seated(version, health_of(name), None)
        for name, version in sorted(latest.items())
        if domain in (version.document.get("domains") or [domain])
        and all(s.version.reviewer_id != name for s in seated)
    ]


def _effects(
    file: CaseFile, revision: Revision, at: datetime, events: Sequence[Event]
) -> list[tuple[dict[str, Any], str]]:
    versions = {decision.version for decision in file.decisions if decision.revision == revision.number}
    keys = {e.position: e.key for e in file.effect_rows if e.decision_version in versions and e.created_at <= at}
    statuses = dict.fromkeys(keys.values(), Effect.Status.RELEASED.value)
    for event in events:
        if (status := event.kind.removeprefix("effect.")) in Effect.Status.values:
            statuses[event.data["key"]] = status
    return [
        (effect, statuses[keys[position]] if position in keys else Effect.Status.PROPOSED.value)
        for position, effect in enumerate(revision.effects)
    ]


def replay(file: CaseFile, at: datetime) -> Replay:
    case = file.in_full_or_refuse()
    revision = Revision.objects.filter(case=case, at__lte=at).order_by("-number").first()
    if revision is None:
        raise Invalid(f"{case.label} was not opened until {case.opened_at:%Y-%m-%d %H:%M:%S} UTC.", field="at")
    later = TrailStep.objects.filter(case=case, at__gt=at).order_by("number").values_list("number", flat=True).first()
    events = file.events(MOST_EVENTS, later)[::-1]
    # Read apart from the rest, as a flood of merged signals may have pushed them out of that window.
    turning = TrailStep.objects.filter(case=case, at__lte=at).exclude(kinds__regex=ONLY_SIGNALS)
    turns = events_in(turning.order_by("number"))
    finished = [call for call in file.calls if call.finished_at and call.finished_at <= at]
    return Replay(
        at=at,
        status=_status_after(turns),
        revision=revision,
        policy=PolicyRevision.objects.get(id=case.policy_revision_id),
        policy_decisions=list(PolicyDecision.objects.filter(case_id=case.id, at__lte=at).order_by("at")[:100]),
        evidence=[item for item in file.evidence if item.added_at <= at],
        roster=_roster(case.domain_id, at, turns),
        calls=[(call, file.calibrated(call) if call.is_review else None) for call in finished],
        human_decisions=[act for act in file.human_decisions if act.at <= at],
        decisions=[decision for decision in file.decisions if decision.at <= at],
        effects=_effects(file, revision, at, turns),
        events=events,
    )
