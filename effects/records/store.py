"""Records within a transaction. A record's rows change only while it is locked, and only by adding a version."""

from collections.abc import Iterable
from typing import Any

from cases.models import Case
from cases.work import Work
from effects.records.lifecycle import HELD_TRUE, WORDING, Change, State, id_of_record, moved, state_of
from effects.records.models import Record, RecordKey, RecordVersion
from policies.records import Wording, plain
from reviewhub.core.documents import canonical
from reviewhub.core.keys import keyed
from reviewhub.core.wake import wake


def lock_records(work: Work, record_ids: Iterable[int | None]) -> list[Record]:
    wanted = [record_id for record_id in record_ids if record_id]
    work.load(Record, "id", wanted, lock=True)
    return [record for record_id in wanted for record in work.all(Record, "id", record_id)]


def lock_record(work: Work, domain: str, label: str) -> Record | None:
    return next((record for record in lock_records(work, [id_of_record(label)]) if record.domain_id == domain), None)


def versions_of(work: Work, record: Record) -> list[RecordVersion]:
    return sorted(work.all(RecordVersion, "record_id", record.id), key=lambda version: version.number)


def present_state(work: Work, record: Record) -> State:
    return state_of(versions_of(work, record))


def key_of(domain: str, wording: Wording) -> str:
    return keyed("record", canonical([domain, plain(wording.statement), wording.valid_from, wording.valid_until]))


def _key_row(work: Work, key: str) -> RecordKey | None:
    work.load(RecordKey, "id", [key], lock=True)
    return next(iter(work.all(RecordKey, "id", key)), None)


def holder_of(work: Work, domain: str, wording: Wording) -> Record | None:
    """The record that says this, or once did."""
    row = _key_row(work, key_of(domain, wording))
    return lock_records(work, [row.record_id])[0] if row else None


def columns_for(domain: str, state: State) -> dict[str, Any]:
    words = {name: state.wording.get(name, "") for name in ("statement", "subject", "predicate", "object")}
    ends = sorted((plain(words["subject"]), plain(words["object"])))
    return {
        "status": state.status,
        "version": state.version,
        "held_in": domain if state.status in HELD_TRUE and state.wording else None,
        "text": plain(" ".join(words.values())),
        "subject": words["subject"],
        "object": words["object"],
        "pair": keyed("relation", canonical([domain, ends])) if words["predicate"] else None,
        "author": state.author,
        "origin_id": state.origin_id,
    }


def refresh(work: Work, record: Record) -> None:
    record.__dict__.update(columns_for(record.domain_id, present_state(work, record)))


def look_again(work: Work, record: Record) -> None:
    record.due_at = work.now
    wake("timers")


def new_record(work: Work, domain: str) -> Record:
    return work.add(Record(id=work.next_id(Record), domain_id=domain, created_at=work.now))


def add_version(
    work: Work, record: Record, case: Case, change: Change, asked_by: str, wording: Wording | None = None, **more: Any
) -> None:
    earlier = versions_of(work, record)
    version = RecordVersion(
        record_id=record.id,
        number=record.version + 1,
        domain_id=record.domain_id,
        change=change.value,
        status=moved(record.status or None, change).value,
        case_id=case.id,
        asked_by=asked_by,
        wording=wording.words() if wording else {},
        # Waiting for the record's lock must not let a version predate the one that it follows.
        at=max([work.now, *(step.at for step in earlier)]),
        **more,
    )
    work.record(case, f"record.{change}", asked_by, [work.add(version)], record=record.label, version=version.number)
    refresh(work, record)
    record.case_id = None
    if wording and change in WORDING:
        key = key_of(record.domain_id, wording)
        (_key_row(work, key) or work.add(RecordKey(id=key))).record_id = record.id
        record.is_compared = record.pair is None
    if record.is_compared and change != Change.DISPUTED:
        record.due_at = None
    else:
        look_again(work, record)
