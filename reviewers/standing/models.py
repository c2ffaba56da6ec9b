from datetime import datetime

from django.db import models

from policies.standing import StandingPolicy
from reviewers.standing.rules.ladder import Misconduct, Step
from reviewers.standing.rules.reputation import Act, Beta, Reputation
from reviewhub.core.fields import DocumentField, choices, where_set


class Standing(models.Model):
    """One agent in one domain. Its scores and limits are worked out from its findings and sanctions."""

    domain_id = models.CharField(max_length=64)
    account = models.CharField(max_length=150)

    right = models.FloatField(default=0)
    wrong = models.FloatField(default=0)
    judged = models.PositiveIntegerField(default=0)
    judged_at = models.DateTimeField(null=True)
    endorsed = models.FloatField(default=0)
    unendorsed = models.FloatField(default=0)
    contributed_at = models.DateTimeField(null=True)

    limited_until = models.DateTimeField(null=True)
    suspended_until = models.DateTimeField(null=True)
    banned_until = models.DateTimeField(null=True)
    hour_began_at = models.DateTimeField(null=True)
    acts_this_hour = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "domain_id"], name="one_standing_per_domain")]

    def reputation(self, now: datetime, policy: StandingPolicy) -> Reputation:
        labels = Beta(self.right, self.wrong, self.judged_at)
        return Reputation.of(
            labels, Beta(self.endorsed, self.unendorsed, self.contributed_at), self.judged, now, policy
        )

    def restriction(self, now: datetime) -> tuple[Step, datetime] | None:
        """The hardest sanction that binds it, and until when."""
        ends = {Step.BAN: self.banned_until, Step.SUSPENSION: self.suspended_until, Step.RATE_LIMIT: self.limited_until}
        return next(((step, until) for step, until in ends.items() if until and until > now), None)

    def is_shut_out(self, now: datetime) -> bool:
        return any(until and until > now for until in (self.banned_until, self.suspended_until))


class Finding(models.Model):
    """What people made of an agent's part in one case. A later label replaces it."""

    standing = models.ForeignKey(Standing, on_delete=models.PROTECT, related_name="findings", db_index=False)
    case_id = models.BigIntegerField()
    act = models.CharField(max_length=10, choices=choices(Act))
    right = models.BooleanField()
    held = models.BooleanField(help_text="Whether people found the case's statement true.")
    dissented = models.BooleanField(help_text="Most of the panel voted the other way. It is shown, and never scored.")
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case_id", "standing"], name="one_finding_per_case")]
        indexes = [models.Index(fields=["standing", "at", "id"], name="findings_in_order")]


class Contribution(models.Model):
    """The case of a record or of a dispute: whose it is, and who endorsed it."""

    case_id = models.BigIntegerField(primary_key=True)
    domain_id = models.CharField(max_length=64)
    author = models.CharField(max_length=150)
    disputed_id = models.BigIntegerField(null=True, help_text="For a dispute, the case whose decision it questions.")
    endorsed_by = DocumentField(null=True, help_text="Set once an agent's record is decided.")
    at = models.DateTimeField()

    class Meta:
        indexes = [
            where_set("domain_id", "case_id", present="endorsed_by", name="records_endorsed"),
            where_set("disputed_id", name="disputes_of_case"),
        ]


class Unscored(models.Model):
    """A case that was decided or labelled since standing last looked at it."""

    case_id = models.BigIntegerField()


class Sanction(models.Model):
    class Appeal(models.TextChoices):
        OPEN = "open"
        UPHELD = "upheld"
        REFUSED = "refused"
        CLOSED = "closed"  # It ended with no verdict, as when the sanction was lifted first.

    standing = models.ForeignKey(Standing, on_delete=models.PROTECT, related_name="sanctions")
    step = models.CharField(max_length=10, choices=choices(Step))
    misconduct = models.CharField(max_length=12, choices=choices(Misconduct))
    case_id = models.BigIntegerField(help_text="Where the misconduct shows.")
    reason = models.TextField()
    imposed_by = models.CharField(max_length=150)
    imposed_at = models.DateTimeField()
    ends_at = models.DateTimeField()
    fades_at = models.DateTimeField()
    lifted_by = models.TextField(blank=True)
    lifted_at = models.DateTimeField(null=True)
    appeal_case_id = models.BigIntegerField(null=True)
    appeal = models.CharField(max_length=8, choices=Appeal, blank=True)

    class Meta:
        indexes = [models.Index(fields=["appeal"], name="sanctions_by_appeal")]

    def state(self, now: datetime) -> str:
        if self.lifted_at:
            return "lifted"
        return "in_force" if self.ends_at > now else "on_record" if self.fades_at > now else "faded"
