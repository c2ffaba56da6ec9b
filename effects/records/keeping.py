"""What erasure, retention and the check of trails need to know of records."""

from collections.abc import Iterator, Sequence

from django.db.models import Exists, OuterRef

from cases.models import Case
from cases.work import Work
from effects.records.lifecycle import LIVE, WORDING, Change, state_of
from effects.records.models import Record, RecordCase, RecordKey, RecordVersion
from effects.records.store import columns_for, lock_records, refresh, versions_of


def supports_a_live_record() -> Exists:
    """For a query of cases. Age alone never erases what the store holds, nor the grounds for it."""
    return Exists(RecordVersion.objects.filter(case_id=OuterRef("id"), record__status__in=LIVE, record__erased_at=None))


def worded_by(work: Work, case: Case) -> list[Record]:
    own = [version.record_id for version in work.of(case, RecordVersion) if version.change in WORDING]
    return lock_records(work, dict.fromkeys(own))


def cases_quoting(work: Work, records: Sequence[Record]) -> list[int]:
    linked = {link.case_id for record in records for link in work.all(RecordCase, "record_id", record.id)}
    return sorted(linked | {version.case_id for record in records for version in versions_of(work, record)})


def hearings_of(work: Work, case: Case) -> list[int]:
    """The case that hears a dispute holds its reason and its evidence."""
    found = []
    for dispute in [version for version in work.of(case, RecordVersion) if version.change == Change.DISPUTED]:
        (record,) = lock_records(work, [dispute.record_id])
        ending = versions_of(work, record)[dispute.number : dispute.number + 1]
        found.append(ending[0].case_id if ending else record.case_id)
    return [case_id for case_id in found if case_id]


def is_spared(version: RecordVersion, erased: Sequence[Record]) -> bool:
    """A case that quotes an erased record may also have worded its successor, which stays."""
    return version.change in WORDING and all(record.id != version.record_id for record in erased)


def forget_erased(work: Work, records: Sequence[Record]) -> None:
    for record in records:
        refresh(work, record)
        if not record.text:
            record.erased_at = record.erased_at or work.now
            RecordKey.objects.filter(record=record).delete()


def faults_in_records(work: Work, cases: Sequence[Case], *, lock: bool) -> Iterator[tuple[Case, str]]:
    """The trails vouch for the versions, and each record must be what its versions add up to."""
    work.load(Record, "origin_id", [case.id for case in cases], lock=lock)
    records = [(case, record) for case in cases for record in work.all(Record, "origin_id", case.id)]
    work.load(RecordVersion, "record_id", [record.id for _, record in records])
    for case, record in records:
        versions = versions_of(work, record)
        columns = columns_for(record.domain_id, state_of(versions))
        whole = [(v.number, v.domain_id) for v in versions] == [(n + 1, record.domain_id) for n in range(len(versions))]
        hidden = bool(record.erased_at) and bool(record.text)
        if not whole or hidden or any(getattr(record, name) != value for name, value in columns.items()):
            yield case, f"the record {record.label} is not what its versions say"
