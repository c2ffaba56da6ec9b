from django.db import models

from cases.models.case import UNDER_LOCK, Case
from policies.models import Domain
from policies.vocabulary import Sensitivity
from reviewhub.core.fields import LASTING, DocumentField, choices, where_set
from reviewhub.core.leases import Leased
from reviewhub.core.rows import Row
from reviewhub.core.seals import Sealed


class Call(Leased, Sealed):
    """One attempt to get a seat's review, or one evidence look-up. Writing the row is what reserves its budget."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        ANSWERED = "answered"
        FAILED = "failed"
        DROPPED = "dropped"  # Never made, so never charged.

    facts = (
        *("case_id", "revision", "round", "seat", "attempt", "role", "version", "state"),
        *("verdict", "confidence", "failure", "tokens", "cost", "finished_at"),
    )
    content = ("body",)
    LOOK_UP = "look_up"

    case = models.ForeignKey(Case, related_name="calls", **UNDER_LOCK)
    domain = models.ForeignKey(Domain, **LASTING)
    revision = models.IntegerField()
    round = models.SmallIntegerField()
    seat = models.SmallIntegerField(help_text="Negative for a look-up.")
    attempt = models.IntegerField(default=1)
    sitting = models.IntegerField(default=1, help_text="How often the panel had been convened.")
    role = models.CharField(max_length=20)
    version = models.CharField(max_length=80, help_text="The reviewer version, or the search endpoint.")
    saw = models.CharField(max_length=12, choices=choices(Sensitivity), help_text="The most restricted thing shown.")
    state = models.CharField(max_length=8, choices=State, default=State.PENDING)
    verdict = models.CharField(max_length=8, blank=True)
    confidence = models.FloatField(null=True)
    body = DocumentField(default=dict, help_text="The rest of the review, or the detail of a failure.")
    failure = models.CharField(max_length=16, blank=True)
    tokens = models.BigIntegerField(default=0, help_text="Reserved, then as used.")
    cost = models.FloatField(default=0.0)
    timeout = models.FloatField()
    seconds = models.FloatField(default=0.0)
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["case", "revision", "round", "seat"],
                condition=models.Q(state="answered"),
                name="one_review_per_seat",
            ),
        ]
        indexes = [
            models.Index(fields=["case"], name="calls_of_case"),
            where_set("queue", "rank", present="due_at", name="calls_due"),
        ]

    @property
    def is_open(self) -> bool:
        return self.state in (self.State.PENDING, self.State.RUNNING)

    @property
    def is_review(self) -> bool:
        return self.state == self.State.ANSWERED and self.role != self.LOOK_UP


class DailyLoad(Row):
    """What a domain has used of its daily caps. Days are UTC."""

    id = models.CharField(primary_key=True, max_length=80, help_text="domain/date")
    calls = models.BigIntegerField(default=0)
    cost = models.FloatField(default=0.0)
    sent_to_people = models.BigIntegerField(default=0)
    warned = models.BooleanField(default=False)
