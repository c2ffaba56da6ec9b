from datetime import datetime

from django.db import models

from cases.models import Case
from reviewhub.core.fields import LASTING, DocumentField, choices
from reviewhub.core.leases import Leased
from reviewhub.core.models import Configured, User
from reviewhub.outreach.shapes import SHAPES, Channel, Section, Subscription


class Outlet(Configured):
    """A channel of notifications or a subscription to events. Its row is the lock on all that waits for it."""

    section = models.CharField(max_length=16, choices=choices(Section))
    document = DocumentField()
    enabled = models.BooleanField(default=True)
    events_read = DocumentField(help_text="A place in the cases' events.")
    changes_read = DocumentField(help_text="A place in the change log.")
    sent = models.BigIntegerField(default=0)
    sent_at = models.DateTimeField(null=True)
    fault = models.TextField(blank=True, help_text="Why sending last failed. It never holds a secret.")
    failing_since = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0, help_text="First attempts that failed in a row.")
    resting_until = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def spec(self) -> Channel | Subscription:
        return SHAPES[self.section].model_validate(self.document)

    def fail(self, fault: str, now: datetime) -> None:
        self.fault, self.failing_since = fault, self.failing_since or now

    def recover(self) -> None:
        """It stays failing for as long as anything that failed still waits."""
        self.failures, self.resting_until = 0, None
        waiting = self.deliveries if self.section == Section.SUBSCRIPTIONS else self.mailboxes
        if self.failing_since and not waiting.exclude(fault="").exists():
            self.fault, self.failing_since = "", None


class Outgoing(Leased):
    attempts = models.PositiveIntegerField(default=0, help_text="Those that failed since the last success.")
    fault = models.TextField(blank=True)

    class Meta:
        abstract = True


class Delivery(Outgoing):
    """An event that a subscriber has not taken yet."""

    outlet = models.ForeignKey(Outlet, on_delete=models.CASCADE, related_name="deliveries", db_index=False)
    case = models.ForeignKey(Case, **LASTING)
    event_id = models.BigIntegerField()
    is_held = models.BooleanField(default=False, help_text="Its case is quarantined, or is being answered blind.")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["outlet", "event_id"], name="one_delivery_per_event")]
        indexes = [
            models.Index(fields=["outlet", "due_at", "rank"], name="deliveries_due"),
            models.Index(fields=["case"], name="deliveries_of_case"),
            models.Index(fields=["outlet", "rank"], condition=models.Q(is_held=False), name="deliveries_not_held"),
        ]


class Mailbox(Outgoing):
    """What a channel has yet to tell its team, or one person. However large a storm, it is one bounded row."""

    outlet = models.ForeignKey(Outlet, on_delete=models.CASCADE, related_name="mailboxes", db_index=False)
    person = models.ForeignKey(User, null=True, on_delete=models.CASCADE, related_name="+")
    waiting = DocumentField(default=list)
    sending = DocumentField(default=list, help_text="In the message that is out, or that last failed.")
    told = DocumentField(default=dict, help_text="When each recent notice came, so that it is not repeated.")
    sent_at = models.DateTimeField(null=True)
    calm_at = models.DateTimeField(null=True, help_text="When its whole allowance of messages is back.")

    class Meta:
        verbose_name_plural = "mailboxes"
        constraints = [models.UniqueConstraint(fields=["outlet", "person"], name="one_mailbox_each")]


class Preference(models.Model):
    person = models.OneToOneField(User, primary_key=True, on_delete=models.CASCADE, related_name="+")
    address = models.EmailField(blank=True, help_text="In place of the account's own. It plays no part in signing in.")
    muted = DocumentField(default=list, help_text="The topics that they have turned off.")
