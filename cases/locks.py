"""A lock keeps everything automatic off a subject, until an authority lifts it."""

from cases.domain_state import recheck_effects
from cases.holds import subjects_of
from cases.models import Case, SubjectLock
from cases.people.acts import require_reason
from cases.quarantine import count_hold
from cases.work import Work, writing
from policies.access import Access
from policies.roles import Ability
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, Invalid, NotFound
from reviewhub.core.races import retried


def lock_subjects(work: Work, case: Case, reason: str, actor: str) -> None:
    if not (subjects := subjects_of(case)):
        raise Invalid("This case has no subject or target to lock.", field="decision")
    domain = case.domain_id
    for subject in sorted(subjects - {lock.value for lock in work.all(SubjectLock, "in_force_in", domain)}):
        terms = {"value": subject, "reason": reason, "imposed_by": actor, "imposed_at": work.now}
        work.add(SubjectLock(domain_id=domain, in_force_in=domain, **terms))
        count_hold(work, domain, +1)
        log_change(actor, "subject.locked", case.label, domain=domain)


@retried
def unlock_subject(access: Access, lock_id: int, reason: str) -> SubjectLock:
    with writing() as work:
        work.load(SubjectLock, "id", [lock_id], lock=True)
        lock = next(iter(work.all(SubjectLock, "id", lock_id)), None)
        if lock is None or not access.can(Ability.READ, lock.domain_id):
            raise NotFound("There is no such lock that you may see.")
        access.require(Ability.AUTHORISE, lock.domain_id)
        require_reason(reason)
        if lock.lifted_at:
            raise Conflict(f"{lock.lifted_by} has already lifted this lock.", code="already_lifted")
        lock.in_force_in, lock.lifted_by, lock.lifted_at, lock.lift_reason = None, access.name, work.now, reason
        count_hold(work, lock.domain_id, -1)
        log_change(access.name, "subject.unlocked", f"lock {lock.id}", domain=lock.domain_id)
        recheck_effects(work, lock.domain_id)
    return lock
