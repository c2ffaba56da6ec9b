from django.db import models

from cases.models import Case
from effects.records.lifecycle import Change, Status, label_of_record
from policies.models import Domain
from reviewhub.core.fields import LASTING, DocumentField, choices, where_set
from reviewhub.core.rows import Row
from reviewhub.core.seals import Sealed


class Record(Row):
    """The present state, to find a record by. What readers are shown is worked out from its versions."""

    domain = models.ForeignKey(Domain, **LASTING)
    status = models.CharField(max_length=10, choices=choices(Status))
    version = models.PositiveIntegerField(default=0)
    held_in = models.CharField(max_length=64, null=True, help_text="Its domain, while readers get it.")  # noqa: DJ001
    text = models.TextField(blank=True, help_text="Its words, folded for searching.")
    subject = models.CharField(max_length=500, blank=True)
    object = models.CharField(max_length=500, blank=True)
    pair = models.CharField(max_length=40, null=True, help_text="A relation's two ends, in either order.")  # noqa: DJ001
    author = models.CharField(max_length=150)
    origin = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="+", help_text="Reviewed its wording.")
    case = models.ForeignKey(Case, null=True, help_text="Is deciding the candidate or the dispute.", **LASTING)
    created_at = models.DateTimeField(db_index=True)
    erased_at = models.DateTimeField(null=True)
    is_compared = models.BooleanField(default=True, help_text="Whether contradictions have been looked for.")
    due_at = models.DateTimeField(null=True, help_text="When to look at it again.")

    class Meta:
        indexes = [
            models.Index(fields=["status", "id"], name="records_by_status"),
            models.Index(fields=["domain", "status", "id"], name="records_of_domain"),
            models.Index(fields=["subject", "id"], name="records_of_subject"),
            where_set("id", present="held_in", name="records_held"),
            where_set("held_in", "id", name="records_held_in"),
            where_set("pair", name="records_of_pair"),
            where_set("case", name="records_of_case"),
            where_set("due_at", name="records_due"),
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        return label_of_record(self.id)


class RecordVersion(Sealed):
    """One change. It holds only what that change brought, and its case's trail vouches for it."""

    facts = (
        *("record_id", "number", "domain_id", "change", "status", "case_id"),
        *("decision_version", "effect_key", "asked_by", "related", "at"),
    )
    content = ("wording", "reason", "qualifications")

    record = models.ForeignKey(Record, on_delete=models.PROTECT, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    domain = models.ForeignKey(Domain, **LASTING)
    change = models.CharField(max_length=12, choices=choices(Change))
    status = models.CharField(max_length=10, choices=choices(Status))
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="+")
    decision_version = models.PositiveIntegerField(null=True)
    effect_key = models.CharField(max_length=48, blank=True)
    asked_by = models.CharField(max_length=150)
    related = DocumentField(default=list, help_text="The records that it replaces, or that replace it.")
    wording = DocumentField(default=dict)
    reason = models.TextField(default="")
    qualifications = DocumentField(default=list)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "number"], name="one_record_version_per_number")]
        indexes = [
            models.Index(fields=["asked_by", "at"], condition=models.Q(change="disputed"), name="disputes_of_account")
        ]


class RecordKey(Row):
    """A statement belongs to one record. Earlier wordings stay its own, so that none comes back as a fresh record."""

    id = models.CharField(primary_key=True, max_length=40)
    record = models.ForeignKey(Record, on_delete=models.PROTECT, related_name="+")


class RecordCase(Row):
    """A case that ReviewHub opened about a record, and that may quote it."""

    record = models.ForeignKey(Record, on_delete=models.PROTECT, related_name="+", db_index=False)
    case = models.ForeignKey(Case, **LASTING)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "case"], name="one_link_per_record_and_case")]
