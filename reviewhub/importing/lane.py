"""Imports uploads, one at a time. If its worker dies, another goes on from the last batch that was counted."""

import io
import logging
import secrets
import time
from collections.abc import Callable
from dataclasses import asdict

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policies.access import Access
from policies.roles import Ability
from reviewhub.core.errors import Forbidden, Problem, TooLarge
from reviewhub.core.lanes import Lane
from reviewhub.core.leases import lease_end
from reviewhub.core.races import OUTAGE
from reviewhub.importing.importer import Tally, import_file
from reviewhub.importing.models import RefusedRow, Upload, UploadedBytes
from reviewhub.importing.reading import BadRow, NeedsOption, Options
from reviewhub.importing.uploads import MOST_ROWS, TOO_LARGE, end_upload

LONGEST_CAUSE = 1000

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """It was stopped, or another worker has it now, or this one is shutting down."""


def _storable(text: str) -> str:
    return text[:LONGEST_CAUSE].replace("\x00", "\\x00").encode(errors="backslashreplace").decode()


def _due() -> QuerySet[Upload]:
    return Upload.objects.filter(due_at__lte=timezone.now())


class Run:
    def __init__(self, upload: Upload, is_stopping: Callable[[], bool]) -> None:
        self._upload, self._is_stopping = upload, is_stopping
        self._held = Upload.objects.filter(id=upload.id, lease=upload.lease)
        self._refused: list[BadRow] = []
        self._renewed_at = time.monotonic()

    def to_its_end(self) -> None:
        number = self._upload.id
        try:
            self._import()
        except Interrupted:
            self._held.update(lease="", due_at=timezone.now())
        except NeedsOption as question:
            end_upload(self._held, number, Upload.State.REFUSED, _storable(question.cause), question.option)
        except Forbidden as refusal:
            end_upload(self._held, number, Upload.State.STOPPED, refusal.detail)
        except Problem as problem:
            end_upload(self._held, number, Upload.State.REFUSED, _storable(problem.detail))
        except OUTAGE:
            raise
        except Exception:
            log.exception("Import %s failed.", number)
            end_upload(self._held, number, Upload.State.STOPPED, "ReviewHub had a fault. Its log has the cause.")
        else:
            end_upload(self._held, number, Upload.State.FINISHED)

    def _access(self) -> Access:
        """Read again after each batch, so that a withdrawn role ends the import."""
        self._upload.account.refresh_from_db()
        access = Access.of(self._upload.account)
        access.require(Ability.SUBMIT, self._upload.domain_id)
        return access

    def _import(self) -> None:
        upload, access = self._upload, self._access()
        if (stored := UploadedBytes.objects.filter(upload=upload).first()) is None:
            raise Interrupted
        import_file(
            access,
            io.BytesIO(stored.content),
            upload.name,
            upload.domain_id,
            Options(**upload.options),
            on_bad_row=self._refused.append,
            on_progress=self._save,
            on_row_seen=self._keep_alive,
            earlier=Tally(**upload.tally) if upload.tally else None,
            # Labels move reviewers' calibration, so the right to send is not enough.
            may_label=any(access.can(ability, upload.domain_id) for ability in (Ability.DECIDE, Ability.ADMINISTER)),
        )

    def _keep_alive(self, rows_seen: int) -> None:
        if rows_seen > MOST_ROWS:
            raise TooLarge(TOO_LARGE)
        if time.monotonic() - self._renewed_at > settings.LEASE_SECONDS / 6:
            self._renewed_at = time.monotonic()
            if self._is_stopping() or not self._held.update(due_at=lease_end(timezone.now())):
                raise Interrupted

    def _save(self, tally: Tally) -> None:
        counted = asdict(tally) | {"notes": [_storable(note) for note in tally.notes]}
        with transaction.atomic():
            is_held = self._held.update(tally=counted, due_at=lease_end(timezone.now()))
            # Stopping does not undo the batch that was under way, so that is counted too.
            if is_held or Upload.objects.filter(id=self._upload.id, state=Upload.State.STOPPED).update(tally=counted):
                RefusedRow.objects.bulk_create(
                    RefusedRow(upload=self._upload, line=row.line, cause=_storable(row.cause)) for row in self._refused
                )
        self._refused.clear()
        if not is_held or self._is_stopping():
            raise Interrupted
        self._access()


class ImportLane(Lane):
    def is_due(self) -> bool:
        return _due().exists()

    def work(self) -> bool:
        with transaction.atomic():
            if (upload := _due().select_for_update(skip_locked=True).order_by("due_at").first()) is None:
                return False
            if not upload.is_going:
                upload.delete()
                return True
            upload.state, upload.lease = Upload.State.RUNNING, secrets.token_hex(8)
            upload.due_at = lease_end(timezone.now())
            upload.save(update_fields=["state", "lease", "due_at"])
        Run(upload, lambda: self._stopping).to_its_end()
        return True
