"""What contributors do: submit a record, submit it again, or ask for one of the other changes."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from cases.contributions import note_contribution
from cases.deciding import Grounds, bar_to_automation, decide
from cases.evidence import unseen
from cases.models import Case
from cases.vocabulary import Decider, Outcome
from cases.vocabulary import Status as CaseStatus
from cases.work import Work, writing
from effects.records.asking import ask_for, quoted
from effects.records.following import catch_up
from effects.records.lifecycle import LIVE, TURNED_DOWN, Change, id_of_record
from effects.records.limits import Asked, record_at, require_possible, require_resubmittable, require_unclaimed
from effects.records.models import Record
from effects.records.store import add_version, holder_of, look_again, new_record, present_state
from effects.records.visibility import is_quarantined, may_contribute, may_read_held, quarantined, within_reach
from policies.access import Access
from policies.models import Domain
from policies.records import Operation, Wording
from policies.roles import Ability
from policies.signal import MAX_EVIDENCE, EvidenceItem, Sent
from policies.vocabulary import DEFAULT_DOMAIN, CaseType
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid, NotFound
from reviewhub.core.races import retried
from reviewhub.core.shapes import Name

ADMITTED_BY = "rule:records"
CASE_TYPES = {
    Operation.DISPUTE: CaseType.EVIDENCE_CONTRADICTION,
    Operation.MERGE: CaseType.ENTITY_ALIGNMENT_CONFLICT,
    Operation.SPLIT: CaseType.ENTITY_ALIGNMENT_CONFLICT,
}


class Supported(Sent):
    evidence: list[EvidenceItem] = Field(default_factory=list, max_length=MAX_EVIDENCE)

    def as_sent(self) -> list[dict[str, Any]]:
        return [item.model_dump(mode="json", exclude_defaults=True) for item in self.evidence]


class Submission(Supported, Wording):
    domain: Name = DEFAULT_DOMAIN


@dataclass(frozen=True)
class Proposed:
    record_id: int
    case_id: int
    is_new: bool


def _require_contributor(access: Access, domain: str) -> None:
    if not may_contribute(access, domain):
        access.require(Ability.SUBMIT, domain)


def _reachable(access: Access, label: str) -> Record:
    seen = within_reach(access).filter(~quarantined() | may_read_held(access))
    if (record := seen.filter(id=id_of_record(label) or 0).first()) is None:
        raise NotFound(f"There is no record {label[:40]} that you may see.")
    _require_contributor(access, record.domain_id)
    return record


def _open_candidate(work: Work, access: Access, record: Record, wording: Wording, support: Supported) -> Proposed:
    params = wording.words() | {"version": record.version + 1}
    case, _ = ask_for(
        work,
        access,
        [record],
        Operation.ASSERT.action,
        params,
        statement=wording.statement,
        subject=wording.subject or record.label,
        case_type=CaseType.CLAIM_REVIEW.value,
        evidence=support.as_sent(),
    )
    add_version(work, record, case, Change.RESUBMITTED if record.version else Change.SUBMITTED, access.name, wording)
    note_contribution(work, case, access.name)
    record.case_id = case.id
    look_again(work, record)
    return Proposed(record.id, case.id, is_new=True)


def _is_retry(work: Work, access: Access, record: Record, submission: Submission) -> bool:
    state = present_state(work, record)
    if record.status not in LIVE or state.author != access.name or state.wording != submission.words():
        return False
    return not unseen(work, Case.objects.get(id=state.origin_id), submission.evidence)


@retried
def _submit(access: Access, submission: Submission) -> Proposed:
    domain = submission.domain
    with writing() as work:
        if not work.all(Domain, "id", domain):
            raise Invalid(f"There is no domain named {domain!r}.", code="unknown_domain", field="domain")
        record = holder_of(work, domain, submission)
        if record and _is_retry(work, access, record, submission):
            return Proposed(record.id, record.origin_id, is_new=False)
        if record and record.status in TURNED_DOWN and not is_quarantined(record):
            require_resubmittable(work, record, submission, submission.evidence)
        else:
            require_unclaimed(work, domain, submission)
            record = new_record(work, domain)
        return _open_candidate(work, access, record, submission, submission)


def _settled(proposed: Proposed) -> Proposed:
    catch_up(proposed.record_id, proposed.case_id)
    return proposed


def submit_record(access: Access, submission: Submission) -> Proposed:
    """The statement of a record that was turned down resubmits that record, within its limits."""
    _require_contributor(access, submission.domain)
    return _settled(_submit(access, submission))


@retried
def _resubmit(access: Access, seen: Record, version: int, wording: Wording, support: Supported) -> Proposed:
    with writing() as work:
        record = record_at(work, seen.domain_id, seen.label, version)
        require_resubmittable(work, record, wording, support.evidence)
        return _open_candidate(work, access, record, wording, support)


def resubmit_record(access: Access, label: str, version: int, wording: Wording, support: Supported) -> Proposed:
    return _settled(_resubmit(access, _reachable(access, label), version, wording, support))


def _question(asked: Asked, held: list[str]) -> str:
    """What reviewers support or oppose."""
    params, record = asked.params, quoted(held[0])
    match asked.operation:
        case Operation.QUALIFY:
            return f"{record} needs this qualification: {params.qualification}"
        case Operation.DISPUTE:
            return f"A new panel should hear a dispute of {record}"
        case Operation.RETRACT:
            return f"{record} should be retracted: {params.reason}"
        case Operation.SUPERSEDE:
            return f"{quoted(params.statement)} is true, and replaces {record}"
        case Operation.MERGE:
            return f"{record} says the same as {quoted(held[1])}"
    return f"{record} should be split into {' and '.join(quoted(part.statement) for part in params.parts)}"


@retried
def _propose(access: Access, asked: Asked, support: Supported) -> Proposed:
    operation, params = asked.operation, asked.params.model_dump(mode="json", exclude_defaults=True)
    with writing() as work:
        records = require_possible(work, asked)
        case, is_new = ask_for(
            work,
            access,
            records,
            operation.action,
            params,
            id=digest([operation, records[0].id, params, support.as_sent()]),  # Asking twice opens one case.
            statement=_question(asked, [present_state(work, record).wording["statement"] for record in records]),
            case_type=CASE_TYPES.get(operation, CaseType.CLAIM_REVIEW).value,
            evidence=support.as_sent(),
        )
        if is_new and operation == Operation.SUPERSEDE:
            note_contribution(work, case, access.name)
        # Standing and evidence are all that it takes to be heard, unless policy wants a person to say so.
        if operation == Operation.DISPUTE and case.status == CaseStatus.OPEN and not bar_to_automation(work, case):
            decide(work, case, Outcome.APPROVED, Grounds(Decider.RULE, ADMITTED_BY))
        return Proposed(records[0].id, case.id, is_new)


def propose_change(access: Access, label: str, operation: Operation, params: Any, support: Supported) -> Proposed:
    """Opens the case whose approval makes the change. `params` has the shape that `PARAMS` names."""
    record = _reachable(access, label)
    if operation == Operation.MERGE:
        try:
            params = params.model_copy(update={"into": _reachable(access, params.into).label})
        except NotFound as missing:
            raise Invalid(f"into: {missing.detail}", field="into") from None
    asked = Asked(operation, record.domain_id, record.label, params, access.user, bool(support.evidence))
    return _settled(_propose(access, asked, support))
