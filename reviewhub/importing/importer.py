"""A whole file into a domain, in batches and in flat memory. The command and an upload both call `import_file`."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import IO

from django.contrib.auth.hashers import make_password
from django.utils import timezone

from cases.intake.arrival import Receipt
from cases.intake.receiving import receive_signals
from cases.models import Case
from policies.access import Access
from policies.models import Domain
from policies.roles import Ability, Role
from reviewers.models import Label
from reviewhub.core.digests import digest
from reviewhub.core.documents import canonical
from reviewhub.core.errors import Invalid, Problem
from reviewhub.core.models import User
from reviewhub.importing.json_lines import JsonLines
from reviewhub.importing.reading import TRUTH, BadRow, Document, Options, Row
from reviewhub.importing.signals import Entry, Translation
from reviewhub.importing.table import Table
from reviewhub.importing.text import as_text

IMPORTER = "system:import"
BATCH_ROWS = 500
BATCH_BYTES = 5_000_000
KIND_OF_SUFFIX: dict[str, Callable[[IO[str], Options], Document]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), JsonLines),
    **dict.fromkeys((".csv", ".tsv"), Table),
}


@dataclass
class Tally:
    total: int
    notes: list[str] = field(default_factory=list)
    added: int = 0
    repeated: int = 0
    bad: int = 0

    @property
    def done(self) -> int:
        return self.added + self.repeated + self.bad


def importer_access(domain: str) -> Access:
    """The built-in account holds no role: its one right lasts as long as this object."""
    account, _ = User.objects.get_or_create(
        username=IMPORTER, defaults={"is_program": True, "password": make_password(None)}
    )
    return Access(account, frozenset({(Role.SUBMITTER, domain)}))


def import_file(
    access: Access,
    file: IO[bytes],
    name: str,
    domain: str,
    options: Options | None = None,
    *,
    on_bad_row: Callable[[BadRow], object],
    on_progress: Callable[[Tally], object] = lambda tally: None,
) -> Tally:
    """Raises a Problem, having stored nothing, if the file as a whole cannot be read or could be read two ways."""
    options = options or Options()
    access.require(Ability.SUBMIT, domain)
    if not Domain.objects.filter(id=domain).exists():
        detail = f"There is no domain named {domain!r}. Load its policy with `reviewhub apply`, or use `default`."
        raise Invalid(detail, code="unknown_domain", field="domain")
    with as_text(file, options.encoding) as text, closing(_ContentIds()) as ids:
        document = _document(text, name, options)
        translation = Translation(document, domain, options)
        if not translation.total:
            raise Invalid("The file has a header but no rows.")
        tally = Tally(translation.total, translation.notes)
        on_progress(tally)
        for batch in _batches(document, translation):
            for bad_row in _send(access, batch, ids, tally):
                tally.bad += 1
                on_bad_row(bad_row)
            on_progress(tally)
    return tally


def _document(text: IO[str], name: str, options: Options) -> Document:
    text.seek(0)
    if not (first := next(filter(str.strip, text), "")):
        raise Invalid("The file is empty.")
    if "\x00" in first:
        raise Invalid("This is not text. Save it as CSV UTF-8, or if it is UTF-16, pass --encoding utf-16.")
    by_content = JsonLines if first.lstrip().startswith(("{", "[")) else Table
    return KIND_OF_SUFFIX.get(PurePath(name).suffix.lower(), by_content)(text, options)


def _batches(document: Document, translation: Translation) -> Iterator[list[Entry | BadRow]]:
    batch: list[Entry | BadRow] = []
    size = 0
    for row in document.rows():
        try:
            batch.append(row if isinstance(row, BadRow) else translation.entry_of(row))
        except Problem as problem:
            batch.append(BadRow(row.line, problem.detail))
        size += len(canonical(row.values)) if isinstance(row, Row) else 0
        if len(batch) == BATCH_ROWS or size >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _ContentIds:
    """Ids for rows that have none. Identical rows are numbered, and the count is kept on disk."""

    def __init__(self) -> None:
        self._counts = sqlite3.connect("")
        self._counts.execute("CREATE TABLE seen (content TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def id_of(self, row: Row) -> str:
        content = digest({key: value for key, value in row.values.items() if key != TRUTH})
        count = "INSERT INTO seen VALUES (?, 1) ON CONFLICT (content) DO UPDATE SET times = times + 1 RETURNING times"
        return f"row:{content}:{self._counts.execute(count, [content]).fetchone()[0]}"

    def close(self) -> None:
        self._counts.close()


def _send(access: Access, batch: list[Entry | BadRow], ids: _ContentIds, tally: Tally) -> list[BadRow]:
    entries = [entry for entry in batch if isinstance(entry, Entry)]
    bad_rows = [entry for entry in batch if isinstance(entry, BadRow)]
    made = [{"id": ids.id_of(entry.row)} if entry.signal.get("id") in (None, "") else {} for entry in entries]
    signals = [entry.signal | made_id for entry, made_id in zip(entries, made, strict=True)]
    truths = set()
    for entry, made_id, answer in zip(entries, made, receive_signals(access, signals, is_import=True), strict=True):
        if isinstance(answer, Receipt):
            tally.repeated += answer.is_repeat
            tally.added += not answer.is_repeat
            if entry.truth and answer.case_number:
                truths.add((answer.case_number, entry.truth))
        elif made_id and answer.code == "retry_key_reused":
            # The same cells, read otherwise because the rest of their column has changed.
            tally.repeated += 1
        else:
            bad_rows.append(BadRow(entry.row.line, answer.detail))
    if truths:
        _keep_truths(access, truths)
    return sorted(bad_rows, key=lambda row: row.line)


def _keep_truths(access: Access, truths: set[tuple[int, str]]) -> None:
    """Also for repeats, so that running an interrupted import again completes it."""
    case_ids = {case_id for case_id, _ in truths}
    kept = Label.objects.filter(case_id__in=case_ids, judgement=Label.Judgement.CORRECT).values_list("case_id", "truth")
    cases = {row["id"]: row for row in Case.objects.filter(id__in=case_ids).values("id", "domain_id", "case_type")}
    Label.objects.bulk_create(
        Label(
            case_id=case_id,
            domain_id=cases[case_id]["domain_id"],
            case_type=cases[case_id]["case_type"],
            judgement=Label.Judgement.CORRECT,
            truth=truth,
            author=access.name,
            at=timezone.now(),
        )
        for case_id, truth in sorted(truths.difference(kept))
    )
