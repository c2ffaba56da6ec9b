"""Roll-ups. They are derived from cases and their events, so all three tables can be emptied and will fill again."""

from django.db import models

from cases.models import Case
from reviewhub.core.fields import DocumentField, where_set
from reviewhub.core.rows import Row


class CaseFigures(Row):
    """What one case last added to the tallies. It holds no content."""

    class State(models.TextChoices):
        WITH_PANEL = "panel"
        WITH_PEOPLE = "people"
        PARKED = "parked"
        DECIDED_ALONE = "alone"
        DECIDED_BY_PEOPLE = "decided"
        CANCELLED = "cancelled"
        HIDDEN = "hidden"  # Quarantined, and so in no figure.

    # With a constraint, counting a case would wait for whoever is changing it.
    case = models.OneToOneField(
        Case, primary_key=True, on_delete=models.DO_NOTHING, db_constraint=False, related_name="figures"
    )
    domain_id = models.CharField(max_length=64)
    priority = models.CharField(max_length=2)
    state = models.CharField(max_length=10, choices=State)
    agreement = models.CharField(max_length=20)
    stop_reason = models.CharField(max_length=24)
    outcome = models.CharField(max_length=28)
    escalated = models.BooleanField()
    differed_blind = models.BooleanField(default=False)
    differed_finally = models.BooleanField(default=False)
    forced = models.BooleanField(default=False, help_text="Minds changed until all agreed, with no new evidence.")
    found = models.PositiveIntegerField(default=0, help_text="Items of evidence that its panels found.")
    informed = models.BooleanField(default=False, help_text="They found some.")
    corrected = models.BooleanField(default=False, help_text="Its effects were edited, or its decision reversed.")
    stopped = models.BooleanField(default=False, help_text="It asked for effects, and none was ever approved.")
    was_held = models.BooleanField(default=False, help_text="It was quarantined before it ended.")
    calls = models.PositiveIntegerField()
    microdollars = models.BigIntegerField(help_text="Whole, so that adding and taking away leaves nothing behind.")
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)
    missed_at = models.DateTimeField(null=True, help_text="When it first missed its SLA.")
    open_since = models.DateTimeField(null=True, help_text="Set until it is closed.")
    due_at = models.DateTimeField(null=True, help_text="Set while its SLA runs.")
    watched_since = models.DateTimeField(null=True, help_text="Set while it is set aside, or is an open storm.")

    class Meta:
        verbose_name_plural = "case figures"
        indexes = [
            models.Index(fields=["opened_at"], name="figures_by_opening"),
            where_set("closed_at", name="figures_by_closing"),
            where_set("missed_at", name="figures_by_miss"),
            where_set("state", "open_since", present="open_since", name="figures_still_open"),
            where_set("due_at", name="figures_by_deadline"),
            where_set("watched_since", name="figures_watched"),
        ]


class Tally(Row):
    """The sums for one domain over one step of time."""

    id = models.CharField(primary_key=True, max_length=100, help_text="domain/step/start")
    domain_id = models.CharField(max_length=64)
    step = models.PositiveIntegerField(help_text="In seconds. With 0, it holds what is open now.")
    start = models.BigIntegerField(help_text="In seconds since the epoch.")
    sums = DocumentField(default=dict)

    class Meta:
        verbose_name_plural = "tallies"
        indexes = [models.Index(fields=["step", "start"], name="tallies_in_order")]


class Bookmark(models.Model):
    """How far the events have been read. Its one row is also the lock on the roll-ups."""

    step_id = models.BigIntegerField(default=0)
    gaps = DocumentField(default=list, help_text="Ranges of ids that a transaction may still fill.")
