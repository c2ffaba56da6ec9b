"""Opening a case about a record, through the intake that every signal takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.contrib.auth.hashers import make_password

from cases.intake.receiving import receive_signals
from cases.models import Case
from cases.work import Work
from effects.records.models import Record, RecordCase
from policies.access import Access
from policies.roles import Role
from reviewhub.core.errors import Problem
from reviewhub.core.models import User

KEEPER = "system:records"


def keeper() -> Access:
    """The built-in account that sends what no contributor may withdraw. It holds no role of its own."""
    account, _ = User.objects.get_or_create(
        username=KEEPER, defaults={"is_program": True, "is_bulk_sender": True, "password": make_password(None)}
    )
    return Access(account, frozenset())


def send(
    work: Work, access: Access, records: Sequence[Record], *, must_open: bool = True, **signal: Any
) -> tuple[Case | None, bool]:
    """The case, locked, and whether this opened it. The caller has checked that the account may ask."""
    domain = records[0].domain_id
    sender = replace(access, grants=access.grants | {(Role.SUBMITTER, domain)})
    about = {"domain": domain, "subject": records[0].subject or records[0].label}
    about["attributes"] = {"records": [record.label for record in records]}  # type: ignore[assignment]
    (answer,) = receive_signals(sender, [about | signal], must_open=must_open)
    if isinstance(answer, Problem):
        raise answer
    if answer.case_number is None:
        return None, False
    (case,) = work.lock([answer.case_number])
    for record in records:
        if all(link.case_id != case.id for link in work.all(RecordCase, "record_id", record.id)):
            work.add(RecordCase(record_id=record.id, case_id=case.id))
    return case, not answer.is_repeat


def ask_for(
    work: Work, access: Access, records: Sequence[Record], action: str, params: dict[str, Any], **signal: Any
) -> tuple[Case, bool]:
    effect = {"action": action, "target": records[0].label, "params": params}
    case, is_new = send(work, access, records, type=action, effects=[effect], **signal)
    assert case
    return case, is_new


def quoted(statement: str) -> str:
    return f"“{statement}”"
