from django.db import models

from policies.models import Domain
from reviewhub.core.fields import LASTING, DocumentField, where_set
from reviewhub.core.models import User


class Upload(models.Model):
    """A file from the browser. It waits in the database, as the worker that imports it may be on another machine."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        FINISHED = "finished"
        REFUSED = "refused"
        STOPPED = "stopped"

    account = models.ForeignKey(User, **LASTING)
    domain = models.ForeignKey(Domain, **LASTING)
    name = models.CharField(max_length=255)
    options = DocumentField(default=dict, help_text="As in reviewhub.importing.reading.Options.")
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    tally = DocumentField(default=dict, help_text="As in reviewhub.importing.importer.Tally; empty until it is read.")
    cause = models.TextField(blank=True, help_text="Why it was refused or stopped.")
    needs = models.CharField(max_length=16, blank=True, help_text="The option that would let it be read.")
    created_at = models.DateTimeField()
    lease = models.CharField(max_length=16, blank=True)
    due_at = models.DateTimeField(help_text="When to start, when the lease runs out, or once ended, when to delete it.")

    class Meta:
        indexes = [
            models.Index(fields=["account", "id"], name="uploads_of_account"),
            where_set("due_at", name="uploads_due"),
        ]

    @property
    def is_going(self) -> bool:
        return self.state in (self.State.WAITING, self.State.RUNNING)


class UploadedBytes(models.Model):
    """Apart from its upload, whose row is written after every batch."""

    upload = models.OneToOneField(Upload, primary_key=True, on_delete=models.CASCADE, related_name="+")
    content = models.BinaryField()


class RefusedRow(models.Model):
    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="refused_rows", db_index=False)
    line = models.PositiveIntegerField()
    cause = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["upload", "line"], name="refused_rows_in_order")]
