"""Which quarantines and locks bear on a case."""

from collections.abc import Iterable
from typing import Any

from cases.models import Case, Quarantine, SubjectLock
from cases.work import Work
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import QuarantineScope


def quarantines_in(work: Work, domain: str) -> list[Quarantine]:
    if not work.domain(domain).holds:
        return []
    return [held for held in work.all(Quarantine, "in_force_in", domain) if held.in_force_in]


def covering(
    work: Work, domain: str, *, subjects: Iterable[str] = (), sources: Iterable[str] = (), label: str = ""
) -> list[Quarantine]:
    if not (held := quarantines_in(work, domain)):
        return []
    names = {
        QuarantineScope.DOMAIN.value: {domain},
        QuarantineScope.CASE.value: {label},
        QuarantineScope.SUBJECT.value: set(subjects),
        QuarantineScope.SOURCE.value: set(sources),
    }
    return [quarantine for quarantine in held if quarantine.value in names.get(quarantine.scope, ())]


def subjects_of(case: Case) -> set[str]:
    return {case.subject, *(effect["target"] for effect in case.effects)} - {""}


def quarantine_over(work: Work, case: Case) -> Quarantine | None:
    """For a case that a quarantine raced past. Imposing one looks further, at merged signals and evidence."""
    found = covering(work, case.domain_id, subjects=subjects_of(case), sources=[case.source], label=case.label)
    return found[0] if found else None


def may_read_caseless(access: Access, work: Work, domain: str, body: dict[str, Any]) -> bool:
    """A signal that opened no case is hidden by a quarantine of its subject or source all the same."""
    sources = [body.get("source", ""), *(item.get("source", "") for item in body.get("evidence", ()))]
    held = covering(work, domain, subjects=[body.get("subject", "")], sources=sources)
    return access.can(Ability.READ_HELD if held else Ability.READ, domain)


def held_reviewers(work: Work, domain: str) -> set[str]:
    return {held.value for held in quarantines_in(work, domain) if held.scope == QuarantineScope.REVIEWER}


def lock_over(work: Work, case: Case) -> SubjectLock | None:
    if not work.domain(case.domain_id).holds:
        return None
    subjects = subjects_of(case)
    return next((lock for lock in work.all(SubjectLock, "in_force_in", case.domain_id) if lock.value in subjects), None)
