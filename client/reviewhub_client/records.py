"""`hub.records`: the curated store. A change opens a case, and is made once that case is approved."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any, TypedDict, Unpack

from reviewhub_client.paging import get_page
from reviewhub_client.shapes import EvidenceItem, Page, Reply
from reviewhub_client.steps import Namespace, Request, Steps, T, operation, path

Evidence = Sequence[EvidenceItem]


class Details(TypedDict, total=False):
    evidence: Evidence
    subject: str
    predicate: str
    object: str
    valid_from: str | datetime
    valid_until: str | datetime


class RecordVersion(Reply):
    version: int
    at: datetime
    change: str
    status: str
    reason: str
    case_id: str
    decided_by: str | None
    decision_reason: str


class Record(Reply):
    id: str
    domain: str
    status: str
    version: int
    case_id: str
    statement: str
    subject: str
    predicate: str
    object: str
    qualifications: list[str]
    dispute: str | None
    superseded_by: list[str]
    history: list[RecordVersion] = []


def _change(record: Record, act: str, body: Mapping[str, Any]) -> Steps[Record]:
    """Sending it twice changes nothing more, as it names the version that was seen."""
    request = Request("POST", path("records", record.id, act), {"version": record.version, **body}, repeatable=True)
    return Record.model_validate((yield request))


class Records(Namespace[T]):
    @operation
    def submit(self, statement: str, *, domain: str = "default", **details: Unpack[Details]) -> Steps[Record]:
        """A copy of a live record raises a problem with the code `duplicate_record`."""
        body = {"domain": domain, "statement": statement, **details}
        return Record.model_validate((yield Request("POST", "records", body, repeatable=True)))

    @operation
    def get(self, record_id: str, *, as_of: str | date | None = None) -> Steps[Record]:
        """With its history. A date stands for the end of that day in UTC."""
        query = {"as_of": str(as_of) if as_of else None}
        return Record.model_validate((yield Request("GET", path("records", record_id), query=query)))

    @operation
    def list(self, /, *, after: Page[Record] | None = None, **filters: str | int | date) -> Steps[Page[Record]]:
        """Those that are held, or by `status`, `domain`, `subject`, `q` and `as_of`. `after=page` gets the next."""
        return get_page(Page[Record], "records", after, filters)

    @operation
    def resubmit(self, record: Record, statement: str = "", **details: Unpack[Details]) -> Steps[Record]:
        """What is left out stays as it was."""
        kept = record.model_dump(mode="json", include=Details.__annotations__.keys() - {"evidence"})
        return _change(record, "resubmit", {**kept, "statement": statement or record.statement, **details})

    @operation
    def qualify(self, record: Record, qualification: str, *, evidence: Evidence = ()) -> Steps[Record]:
        return _change(record, "qualify", {"qualification": qualification, "evidence": evidence})

    @operation
    def dispute(self, record: Record, reason: str, *, evidence: Evidence) -> Steps[Record]:
        return _change(record, "dispute", {"reason": reason, "evidence": evidence})

    @operation
    def retract(self, record: Record, reason: str, *, evidence: Evidence = ()) -> Steps[Record]:
        return _change(record, "retract", {"reason": reason, "evidence": evidence})

    @operation
    def supersede(self, record: Record, statement: str, **details: Unpack[Details]) -> Steps[Record]:
        return _change(record, "supersede", {"statement": statement, **details})

    @operation
    def merge(self, record: Record, *, into: Record, evidence: Evidence = ()) -> Steps[Record]:
        return _change(record, "merge", {"into": into.id, "into_version": into.version, "evidence": evidence})

    @operation
    def split(
        self, record: Record, parts: Sequence[str | Mapping[str, Any]], *, evidence: Evidence = ()
    ) -> Steps[Record]:
        """Each part is a statement, or a mapping with one and its relation or times."""
        worded = [{"statement": part} if isinstance(part, str) else part for part in parts]
        return _change(record, "split", {"parts": worded, "evidence": evidence})
