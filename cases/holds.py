"""Which quarantines and locks bear on a case."""

from collections.abc import Iterable
from typing import Any

from cases.models import Case, Quarantine, SubjectLock
from cases.work import Work
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import QuarantineScope

WIDE = [scope.value for scope in QuarantineScope if scope != QuarantineScope.CASE]


def quarantines_by_name(work: Work, domain: str) -> dict[tuple[str, str], Quarantine]:
    """By scope and value. Those of single cases are left out: there may be many, and none bears on another case."""
    if (key := f"quarantines in {domain}") not in work.shared:
        found = Quarantine.objects.filter(in_force_in=domain, scope__in=WIDE) if work.domain(domain).holds else ()
        work.shared[key] = {(held.scope, held.value): held for held in found}
    in_force: dict[tuple[str, str], Quarantine] = work.shared[key]
    return in_force


def quarantines_in(work: Work, domain: str) -> list[Quarantine]:
    return list(quarantines_by_name(work, domain).values())


def covering(work: Work, domain: str, *, subjects: Iterable[str] = (), sources: Iterable[str] = ()) -> list[Quarantine]:
    """Oldest first."""
    if not (held := quarantines_by_name(work, domain)):
        return []
    names = {QuarantineScope.DOMAIN: [domain], QuarantineScope.SUBJECT: subjects, QuarantineScope.SOURCE: sources}
    asked = {(scope.value, value) for scope, values in names.items() for value in values}
    return sorted((held[key] for key in asked if key in held), key=lambda quarantine: quarantine.id)


def subjects_of(case: Case) -> set[str]:
    return {case.subject, *(effect["target"] for effect in case.effects)} - {""}


def quarantine_over(work: Work, case: Case) -> Quarantine | None:
    """For a case that a quarantine raced past. Imposing one looks further, at merged signals and evidence."""
    found = covering(work, case.domain_id, subjects=subjects_of(case), sources=[case.source])
    return found[0] if found else None


def may_read_caseless(access: Access, work: Work, domain: str, body: dict[str, Any]) -> bool:
    """A signal that opened no case is hidden by a quarantine of its subject or source all the same."""
    sources = [body.get("source", ""), *(item.get("source", "") for item in body.get("evidence", ()))]
    subjects = [body.get("subject", ""), *(effect.get("target", "") for effect in body.get("effects", ()))]
    if held := covering(work, domain, subjects=subjects, sources=sources):
        return access.can(Ability.READ_HELD, domain) or held[0].id in access.quarantines
    return access.can(Ability.READ, domain)


def held_reviewers(work: Work, domain: str) -> set[str]:
    return {held.value for held in quarantines_in(work, domain) if held.scope == QuarantineScope.REVIEWER}


def lock_over(work: Work, case: Case) -> SubjectLock | None:
    if not work.domain(case.domain_id).holds:
        return None
    subjects = subjects_of(case)
    return next((lock for lock in work.all(SubjectLock, "in_force_in", case.domain_id) if lock.value in subjects), None)
