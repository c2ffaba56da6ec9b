"""How a record bears on the cases about it: its author is barred from them, and its quarantine holds them."""

from collections.abc import Collection, Sequence

from django.db.models import Q

from cases.holds import WIDE
from cases.models import Case, Quarantine
from cases.vocabulary import ENDED, id_of, label_of
from cases.work import Work
from effects.records.keeping import hearings_of
from effects.records.lifecycle import HELD_TRUE, id_of_record
from effects.records.models import Record, RecordCase, RecordVersion
from effects.records.visibility import covered_by
from policies.vocabulary import RECORD, QuarantineScope


def authors_affected(case: Case) -> set[str]:
    changes = [effect for effect in case.effects if effect["via"] == RECORD]
    labels = (str(label) for effect in changes for label in (effect["target"], effect["params"].get("into")))
    records = Record.objects.filter(id__in=[number for label in labels if (number := id_of_record(label))])
    return set(records.filter(domain_id=case.domain_id, status__in=HELD_TRUE).values_list("author", flat=True))


def cases_reached(work: Work, quarantine: Quarantine) -> set[int]:
    if quarantine.scope != QuarantineScope.CASE:  # As ever, a wider one leaves the cases that have ended.
        if quarantine.scope not in (QuarantineScope.SUBJECT, QuarantineScope.SOURCE):
            return set()
        records = Record.objects.filter(covered_by([(quarantine.domain_id, quarantine.scope, quarantine.value)]))
        links = RecordCase.objects.filter(record__in=records).exclude(case__status__in=ENDED)
        return set(links.values_list("case_id", flat=True))
    (case,) = work.lock([id_of(quarantine.value) or 0])
    found, fresh = {case.id, *hearings_of(work, case)}, {case.id}
    while fresh:  # A case that quotes a record may have worded its successor.
        fresh = set(RecordCase.objects.filter(record__origin__in=fresh).values_list("case_id", flat=True)) - found
        found |= fresh
    return found


def quarantines_near(domain: str, case_ids: Collection[int]) -> Sequence[Quarantine]:
    near: set[int] = set()
    fresh = set(case_ids)
    while fresh:
        records = RecordCase.objects.filter(case_id__in=fresh).values("record_id")
        fresh = set(RecordVersion.objects.filter(record_id__in=records).values_list("case_id", flat=True)) - near
        near |= fresh
    named = Q(scope__in=WIDE) | Q(scope=QuarantineScope.CASE, value__in=[label_of(number) for number in near])
    return list(Quarantine.objects.filter(named, in_force_in=domain).order_by("id")) if near else []
