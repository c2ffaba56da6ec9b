"""Who sees which records: one rule for pages, the API, the gate and the search for contradictions."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from cases.models import Case, Evidence, Quarantine
from cases.visibility import visible_quarantines
from effects.records.lifecycle import Status, id_of_record
from effects.records.models import Record, RecordVersion
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import QuarantineScope as Scope

CONTRIBUTING = (Ability.SUBMIT, Ability.SIT)
SEEING = (Ability.READ, *CONTRIBUTING)
NOTHING = Q(pk__in=[])


def _wide_quarantines() -> QuerySet[Quarantine]:
    return Quarantine.objects.filter(in_force_in__isnull=False, scope__in=(Scope.DOMAIN, Scope.SUBJECT, Scope.SOURCE))


def covered_by(quarantines: Iterable[tuple[str | None, str, str]]) -> Q:
    """A quarantine leaves the cases that had already ended as they are, but it reaches the records that they made."""
    values: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for domain, scope, value in quarantines:
        values[domain, scope].append(value)
    covered = NOTHING
    for (domain, scope), names in values.items():
        within = Q()
        if scope == Scope.SUBJECT:
            labelled = Q(id__in=[number for name in names if (number := id_of_record(name))])
            within = labelled | Q(subject__in=names) | Q(object__in=names)
        elif scope == Scope.SOURCE:
            cited = Evidence.objects.filter(case_id=OuterRef("origin_id"), source__in=names)
            within = Q(Exists(cited)) | Q(Exists(Case.objects.filter(id=OuterRef("origin_id"), source__in=names)))
        covered |= Q(domain_id=domain) & within
    return covered


def quarantined(unless_shared_with: Access | None = None) -> Q:
    held, wide = Case.objects.filter(quarantine__isnull=False), _wide_quarantines()
    if unless_shared_with and unless_shared_with.quarantines:
        shared = visible_quarantines(unless_shared_with).values("id")
        held, wide = held.exclude(quarantine__in=shared), wide.exclude(id__in=shared)
    named = wide.values_list("in_force_in", "scope", "value")
    return Q(Exists(held.filter(id=OuterRef("origin_id")))) | covered_by(named)


def is_quarantined(record: Record) -> bool:
    return Record.objects.filter(quarantined(), id=record.id).exists()


def within_reach(access: Access, *, by_wording: bool = False) -> QuerySet[Record]:
    """Quarantined ones too. A contributor gets those that it has worded, and those that have ever been asserted.

    A search `by_wording` leaves out those whose latest wording the account may not read.
    """
    reach = access.within(Ability.READ)
    if any(not access.can(Ability.READ, place) for ability in CONTRIBUTING for place in access.places(ability)):
        known = RecordVersion.objects.filter(Q(status=Status.ASSERTED) | Q(asked_by=access.name), record=OuterRef("id"))
        known = known.filter(case_id=OuterRef("origin_id")) if by_wording else known
        contributes = access.within(Ability.SUBMIT) | access.within(Ability.SIT)
        reach |= contributes & Q(Exists(known))
    return Record.objects.filter(reach)


def may_read_held(access: Access) -> Q:
    return (
        access.within(Ability.READ_HELD) | ~quarantined(access)
        if access.quarantines
        else access.within(Ability.READ_HELD)
    )


def may_contribute(access: Access, domain: str) -> bool:
    return any(access.can(ability, domain) for ability in CONTRIBUTING)
