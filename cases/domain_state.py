"""A domain's emergency stop and incident mode."""

from typing import Any

from cases.models import Case
from cases.people.acts import require_reason
from cases.vocabulary import ACTING, Status, Wake
from cases.work import Work, writing
from policies.access import Access
from policies.models import Domain
from policies.roles import Ability
from policies.ruling import Ruling
from policies.vocabulary import DomainState, RuleAction
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, Invalid
from reviewhub.core.races import retried
from reviewhub.core.wake import wake


def set_domain(work: Work, name: str, actor: str, kind: str, reason: str, **columns: Any) -> None:
    """Written at once and column by column, as the domain's row is read without a lock."""
    Domain.objects.filter(id=name).update(**columns)
    work.domain(name).note_written(**columns)
    log_change(actor, kind, name, domain=name, reason=reason)


def recheck_effects(work: Work, name: str) -> None:
    """Have the gate look again at everything that it is holding in the domain."""
    acting = Case.objects.filter(domain_id=name, status__in=ACTING)
    work.after_writing.append(lambda: acting.update(outbox_at=work.now))
    wake("effects")


def wake_deferred(work: Work, name: str, *reasons: Wake) -> None:
    waiting = Case.objects.filter(domain_id=name, status=Status.DEFERRED, wake_on__in=reasons)
    work.after_writing.append(lambda: waiting.update(wake_at=work.now, timer_at=work.now))
    wake("timers")


def stop_effects(work: Work, name: str, actor: str, reason: str) -> None:
    if not work.domain(name).stop_reason:
        set_domain(work, name, actor, "domain.stopped", reason, stop_reason=reason)


def declare_incident(work: Work, name: str, actor: str, reason: str) -> None:
    if work.domain(name).declared_state != DomainState.INCIDENT:
        state = {"declared_state": DomainState.INCIDENT, "state_reason": reason, "state_since": work.now}
        set_domain(work, name, actor, "incident.declared", reason, **state)


def sound_alarms(work: Work, name: str, ruling: Ruling, about: str) -> None:
    """Carry out the matched rules that stop the domain's effects or declare an incident in it."""
    for rule in ruling.matched:
        if rule.action == RuleAction.EMERGENCY_STOP:
            stop_effects(work, name, f"rule:{rule.id}", f"Rule {rule.id} matched {about}.")
        if rule.incident:
            declare_incident(work, name, f"rule:{rule.id}", f"Rule {rule.id} matched {about}.")


def lock_domain(work: Work, access: Access, ability: Ability, name: str, reason: str) -> Domain:
    access.require(ability, name)
    require_reason(reason)
    work.load(Domain, "id", [name], lock=True)
    if not work.all(Domain, "id", name):
        raise Invalid(f"There is no domain named {name!r}.", code="unknown_domain")
    return work.domain(name)


@retried
def set_emergency_stop(access: Access, name: str, reason: str, *, stopped: bool) -> Domain:
    with writing() as work:
        domain = lock_domain(work, access, Ability.OPERATE, name, reason)
        if stopped:
            stop_effects(work, name, access.name, reason)
        elif domain.stop_reason:
            set_domain(work, name, access.name, "domain.resumed", reason, stop_reason="")
            recheck_effects(work, name)
    return domain


@retried
def begin_incident(access: Access, name: str, reason: str) -> Domain:
    with writing() as work:
        domain = lock_domain(work, access, Ability.OPERATE, name, reason)
        declare_incident(work, name, access.name, reason)
    return domain


@retried
def end_incident(access: Access, name: str, reason: str) -> Domain:
    """Recovery begins. The timers end it, with a report, once the backlog has been looked at again."""
    with writing() as work:
        domain = lock_domain(work, access, Ability.OPERATE, name, reason)
        if domain.declared_state != DomainState.INCIDENT:
            raise Conflict(f"{name} has no declared incident.", code="no_incident")
        set_domain(work, name, access.name, "incident.ended", reason, declared_state=DomainState.RECOVERY)
        recheck_effects(work, name)
        wake_deferred(work, name, Wake.BACKLOG, Wake.CAPACITY, Wake.BUDGET)
    return domain


@retried
def restore_autonomy(access: Access, name: str, reason: str) -> Domain:
    with writing() as work:
        domain = lock_domain(work, access, Ability.ADMINISTER, name, reason)
        if domain.degrade_reason:
            cleared = {"degrade_reason": "", "degrade_cleared_at": work.now}
            set_domain(work, name, access.name, "autonomy.restored", reason, **cleared)
            recheck_effects(work, name)
    return domain
