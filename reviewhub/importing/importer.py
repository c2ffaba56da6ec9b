"""A whole file into a domain, in batches and in flat memory. The command and an upload both call `import_file`."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from operator import attrgetter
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
from reviewhub.core.errors import Forbidden, Invalid, Problem
from reviewhub.core.models import User
from reviewhub.importing.formats import document_in, refuse_workbook
from reviewhub.importing.reading import TRUTH, TRUTH_WORDS, BadRow, Document, Options, Row
from reviewhub.importing.signals import Entry, Translation
from reviewhub.importing.text import as_text

IMPORTER = "system:import"
BATCH_ROWS = 500
BATCH_BYTES = 5_000_000
TRUTH_DROPPED = "The column truth was left out, as only someone who may decide or administer here can label cases."
STILL_DECIDED = "Rows with a truth are decided like any other, unless they are imported as past decisions (--past)."
TRUTH_UNCLEAR = "Some truths are neither for nor against, as approved and rejected are, so they measure no reviewer."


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


def require_importable(access: Access, domain: str) -> None:
    access.require(Ability.SUBMIT, domain)
    if not Domain.objects.filter(id=domain).exists():
        detail = f"There is no domain named {domain!r}. Load its policy with `reviewhub apply`, or use `default`."
        raise Invalid(detail, code="unknown_domain", field="domain")


def import_file(
    access: Access,
    file: IO[bytes],
    name: str,
    domain: str,
    options: Options | None = None,
    *,
    on_bad_row: Callable[[BadRow], object],
    on_progress: Callable[[Tally], object] = lambda tally: None,
    on_row_seen: Callable[[int], object] = lambda count: None,
    earlier: Tally | None = None,
    may_label: bool = True,
) -> Tally:
    """Raises a Problem, having stored nothing, if the file as a whole cannot be read or could be read two ways.

    `on_row_seen` is called during the first reading. `earlier` is how far an interrupted run of this same file came.
    """
    options = options or Options()
    require_importable(access, domain)
    if options.past and not may_label:
        raise Forbidden("Only someone who may decide or administer here can import past decisions.")
    refuse_workbook(name)
    with as_text(file, options.encoding) as text, closing(_ContentIds()) as ids:
        document = document_in(text, name, options)
        translation = Translation(document, domain, options, on_row_seen)
        if not translation.total:
            raise Invalid("The file has no rows.")
        tally = earlier or Tally(translation.total, translation.notes)
        on_progress(tally)
        passed = 0
        for batch in _batches(document, translation):
            entries = [entry for entry in batch if isinstance(entry, Entry)]
            # Also for a batch that is skipped, as identical rows are numbered from the top.
            made = [
                {} if entry.signal.get("id") not in (None, "") else {"id": ids.id_of(entry.row)} for entry in entries
            ]
            passed += len(batch)
            if passed > tally.done:
                refused, truths = _send(access, entries, made, tally, options.past)
                if truths and may_label:
                    _keep_truths(access, truths)
                notes = _notes_on(truths, options) if may_label else [TRUTH_DROPPED] * bool(truths)
                tally.notes += [note for note in notes if note not in tally.notes]
                for bad_row in sorted(
                    [*refused, *(row for row in batch if isinstance(row, BadRow))], key=attrgetter("line")
                ):
                    tally.bad += 1
                    on_bad_row(bad_row)
            on_progress(tally)
    return tally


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
        # RETURNING would need SQLite 3.35, and RHEL 9 has 3.34.
        count = "INSERT INTO seen VALUES (?, 1) ON CONFLICT (content) DO UPDATE SET times = times + 1"
        self._counts.execute(count, [content])
        (times,) = self._counts.execute("SELECT times FROM seen WHERE content = ?", [content]).fetchone()
        return f"row:{content}:{times}"

    def close(self) -> None:
        self._counts.close()


def _send(
    access: Access, entries: list[Entry], made: list[dict[str, str]], tally: Tally, past: bool
) -> tuple[list[BadRow], set[tuple[int, str]]]:
    """Returns the rows that were refused, and each case's truth."""
    bad_rows = []
    signals = [entry.signal | made_id for entry, made_id in zip(entries, made, strict=True)]
    truths = set()
    answers = receive_signals(access, signals, is_import=True, is_past=past)
    for entry, made_id, answer in zip(entries, made, answers, strict=True):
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
    return bad_rows, truths


def _notes_on(truths: set[tuple[int, str]], options: Options) -> list[str]:
    unclear = any(truth not in TRUTH_WORDS for _, truth in truths)
    return [STILL_DECIDED] * bool(truths and not options.past) + [TRUTH_UNCLEAR] * unclear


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
