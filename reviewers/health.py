"""Breakers as every worker shares them: in the reviewer's row."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from policies.access import Access
from policies.roles import Ability
from reviewers.breaker import Breaker, Health, Mark
from reviewers.models import Reviewer
from reviewers.registry import spec_at
from reviewers.spec import Kind
from reviewhub.core import rows
from reviewhub.core.changes import SYSTEM, log_change
from reviewhub.core.errors import Invalid, NotFound
from reviewhub.core.wake import wake

FIRST_PROBE_SECONDS = 15
SLOWEST_PROBE_SECONDS = 600


def set_breaker(reviewer: Reviewer, breaker: Breaker, now: datetime, *, actor: str = SYSTEM, reason: str = "") -> None:
    before = Health(reviewer.health)
    reviewer.health, reviewer.recent_calls, reviewer.recent_labels = breaker.health, breaker.calls, breaker.labels
    unwell = breaker.health.cut_off or breaker.health == Health.DEGRADED
    if breaker.health != before or reason:
        reviewer.health_reason = reason or (breaker.summary() if unwell else "")
        change = {"before": before, "after": breaker.health, "reason": reviewer.health_reason}
        log_change(actor, "breaker.changed", reviewer.id, **change)
    if (before.cut_off and not breaker.health.cut_off) or (before == Health.DEGRADED and not unwell):
        reviewer.back_since, reviewer.failed_probes = now, 0
    # A probe can clear faults of calls, but not people's corrections.
    if reviewer.opened_by_hand or not unwell or not (breaker.health.cut_off or breaker.calls.strip(Mark.GOOD)):
        reviewer.probe_at = None
    elif reviewer.probe_at is None:
        pause = min(FIRST_PROBE_SECONDS * 2 ** min(reviewer.failed_probes, 10), SLOWEST_PROBE_SECONDS)
        reviewer.probe_at = now + timedelta(seconds=pause)


def note_calls(marks: Sequence[tuple[str, Mark]], now: datetime) -> None:
    """Feed finished calls, as (reviewer, mark), to the breakers. Call it inside a transaction."""
    reviewers = {row.id: row for row in rows.fetch(Reviewer, "id", {name for name, _ in marks}, lock=True)}
    for name, mark in marks:
        reviewer = reviewers[name]
        settled = mark == Mark.GOOD and reviewer.health == Health.HEALTHY and not reviewer.recent_calls.strip(Mark.GOOD)
        if not settled and not reviewer.breaker.health.cut_off:
            set_breaker(reviewer, reviewer.breaker.after_call(mark), now)
    rows.update(list(reviewers.values()))


def _locked(access: Access, ability: Ability, name: str, reason: str) -> Reviewer:
    found = rows.fetch(Reviewer, "id", [name], lock=True)
    domains = spec_at(found[0].version_id).domains if found else None
    # A breaker acts wherever the reviewer sits, so the role must hold in all of those domains.
    if not domains:
        access.require(ability)
    for domain in domains or ():
        access.require(ability, domain)
    if not found:
        raise NotFound(f"There is no reviewer named {name!r}.")
    if not reason.strip():
        raise Invalid("Give a reason.", field="reason")
    return found[0]


@transaction.atomic
def open_breaker(access: Access, name: str, reason: str) -> Reviewer:
    reviewer = _locked(access, Ability.OPEN_BREAKER, name, reason)
    reviewer.opened_by_hand = True
    opened = Breaker(Health.OPEN, reviewer.recent_calls, reviewer.recent_labels)
    set_breaker(reviewer, opened, timezone.now(), actor=access.name, reason=reason)
    rows.update([reviewer])
    wake("panel")
    return reviewer


@transaction.atomic
def reset_breaker(access: Access, name: str, reason: str) -> Reviewer:
    reviewer = _locked(access, Ability.ADMINISTER, name, reason)
    reviewer.opened_by_hand = False
    set_breaker(reviewer, Breaker(), timezone.now(), actor=access.name, reason=reason)
    reviewer.back_since = timezone.now()
    rows.update([reviewer])
    wake("timers")
    return reviewer


@transaction.atomic
def request_probe(access: Access, name: str, reason: str) -> Reviewer:
    reviewer = _locked(access, Ability.ADMINISTER, name, reason)
    if spec_at(reviewer.version_id).kind == Kind.EXTERNAL:
        raise Invalid("An external reviewer cannot be called, so it cannot be probed. Reset its breaker instead.")
    reviewer.opened_by_hand, reviewer.probe_at = False, timezone.now()
    rows.update([reviewer])
    log_change(access.name, "breaker.probe_requested", name, reason=reason)
    wake("probes")
    return reviewer
