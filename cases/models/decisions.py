from django.db import models

from cases.models.case import Case
from cases.vocabulary import Choice, Decider, Outcome
from policies.models import PolicyRevision
from reviewhub.core.documents import canonical
from reviewhub.core.fields import LASTING, DigestField, DocumentField, choices
from reviewhub.core.keys import keyed
from reviewhub.core.rows import Row
from reviewhub.core.seals import Sealed


class Decision(Sealed):
    facts = (
        *("case_id", "version", "revision", "outcome", "decider", "decided_by", "people", "authorities"),
        *("agreement", "confidence", "reason_codes", "policy_revision_id", "approval", "at"),
    )
    content = ("reason", "qualifications", "open_questions", "effects")

    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="decisions", db_index=False)
    version = models.IntegerField()
    revision = models.IntegerField()
    outcome = models.CharField(max_length=28, choices=choices(Outcome))
    decider = models.CharField(max_length=8, choices=choices(Decider))
    decided_by = models.TextField()
    people = models.IntegerField(default=0)
    authorities = models.IntegerField(default=0)
    agreement = models.CharField(max_length=20, blank=True)
    confidence = models.FloatField(null=True)
    reason_codes = DocumentField(default=list)
    reason = models.TextField(default="")
    qualifications = DocumentField(default=list)
    open_questions = DocumentField(default=list)
    policy_revision = models.ForeignKey(PolicyRevision, **LASTING)
    effects = DocumentField(default=list, help_text="What was approved, each with where it goes.")
    approval = DigestField(help_text="A keyed digest of what was approved, and by whom.")
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "version"], name="one_decision_per_version")]

    def approval_digest(self) -> str:
        approved = [self.case_id, self.version, self.revision, self.outcome, self.at.timestamp(), self.effects]
        return keyed("approval", canonical([*approved, self.decider, self.decided_by, self.people, self.authorities]))


class HumanDecision(Sealed):
    """What one person said. A `Decision` is written once enough of them have."""

    facts = ("case_id", "revision", "person", "choice", "as_authority", "reason_code", "at")
    content = ("reason", "detail")

    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="human_decisions")
    revision = models.IntegerField(help_text="For an edit, the revision that it made.")
    person = models.CharField(max_length=150)
    choice = models.CharField(max_length=16, help_text="One of the seven decisions, or another act with a reason.")
    as_authority = models.BooleanField(default=False)
    reason_code = models.CharField(max_length=64, blank=True)
    reason = models.TextField(default="")
    detail = DocumentField(default=dict)
    request_digest = DigestField(default="", help_text="Tells a retry from another decision.")
    evidence_opened = models.BooleanField(null=True, help_text="By the page's word. Null if it had none to open.")
    at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["case", "revision", "person"],
                condition=models.Q(choice__in=[Choice.APPROVE.value, Choice.EDIT.value]),
                name="one_approval_per_person",
            )
        ]


class OnceKey(Row):
    """A business key that an approved effect holds, across cases."""

    key = models.CharField(max_length=40, db_index=True)
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="+")
    effect = models.CharField(max_length=40, help_text="The digest of the action, target and params.")
    is_repeat = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=models.Q(is_repeat=False), name="one_first_use_per_key")
        ]
