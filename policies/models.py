from datetime import datetime

from django.db import models
from django.utils import timezone

from policies.roles import Role
from policies.vocabulary import DomainState, RuleAction
from reviewhub.core.fields import LASTING, DigestField, DocumentField, KeyField, choices, where_set
from reviewhub.core.models import Configured, User
from reviewhub.core.rows import Row
from reviewhub.core.seals import Sealed


class Domain(Configured, Row):
    revision = models.ForeignKey("PolicyRevision", **LASTING)
    declared_state = models.CharField(max_length=10, choices=choices(DomainState), default=DomainState.NORMAL)
    state_reason = models.TextField(blank=True)
    state_since = models.DateTimeField(null=True)
    stop_reason = models.TextField(blank=True, help_text="Set while an emergency stop holds.")
    degrade_reason = models.TextField(blank=True, help_text="Set while nothing may be decided automatically.")
    degrade_cleared_at = models.DateTimeField(null=True)
    storms = models.PositiveIntegerField(default=0)
    restored_at = models.DateTimeField(null=True, help_text="When it was last restored from a backup.")
    holds = models.PositiveIntegerField(default=0, help_text="Quarantines and locks in force; with 0, none is read.")
    certificates = models.PositiveIntegerField(default=0, help_text="Those not ended; with 0, none is read.")

    class Meta:
        ordering = ["id"]
        permissions = [(role.codename, f"Acts as {role}") for role in Role]

    @property
    def state(self) -> DomainState:
        if self.declared_state == DomainState.NORMAL and (self.storms or self.degrade_reason):
            return DomainState.DEGRADED
        return DomainState(self.declared_state)


class PolicyRevision(Row):
    """Immutable: a pack with the global limits and the destinations that it ran under."""

    id = models.CharField(primary_key=True, max_length=80, help_text="domain@number")
    domain = models.ForeignKey(Domain, on_delete=models.PROTECT, related_name="revisions")
    number = models.PositiveIntegerField()
    document = DocumentField()
    digest = models.CharField(max_length=40)
    author = models.CharField(max_length=150)
    approver = models.CharField(max_length=150)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["domain", "number"], name="one_revision_per_number")]

    def __str__(self) -> str:
        return self.id


class PolicyDraft(models.Model):
    """A proposed change. Only an admin activates it."""

    domain = models.ForeignKey(Domain, on_delete=models.PROTECT, related_name="drafts")
    based_on = models.ForeignKey(PolicyRevision, **LASTING)
    text = models.TextField()
    note = models.TextField(blank=True)
    author = models.ForeignKey(User, **LASTING)
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    activated_as = models.ForeignKey(PolicyRevision, null=True, **LASTING)


class Setting(Configured):
    """The global limits, under the id `global`. Its row is also the lock that orders changes to configuration."""

    document = DocumentField(default=dict)


class DestinationEntry(Configured):
    document = DocumentField()

    class Meta:
        verbose_name = "destination"


class PolicyDecision(Sealed):
    """The policy log. Its id is also its signal's, and it remembers the sender's retry key."""

    facts = ("id", "revision_id", "account_id", "case_id", "input_digest", "action", "result", "at")
    content = ("situation",)
    TIME_DIGITS = 11

    id = KeyField(primary_key=True, max_length=32)
    domain = models.ForeignKey(Domain, **LASTING)
    revision = models.ForeignKey(PolicyRevision, **LASTING)
    account = models.ForeignKey(User, null=True, **LASTING)
    retry_key = DigestField(null=True)
    body_digest = DigestField()
    situation = DocumentField(default=dict, help_text="The clock and context; the signal too, if it is not kept.")
    input_digest = DigestField()
    action = models.CharField(max_length=16, choices=choices(RuleAction))
    result = DocumentField()
    case_id = models.BigIntegerField(null=True)
    disposition = models.CharField(max_length=20, default="neutral", help_text="As first answered, for a retry.")
    decision_owner = models.CharField(max_length=12, default="none")
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["retry_key"], condition=models.Q(retry_key__isnull=False), name="one_signal_per_retry_key"
            )
        ]
        indexes = [
            where_set("case_id", name="policy_decisions_of_case"),
            models.Index(fields=["domain", "at"], name="policy_decisions_of_domain"),
        ]

    def __str__(self) -> str:
        return self.id

    @classmethod
    def start_of_id(cls, moment: datetime) -> str:
        """An id begins with its time, in milliseconds."""
        return f"{int(moment.timestamp() * 1000):0{cls.TIME_DIGITS}x}"
