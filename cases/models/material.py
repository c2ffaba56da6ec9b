from typing import Any

from django.db import models

from cases.models.case import Case
from cases.vocabulary import Cause
from policies.models import Domain
from policies.vocabulary import Sensitivity
from reviewhub.core.fields import LASTING, DigestField, DocumentField, KeyField, choices
from reviewhub.core.models import User
from reviewhub.core.seals import Sealed


class Signal(Sealed):
    """Its id is also that of its policy decision."""

    facts = ("id", "case_id", "account_id", "placed_by", "merge_key", "received_at")
    content = ("body", "source")

    id = KeyField(primary_key=True, max_length=32)
    domain = models.ForeignKey(Domain, **LASTING)
    case = models.ForeignKey(Case, null=True, on_delete=models.PROTECT, related_name="signals", db_index=False)
    account = models.ForeignKey(User, **LASTING)
    source = models.CharField(max_length=500, default="")
    body = DocumentField(default=dict, help_text="Within a case, each evidence item is only its number there.")
    placed_by = models.CharField(max_length=80, blank=True, help_text="The rule or default whose key placed it.")
    merge_key = DigestField(default="")
    received_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["case", "received_at"], name="signals_of_case"),
            models.Index(fields=["account", "case"], name="signals_of_account"),
        ]

    def __str__(self) -> str:
        return self.id


class Evidence(Sealed):
    facts = ("case_id", "number", "revision", "round", "added_by", "primary", "sensitivity", "added_at")
    content = ("source", "text", "url", "dates")

    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="evidence", db_index=False)
    number = models.PositiveIntegerField()
    revision = models.PositiveIntegerField(help_text="The first revision that holds it.")
    round = models.PositiveIntegerField(default=0, help_text="The round that found it; 0 from a sender or a person.")
    added_by = models.CharField(max_length=160)
    added_at = models.DateTimeField()
    source = models.CharField(max_length=500, default="")
    text = models.TextField(default="")
    url = models.TextField(default="")
    dates = DocumentField(default=dict, help_text="published_at, observed_at, valid_from, valid_until, as written.")
    primary = models.BooleanField(default=False)
    sensitivity = models.CharField(max_length=12, choices=choices(Sensitivity))
    flagged = models.BooleanField(default=False, help_text="It seems to address the reviewer.")
    changed_in = models.PositiveIntegerField(null=True, help_text="A later item has this URL with other text.")

    class Meta:
        verbose_name_plural = "evidence"
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_evidence_per_number")]

    @property
    def label(self) -> str:
        return f"E{self.number}"

    def as_sent(self) -> dict[str, Any]:
        return {"source": self.source, "text": self.text, "url": self.url, "primary": self.primary, **self.dates}


class Revision(Sealed):
    facts = ("case_id", "number", "signal_id", "terms", "cause", "actor", "at")
    content = ("statement", "effects")

    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    signal_id = models.CharField(max_length=32, blank=True)
    statement = models.TextField(default="")
    effects = DocumentField(default=list)
    terms = DocumentField(default=dict)
    cause = models.CharField(max_length=10, choices=choices(Cause))
    actor = models.CharField(max_length=160)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_case_revision_per_number")]
