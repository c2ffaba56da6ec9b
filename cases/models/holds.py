from django.db import models

from policies.models import Domain
from policies.vocabulary import QuarantineScope
from reviewhub.core.fields import LASTING, choices
from reviewhub.core.rows import Row


class Hold(Row):
    domain = models.ForeignKey(Domain, **LASTING)
    in_force_in = models.CharField(max_length=64, null=True, db_index=True)  # noqa: DJ001
    value = models.CharField(max_length=500)
    reason = models.TextField()
    imposed_by = models.CharField(max_length=160)
    imposed_at = models.DateTimeField()
    lifted_by = models.CharField(max_length=150, blank=True)
    lifted_at = models.DateTimeField(null=True)
    lift_reason = models.TextField(blank=True)

    class Meta:
        abstract = True


class Quarantine(Hold):
    scope = models.CharField(max_length=8, choices=choices(QuarantineScope))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["in_force_in", "scope", "value"], name="one_quarantine_each")]

    def __str__(self) -> str:
        return f"{self.scope} {self.value}"


class SubjectLock(Hold):
    """Nothing automatic may change the subject."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["in_force_in", "value"], name="one_lock_each")]

    def __str__(self) -> str:
        return self.value
