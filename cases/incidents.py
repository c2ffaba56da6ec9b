"""What people do with a storm's incident, and how a domain recovers from a declared one."""

import random
from collections.abc import Sequence
from typing import Literal

from django.db.models import Count, F, QuerySet

from cases.deciding import Grounds, decide
from cases.domain_state import set_domain
from cases.lifecycle import cancel, proceed
from cases.models import Case, TrailStep
from cases.models.trail import holding
from cases.people.acts import record_act, require_reason, require_undecided
from cases.visibility import lock_case
from cases.vocabulary import ACTING, APPROVING, Decider, Outcome, Status, Wake
from cases.work import Work, writing
from policies.access import Access
from policies.models import Domain
from policies.roles import Ability
from policies.vocabulary import CaseType, DomainState
from reviewhub.core.changes import SYSTEM, log_change
from reviewhub.core.errors import Conflict
from reviewhub.core.races import retried

AT_ONCE = 1000

BLOCKED = "effect.blocked"


def is_storm(case: Case) -> bool:
    return case.case_type == CaseType.INCIDENT and case.submitter_id is None


def held_children(incident: Case) -> QuerySet[Case]:
    return Case.objects.filter(incident=incident, status=Status.DEFERRED, wake_on=Wake.INCIDENT)


def _release(work: Work, child_ids: Sequence[int], actor: str, *, dismiss: bool = False) -> None:
    for child in work.lock(child_ids):
        if child.wake_on != Wake.INCIDENT:
            continue
        if dismiss:
            cancel(work, child, "dismissed", actor)
        else:
            work.record(child, "review_case.resumed", actor)
            proceed(work, child)


def pass_on_decision(work: Work, incident: Case) -> None:
    """Approving an incident releases its cases, and rejecting it dismisses them, a batch at a time."""
    if not is_storm(incident):
        return
    child_ids = list(held_children(incident).values_list("id", flat=True)[:AT_ONCE])
    _release(work, child_ids, incident.decided_by, dismiss=incident.outcome not in APPROVING)
    if len(child_ids) == AT_ONCE:
        incident.wake_at = work.now
    else:
        Domain.objects.filter(id=incident.domain_id, storms__gt=0).update(storms=F("storms") - 1)


@retried
def handle_storm(
    access: Access, label: str, action: Literal["sample", "release", "dismiss"], reason: str, size: int = 10
) -> Case:
    with writing() as work:
        incident = lock_case(work, access, label, Ability.TRIAGE)
        if not is_storm(incident):
            raise Conflict(f"{incident.label} is not a storm's incident.", code="not_an_incident")
        require_undecided(work, incident)
        if action != "sample":
            require_reason(reason)
        record_act(work, incident, access, action.upper(), reason, event="incident.handled")
        if action == "sample":
            held = list(held_children(incident).values_list("id", flat=True))
            _release(work, random.sample(held, min(size, len(held))), access.name)
        else:
            outcome = Outcome.APPROVED if action == "release" else Outcome.REJECTED
            decide(work, incident, outcome, Grounds(Decider.PEOPLE, access.name, reason, people=1))
    return incident


def recovering() -> QuerySet[Domain]:
    return Domain.objects.filter(declared_state=DomainState.RECOVERY)


@retried
def finish_recoveries() -> bool:
    """A domain is normal again once the gate and the panel have caught up. The report goes to the change log."""
    for name in recovering().values_list("id", flat=True):
        with writing() as work:
            work.load(Domain, "id", [name], lock=True)
            domain, cases = work.domain(name), Case.objects.filter(domain_id=name, replica_of=None)
            behind = (
                cases.filter(outbox_at__isnull=False).exists()
                or cases.filter(status=Status.OPEN).exists()
                or cases.filter(timer_at__lte=work.now).exists()
            )
            if behind or domain.declared_state != DomainState.RECOVERY:
                continue
            cases = cases.filter(quarantine=None)  # Operators read the report.
            touched = cases.filter(updated_at__gte=domain.state_since)
            blocking = TrailStep.objects.filter(holding(BLOCKED), case__in=touched, at__gte=domain.state_since)
            report = {
                "cause": domain.state_reason,
                "began_at": domain.state_since,
                "cases_opened": touched.filter(opened_at__gte=domain.state_since).count(),
                "cases_by_status": dict(touched.values_list("status").annotate(Count("id"))),
                "effects_blocked": sum(kinds.count(BLOCKED) for kinds in blocking.values_list("kinds", flat=True)),
                "cases_with_effects_pending": cases.filter(status__in=ACTING).count(),
            }
            log_change(SYSTEM, "incident.report", name, domain=name, **report)
            normal = {"declared_state": DomainState.NORMAL, "state_reason": "", "state_since": None}
            set_domain(work, name, SYSTEM, "domain.recovered", domain.state_reason, **normal)
    return False
