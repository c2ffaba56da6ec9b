"""What a person does with an upload. `ImportLane` does the importing."""

from datetime import timedelta
from typing import IO, Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from policies.access import Access
from reviewhub.core.errors import Conflict, NotFound, TooLarge
from reviewhub.core.wake import wake
from reviewhub.importing.formats import refuse_workbook
from reviewhub.importing.importer import require_importable
from reviewhub.importing.models import Upload, UploadedBytes

MOST_BYTES = 10_000_000
MOST_ROWS = 200_000
MOST_HELD = 10
KEPT_FOR = timedelta(days=7)
GOING = (Upload.State.WAITING, Upload.State.RUNNING)
TOO_LARGE = (
    f"An upload may hold at most {MOST_BYTES // 10**6} MB and {MOST_ROWS:,} rows. "
    "Split the file, or use the command reviewhub import, which has no limit."
)


def uploads_of(access: Access) -> QuerySet[Upload]:
    """Only its own, as the cause of a refusal can quote the file."""
    return Upload.objects.filter(account=access.user)


def find_upload(access: Access, number: int) -> Upload:
    if (upload := uploads_of(access).filter(id=number).first()) is None:
        raise NotFound(f"You have no such import. The record of each is kept for {KEPT_FOR.days} days.")
    return upload


@transaction.atomic
def upload_file(access: Access, file: IO[bytes], name: str, domain: str, options: dict[str, Any]) -> Upload:
    require_importable(access, domain)
    refuse_workbook(name)
    if len(content := file.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise TooLarge(TOO_LARGE, field="file")
    if UploadedBytes.objects.filter(upload__account=access.user).count() >= MOST_HELD:
        raise TooLarge(f"{MOST_HELD} of your files are already waiting. Let one finish, or stop one.")
    now = timezone.now()
    upload = Upload.objects.create(
        account=access.user, domain_id=domain, name=name, options=options, created_at=now, due_at=now
    )
    UploadedBytes.objects.create(upload=upload, content=content)
    wake("imports")
    return upload


def read_again(access: Access, number: int, options: dict[str, Any]) -> None:
    """Answers the question for which the file was refused, with no second upload."""
    upload = find_upload(access, number)
    changes = {"state": Upload.State.WAITING, "cause": "", "needs": "", "due_at": timezone.now()}
    if not Upload.objects.filter(id=upload.id).exclude(needs="").update(options=options, **changes):
        raise Conflict("This import is not waiting for an answer.")
    wake("imports")


@transaction.atomic
def end_upload(uploads: QuerySet[Upload], number: int, state: Upload.State, cause: str = "", needs: str = "") -> None:
    """Does nothing unless it is still among `uploads`. The file is kept only while an answer could get it read."""
    ending = {"state": state, "cause": cause, "needs": needs, "lease": "", "due_at": timezone.now() + KEPT_FOR}
    if uploads.filter(id=number).update(**ending) and not needs:
        UploadedBytes.objects.filter(upload=number).delete()


def stop_upload(access: Access, number: int) -> None:
    """The rows that were imported stay."""
    unfinished = uploads_of(access).filter(state__in=GOING) | uploads_of(access).exclude(needs="")
    end_upload(unfinished, find_upload(access, number).id, Upload.State.STOPPED)
