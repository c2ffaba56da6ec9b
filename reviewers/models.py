from django.db import models
from django.utils import timezone

from reviewers.breaker import Breaker, Health
from reviewhub.core.fields import LASTING, DocumentField, choices, where_set
from reviewhub.core.models import Configured
from reviewhub.core.rows import Row


class Reviewer(Configured, Row):
    version = models.ForeignKey("ReviewerVersion", **LASTING)
    health = models.CharField(max_length=10, choices=choices(Health), default=Health.HEALTHY)
    health_reason = models.TextField(blank=True)
    recent_calls = models.CharField(max_length=40, blank=True)
    recent_labels = models.CharField(max_length=40, blank=True)
    record = DocumentField(default=dict)
    opened_by_hand = models.BooleanField(default=False, help_text="Only an admin's probe or reset closes it.")
    probe_at = models.DateTimeField(null=True)
    failed_probes = models.PositiveIntegerField(default=0)
    back_since = models.DateTimeField(null=True, help_text="Set until the panels that it held up have resumed.")

    class Meta:
        ordering = ["id"]

    @property
    def breaker(self) -> Breaker:
        return Breaker(Health(self.health), self.recent_calls, self.recent_labels)


class ReviewerVersion(Row):
    """Immutable."""

    id = models.CharField(primary_key=True, max_length=80, help_text="reviewer@number")
    reviewer = models.ForeignKey(Reviewer, on_delete=models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    document = DocumentField()
    prompts = DocumentField(default=dict)
    digest = models.CharField(max_length=40)
    author = models.CharField(max_length=150)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["reviewer", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return self.id


class Label(Row):
    """A person's decision on the merits, or a later verified outcome, beside the blind reviews that it judges."""

    class Judgement(models.TextChoices):
        REASONABLE = "reasonable", "Reasonable at the time"
        CORRECT = "correct", "Correct today"
        COMPLIANT = "compliant", "Compliant with policy"
        OUTCOME = "outcome", "How it turned out"

    case_id = models.BigIntegerField(db_index=True)
    domain_id = models.CharField(max_length=64)
    case_type = models.CharField(max_length=64)
    judgement = models.CharField(max_length=12, choices=Judgement, default=Judgement.REASONABLE)
    truth = models.CharField(max_length=16)
    drawn = models.BooleanField(default=False, help_text="Given blind, for a case that was drawn for audit.")
    escalated = models.BooleanField(default=False, help_text="A person saw it only because the panel was divided.")
    votes = DocumentField(default=list, help_text="[role, reviewer version, verdict] for each blind review.")
    author = models.CharField(max_length=150)
    note = models.TextField(blank=True)
    at = models.DateTimeField()
    uncounted_since = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            where_set("uncounted_since", name="labels_to_count"),
            models.Index(fields=["domain_id", "at"], name="labels_of_domain"),
        ]


class StoredCalibration(Row):
    """Immutable. It applies to the reviews of its version that finish after it, until the next one is stored."""

    id = models.CharField(primary_key=True, max_length=100, help_text="reviewer@version/number")
    version = models.CharField(max_length=80)
    number = models.PositiveIntegerField()
    places = DocumentField(help_text="By role/domain/case type, or a start of that: weights, base and labels.")
    correlations = DocumentField(default=dict, help_text="Of its errors with those of other reviewer versions.")
    at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["version", "at"], name="calibrations_in_order")]
