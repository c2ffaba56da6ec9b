from django.db import models

from reviewhub.core.fields import DocumentField, where_set


class Standing(models.Model):
    """One program's account in one domain."""

    domain_id = models.CharField(max_length=64)
    account = models.CharField(max_length=150)
    may_dispute = models.BooleanField(default=False)
    suspended_until = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain_id", "account"], name="one_standing_per_domain")]


class Contribution(models.Model):
    """The case of a record or of a dispute: whose it is, and who endorsed it."""

    case_id = models.BigIntegerField(primary_key=True)
    domain_id = models.CharField(max_length=64)
    author = models.CharField(max_length=150)
    stances = DocumentField(default=dict)
    uncounted_since = models.DateTimeField(null=True)

    class Meta:
        indexes = [where_set("uncounted_since", name="contributions_to_count")]
