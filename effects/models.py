from django.db import models

from cases.models import Case
from policies.models import Domain
from policies.vocabulary import GRANT, RECORD
from reviewhub.core.fields import LASTING, DigestField, KeyField, where_set
from reviewhub.core.leases import Leased
from reviewhub.core.seals import Sealed

GRANT_QUEUE = ":grant"  # Of the effects that call nobody: grants, and changes to records.


class Effect(Leased, Sealed):
    """One approved effect. Its parameters are in its decision, at `position`."""

    class Status(models.TextChoices):
        PROPOSED = "proposed"
        RELEASED = "released"
        COMMITTED = "committed"
        BLOCKED = "blocked"
        EXPIRED = "expired"
        FAILED = "failed"
        UNKNOWN = "unknown"
        UNDONE = "undone"

    class Doubt(models.IntegerChoices):
        """Whether an attempt that did not succeed may have run all the same."""

        NONE = 0
        ERROR = 1
        SILENCE = 2

    facts = ("key", "case_id", "decision_version", "position", "action", "via", "identity", "created_at")
    content = ("target",)

    key = KeyField(primary_key=True, max_length=48)
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="released_effects", db_index=False)
    domain = models.ForeignKey(Domain, **LASTING)
    decision_version = models.PositiveIntegerField()
    position = models.PositiveIntegerField()
    action = models.CharField(max_length=500)
    target = models.CharField(max_length=500, default="")
    via = models.CharField(max_length=64)
    identity = DigestField(help_text="Of its action, target and parameters.")
    status = models.CharField(max_length=10, choices=Status, default=Status.PROPOSED)
    reason = models.TextField(blank=True, help_text="Why it is held, or how it came to its status.")
    is_held = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    attempts_before_retry = models.PositiveIntegerField(default=0, help_text="An operator's retry starts a new count.")
    doubt = models.PositiveSmallIntegerField(choices=Doubt, default=Doubt.NONE)
    redeemed_by = models.CharField(
        max_length=40, blank=True, help_text="The digest of the attempt that took the grant."
    )
    expires_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    needs_operator_since = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["case", "decision_version", "position"], name="one_effect_per_position")
        ]
        indexes = [
            where_set("queue", "rank", present="due_at", name="effects_due"),
            where_set("needs_operator_since", name="effects_for_operators"),
            models.Index(fields=["target", "created_at"], name="effects_on_target"),
            models.Index(fields=["created_at"], name="effects_by_age"),
        ]

    def __str__(self) -> str:
        return f"{self.action} {self.target}".strip()

    @property
    def is_grant(self) -> bool:
        return self.via == GRANT

    @property
    def changes_record(self) -> bool:
        return self.via == RECORD

    @property
    def is_live(self) -> bool:
        return self.status in (self.Status.PROPOSED, self.Status.RELEASED)

    @property
    def is_out(self) -> bool:
        """It is being delivered, or its grant is in use."""
        return self.is_live and bool(self.lease or self.redeemed_by)


class Attempt(Sealed):
    """The effect log. A delivery's row is written before it is sent."""

    facts = ("effect_id", "number", "kind", "actor", "started_at", "finished_at", "result", "http_status")
    content = ("detail",)

    effect = models.ForeignKey(
        Effect, on_delete=models.PROTECT, related_name="log", db_index=False, db_constraint=False
    )
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="effect_attempts")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=12, help_text="delivery, redemption, report, retry or reconcile")
    actor = models.CharField(max_length=160)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    result = models.CharField(max_length=12, blank=True)
    http_status = models.PositiveSmallIntegerField(null=True)
    detail = models.TextField(default="")
