from datetime import datetime
from enum import StrEnum

from django.db import models

from cases.models.case import Case
from policies.models import Domain
from reviewhub.core.fields import LASTING, DocumentField, choices

RENEWALS = (1 / 3, 1 / 6, 1 / 12)  # How much of a certificate's term is left at each look that may renew it.


class Stratum(StrEnum):
    LOW_RISK = "low_risk"  # Approvals and rejections at R0 and R1.
    R2_APPROVALS = "r2_approvals"


class Certificate(models.Model):
    """A frozen rule and its test. It is only an attempt until one of its looks has passed."""

    class End(models.TextChoices):
        FAILED = "failed", "It passed none of its tests"
        ALARM = "alarm", "New audits showed too many errors"
        EXPIRED = "expired", "It expired"
        ROSTER = "roster", "One of its reviewers changed"
        POLICY = "policy", "The review, or what reviewers are told, changed"
        LIMIT = "limit", "The limit changed"
        NO_AUDITS = "no_audits", "Cases were no longer drawn for audit"

    ACTOR = "certificate:"

    domain = models.ForeignKey(Domain, **LASTING)
    review = models.CharField(max_length=64)
    stratum = models.CharField(max_length=12, choices=choices(Stratum))
    max_error = models.FloatField()
    roster = DocumentField(help_text="[role, reviewer version] for each seat: voters, then specialists.")
    policy_digest = models.CharField(max_length=40, help_text="Of the parts of policy that bear on the rule.")
    ladder = DocumentField()
    trained_on = models.PositiveIntegerField()
    frozen_at = models.DateTimeField()
    after_case = models.BigIntegerField(help_text="Only later cases may test it.")
    looks = DocumentField(help_text="How many audits each planned test takes.")

    looks_taken = models.PositiveIntegerField(default=0)
    curve = DocumentField(help_text="[decided, wrong, calls] for each rung, at the last look or else in training.")
    rung = models.PositiveIntegerField(null=True, help_text="The boldest that passed.")
    passed_at = models.DateTimeField(null=True, help_text="Or was last renewed.")
    expires_at = models.DateTimeField(null=True)
    renewals_failed = models.PositiveIntegerField(default=0, help_text="In this term.")
    renewed_on = models.PositiveIntegerField(default=0, help_text="The audits that its last renewal rests on.")
    turned_on_by = models.CharField(max_length=150, blank=True, help_text="Empty while it is off.")
    paused = models.BooleanField(default=False, help_text="Too many of its audits are overdue.")
    suspicion = models.FloatField(default=0.0)
    ended_at = models.DateTimeField(null=True)
    end = models.CharField(max_length=10, choices=End, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["domain", "review", "stratum"], condition=models.Q(ended_at=None), name="one_open_certificate"
            )
        ]

    def __str__(self) -> str:
        return f"{self.ACTOR}{self.pk}"

    @property
    def is_on(self) -> bool:
        return bool(self.turned_on_by) and not self.ended_at

    @property
    def tested_on(self) -> int:
        return self.renewed_on or (int(self.looks[self.looks_taken - 1]) if self.looks_taken else 0)

    @property
    def renewal_dates(self) -> list[datetime]:
        if self.ended_at or not (self.passed_at and self.expires_at):
            return []
        return [self.expires_at - (self.expires_at - self.passed_at) * left for left in RENEWALS]

    @property
    def renews_at(self) -> datetime | None:
        return next(iter(self.renewal_dates[self.renewals_failed :]), None)

    def is_lapsing(self, now: datetime) -> bool:
        """Its first chance of renewal has gone by, for want of audits or of good ones."""
        return any(date <= now for date in self.renewal_dates)


class Audit(models.Model):
    """A drawn case that a certificate's rule would have been allowed to decide, as its blind round closed."""

    certificate = models.ForeignKey(Certificate, on_delete=models.PROTECT, related_name="audits", db_index=False)
    case = models.OneToOneField(Case, on_delete=models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField()
    incident_id = models.BigIntegerField(null=True)
    sheet = DocumentField(help_text="See cases.autonomy.sheets.")
    due_at = models.DateTimeField()
    truth = models.SmallIntegerField(null=True, help_text="1 to approve, -1 not to; 0 counts against any decision.")
    answered_at = models.DateTimeField(null=True)
    counted = models.BooleanField(default=False, help_text="In the look that passed, or in the running check.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["certificate", "incident_id"], name="one_audit_per_incident")]
        indexes = [models.Index(fields=["certificate", "counted", "case"], name="audits_to_count")]
