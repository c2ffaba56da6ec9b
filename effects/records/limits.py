"""Whether a change may be made. It is asked when the change is proposed, and again at the gate, whoever sent it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from cases.models import Evidence
from cases.work import Work
from effects.records.lifecycle import TURNED_DOWN, Change, Status, id_of_record
from effects.records.models import Record, RecordVersion
from effects.records.store import holder_of, key_of, lock_record, lock_records, present_state, versions_of
from effects.records.visibility import is_quarantined
from policies.access import Access
from policies.records import Operation, Wording, plain
from policies.signal import EvidenceItem
from reviewers.standing.admitting import require_tier_to_dispute
from reviewhub.core.errors import Conflict, Invalid, NotFound
from reviewhub.core.models import User

MOST_QUALIFICATIONS = 50
DAY = timedelta(days=1)


class Stale(Conflict):
    code = "stale_version"


@dataclass(frozen=True)
class Asked:
    operation: Operation
    domain: str
    target: str
    params: Any  # The shape that `policies.records.PARAMS` names for the operation.
    account: User
    has_evidence: bool
    case_id: int | None = None

    @property
    def wordings(self) -> list[Wording]:
        return [self.params] if isinstance(self.params, Wording) else list(getattr(self.params, "parts", ()))


def _require_usable(record: Record) -> None:
    if is_quarantined(record):
        raise Conflict(f"{record.label} is quarantined.", code="quarantined")
    if record.erased_at:
        raise Conflict(f"The content of {record.label} was erased.", code="erased")


def record_at(work: Work, domain: str, label: str, version: int, field: str = "version") -> Record:
    if (record := lock_record(work, domain, label)) is None:
        raise NotFound("This domain has no such record.")
    _require_usable(record)
    if record.version != version:
        detail = f"{record.label} has moved on: version {version} was seen, and it is now at {record.version}."
        raise Stale(detail, field=field, version=record.version)
    return record


def _require_asserted(record: Record) -> None:
    if record.status != Status.ASSERTED:
        raise Conflict(f"{record.label} is {record.status}, and this needs an asserted record.", code="wrong_status")


def require_unclaimed(work: Work, domain: str, wording: Wording, leaving: Sequence[Record] = ()) -> None:
    """No other record says this. `leaving` are those whose place it takes."""
    holder = holder_of(work, domain, wording)
    if holder and versions_of(work, holder)[-1].change == Change.MERGED and holder not in leaving:
        (into,) = lock_records(work, present_state(work, holder).successors)
        holder = into if into.status != Status.SUPERSEDED else holder
    if holder is None or holder in leaving or holder.status == Status.SUPERSEDED:
        return
    if is_quarantined(holder):
        raise Conflict("This statement cannot be submitted now.", code="quarantined", field="statement")
    advice = "Resubmit that record instead." if holder.status in TURNED_DOWN else "A statement has one record."
    detail = f"This is a copy of {holder.label}, which is {holder.status}. {advice}"
    raise Conflict(detail, code="duplicate_record", field="statement", record_id=holder.label)


def _require_room_to_dispute(work: Work, asked: Asked, record: Record) -> None:
    limits = work.policy_today(asked.domain).pack.records
    require_tier_to_dispute(Access.of(asked.account), asked.domain)
    if not asked.has_evidence:
        raise Invalid("A dispute needs evidence.", code="evidence_required", field="evidence")
    if present_state(work, record).disputes >= limits.disputes:
        raise Conflict(f"A record may be disputed at most {limits.disputes} times.", code="dispute_limit")
    # Locked, so that one account's disputes of different records are counted one after another.
    list(User.objects.select_for_update(no_key=True).filter(id=asked.account.pk).values("id"))
    name = asked.account.username
    stored = RecordVersion.objects.filter(change=Change.DISPUTED, asked_by=name, at__gt=work.now - DAY)
    made = stored.filter(domain_id=asked.domain).count() + work.shared.get(f"disputes {asked.domain} {name}", 0)
    if made >= limits.daily_disputes:
        detail = f"An account may make at most {limits.daily_disputes} disputes in 24 hours."
        raise Conflict(detail, code="account_dispute_limit")


def require_possible(work: Work, asked: Asked) -> list[Record]:
    """Returns the records that it changes, locked."""
    params, operation, records = asked.params, asked.operation, []
    if params.version is None and id_of_record(asked.target):
        raise Invalid("An effect on a record must name the version that was reviewed.", field="version")
    if params.version is not None:
        records.append(record := record_at(work, asked.domain, asked.target, params.version))
        is_its_case = asked.case_id is not None and record.case_id == asked.case_id
        if operation == Operation.ASSERT:
            if record.status != Status.CANDIDATE or not is_its_case:
                raise Conflict(f"Only its own case asserts {record.label}, as a candidate.", code="wrong_status")
        elif operation == Operation.RETRACT and params.dispute:
            if record.status != Status.DISPUTED or not is_its_case:
                raise Conflict(f"This case does not hear a dispute of {record.label}.", code="wrong_status")
        else:
            _require_asserted(record)
    if operation == Operation.DISPUTE:
        _require_room_to_dispute(work, asked, record)
    if operation == Operation.QUALIFY and len(present_state(work, record).qualifications) >= MOST_QUALIFICATIONS:
        detail = f"A record holds at most {MOST_QUALIFICATIONS} qualifications. Supersede it instead."
        raise Conflict(detail, code="qualification_limit")
    if operation == Operation.MERGE:
        records.append(into := record_at(work, asked.domain, params.into, params.into_version, "into_version"))
        _require_asserted(into)
        if into is record:
            raise Invalid("into: a record cannot be merged into itself.", field="into")
    if len({key_of(asked.domain, wording) for wording in asked.wordings}) < len(asked.wordings):
        raise Invalid("parts: two of them say the same.", field="parts")
    for wording in asked.wordings:
        require_unclaimed(work, asked.domain, wording, records)
    return records


def bar_to_resubmitting(work: Work, record: Record) -> Conflict | None:
    """Pages ask this too, so as to say so before a person tries."""
    limits, state = work.policy_today(record.domain_id).pack.records, present_state(work, record)
    if record.status not in TURNED_DOWN or not state.changed_at:
        return Conflict(f"{record.label} is {record.status}, so it cannot be resubmitted.", code="wrong_status")
    if state.resubmissions >= limits.resubmissions:
        detail = f"A record may be resubmitted at most {limits.resubmissions} times."
        return Conflict(detail, code="resubmission_limit")
    if (ends := state.changed_at + timedelta(seconds=limits.cool_down)) > work.now:
        detail = f"{record.label} was {record.status}, and cools down until {ends:%Y-%m-%d %H:%M} UTC."
        return Conflict(detail, code="cooling_down", until=ends.isoformat())
    return None


def require_resubmittable(work: Work, record: Record, wording: Wording, evidence: Sequence[EvidenceItem]) -> None:
    _require_usable(record)
    if bar := bar_to_resubmitting(work, record):
        raise bar
    require_unclaimed(work, record.domain_id, wording, [record])
    versions = versions_of(work, record)
    tried = {key_of(record.domain_id, Wording(**version.wording)) for version in versions if version.wording}
    # The same words under another source's name, or marked as primary, are no new evidence.
    earlier = Evidence.objects.filter(case_id__in={version.case_id for version in versions}).values_list("text", "url")
    fresh = {plain(item.text) or item.url for item in evidence} - {plain(text) or url for text, url in earlier}
    if not fresh and key_of(record.domain_id, wording) in tried:
        detail = f"{record.label} comes back only with evidence that it has not had, or with a revised statement."
        raise Conflict(detail, code="nothing_new", field="evidence", record_id=record.label)
