from datetime import datetime
from typing import Any

from django.contrib.auth.models import Group
from django.db import models

from cases.titles import name_effect
from cases.transitions import moved
from cases.vocabulary import (
    ACTING,
    ENDED,
    UNDECIDED,
    Agreement,
    Disposition,
    Outcome,
    Status,
    StopReason,
    WaitReason,
    Wake,
    label_of,
)
from policies.domains import policy_at
from policies.models import Domain, PolicyRevision
from policies.policy import Policy
from policies.terms import Terms
from policies.vocabulary import Priority, Risk
from reviewhub.core.fields import LASTING, DigestField, DocumentField, choices, where_set
from reviewhub.core.models import User
from reviewhub.core.rows import Row

SPARSE: dict[str, Any] = {"null": True, "on_delete": models.PROTECT, "db_index": False}
# For the most numerous rows, all written under their case's lock. A constraint would look the case up for each.
UNDER_LOCK: dict[str, Any] = {"on_delete": models.PROTECT, "db_constraint": False, "db_index": False}
SET_ASIDE = models.Q(disposition=Disposition.UNKNOWN_RECONCILE.value) | models.Q(
    status=Status.WAITING_HUMAN.value, wait_reason=WaitReason.SYSTEM_FAULT.value
)


def votes_of(seats: list[list[str]], marks: list[str]) -> list[list[str]]:
    return [[*seat, mark] for seat, mark in zip(seats, marks, strict=True)]


class Case(Row):
    """The present state. History is in the rows that point here, and the trail vouches for those."""

    domain = models.ForeignKey(Domain, **LASTING)
    sent_to = models.CharField(max_length=64, help_text="The domain before a rule routed it.")
    policy_revision = models.ForeignKey(PolicyRevision, **LASTING)
    case_type = models.CharField(max_length=64)
    subject = models.CharField(max_length=500, blank=True)
    statement = models.TextField(blank=True)
    source = models.CharField(max_length=500, blank=True)
    submitter = models.ForeignKey(User, null=True, help_text="Who asked for the effects.", **LASTING)
    senders = DocumentField(default=list, help_text="Every account that sent a signal. None of them may approve.")
    signal_id = models.CharField(max_length=32, blank=True, help_text="The signal that put the question.")
    merge_key = DigestField(null=True)
    storm_key = DigestField(null=True)
    previous = models.ForeignKey("self", related_name="successors", **SPARSE)
    incident = models.ForeignKey("self", related_name="children", **SPARSE)
    replica_of = models.ForeignKey("self", related_name="replicas", help_text="Set on a recompute.", **SPARSE)
    quarantine = models.ForeignKey("cases.Quarantine", related_name="cases", **SPARSE)

    status = models.CharField(max_length=16, choices=choices(Status), default=Status.OPEN)
    revision = models.IntegerField(default=0)
    priority = models.CharField(max_length=2, choices=choices(Priority))
    risk = models.CharField(max_length=2, choices=choices(Risk))
    rank = models.BigIntegerField(default=0)
    terms_document = DocumentField(default=dict)
    effects = DocumentField(default=list, help_text="As proposed in this revision.")
    signal_count = models.IntegerField(default=0)
    evidence_count = models.IntegerField(default=0)
    dependency_count = models.IntegerField(default=0)
    flagged = models.BooleanField(default=False, help_text="Some of its text seems to address the reviewer.")
    drawn = models.BooleanField(default=False, help_text="A person answers before seeing the panel.")

    panel = DocumentField(default=dict, help_text="See cases.panel.sitting.")
    panel_of_original = DocumentField(null=True, help_text="On a recompute: what it is compared with.")
    agreement = models.CharField(max_length=20, choices=choices(Agreement), blank=True)
    stop_reason = models.CharField(max_length=24, choices=choices(StopReason), blank=True)
    wait_reason = models.CharField(max_length=20, choices=choices(WaitReason), blank=True)
    answers = DocumentField(default=list, help_text="People's answers to this revision: name, approves, authority.")
    barred = DocumentField(default=list, help_text="Who made the decision that is under appeal.")
    outcome = models.CharField(max_length=28, choices=choices(Outcome), blank=True)
    decision_version = models.IntegerField(default=0)
    decided_by = models.TextField(blank=True)
    end_reason = models.CharField(max_length=12, blank=True, help_text="Why it was cancelled.")
    disposition = models.CharField(max_length=20, choices=choices(Disposition), default=Disposition.NEUTRAL)
    attention = DocumentField(default=dict, help_text="The owner and cause of a disposition that is not neutral.")

    claimed_by = models.ForeignKey(User, null=True, **LASTING)
    claimed_until = models.DateTimeField(null=True)
    assignee = models.ForeignKey(User, null=True, **LASTING)
    assigned_group = models.ForeignKey(Group, null=True, **LASTING)

    opened_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, help_text="When it was decided or cancelled.")
    expires_at = models.DateTimeField(null=True)
    due_at = models.DateTimeField(null=True)
    escalate_at = models.DateTimeField(null=True)
    escalations = models.IntegerField(default=0, help_text="The step of the ladder that it has reached.")
    wake_on = models.CharField(max_length=16, choices=choices(Wake), blank=True)
    wake_at = models.DateTimeField(null=True)
    reopen_proposed_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)
    timer_at = models.DateTimeField(null=True, help_text="The earliest of its deadlines.")
    outbox_at = models.DateTimeField(null=True, help_text="Set while the effect gate has something to look at.")

    trail_length = models.IntegerField(default=0)
    trail_head = DigestField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["merge_key"],
                condition=models.Q(merge_key__isnull=False, closed_at__isnull=True),
                name="one_open_case_per_key",
            )
        ]
        indexes = [
            models.Index(fields=["status", "rank"], name="cases_in_order"),
            models.Index(fields=["domain", "status", "rank"], name="cases_of_domain"),
            models.Index(fields=["domain", "id"], name="cases_by_age"),
            models.Index(fields=["subject", "id"], name="cases_of_subject"),
            where_set("merge_key", "id", name="cases_of_key"),
            where_set("storm_key", "opened_at", name="cases_of_source"),
            models.Index(
                fields=["due_at", "id"],
                condition=models.Q(closed_at__isnull=True, due_at__isnull=False),
                name="cases_by_deadline",
            ),
            models.Index(fields=["id"], condition=SET_ASIDE, name="cases_set_aside"),
            where_set("timer_at", name="cases_with_timer"),
            where_set("rank", present="outbox_at", name="cases_in_outbox"),
            where_set("incident", "status", name="cases_of_incident"),
            where_set("quarantine", name="cases_in_quarantine"),
            where_set("replica_of", name="cases_recomputed"),
            where_set("previous", name="cases_after"),
            where_set("reopen_proposed_at", name="cases_to_reopen"),
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        return label_of(self.id)

    @property
    def title(self) -> str:
        asked = ", ".join(map(name_effect, self.effects))
        return self.statement or asked or self.subject or self.case_type.replace("_", " ").capitalize()

    @property
    def policy(self) -> Policy:
        return policy_at(self.policy_revision_id)

    @property
    def terms(self) -> Terms:
        read = self.__dict__.get("_terms")
        if read is None or read[0] is not self.terms_document:  # A document is replaced, never changed in place.
            read = self.__dict__["_terms"] = self.terms_document, Terms.read(self.terms_document)
        return read[1]

    @terms.setter
    def terms(self, terms: Terms) -> None:
        self.terms_document, self.risk = terms.document(), terms.risk

    @property
    def blind_votes(self) -> list[list[str]]:
        """[role, reviewer version, verdict] for each review of round 1, once the panel has stopped."""
        blind = self.panel.get("blind", [])
        return votes_of(self.panel["seats"], self.panel["marks"]) if blind is True else list(blind)

    @property
    def decision_owner(self) -> str:
        """Who is to act next."""
        if owner := self.attention.get("owner"):
            return str(owner)
        if self.status in ENDED:
            return "none"
        if self.status in ACTING:
            return "effect_gate"
        if self.status == Status.WAITING_HUMAN:
            terms = self.terms
            senior = terms.authority and not any(answer["authority"] for answer in self.answers)
            split = terms.human_panel and len(self.answers) >= terms.people
            return "authority" if senior or split or self.escalations >= 3 else "reviewer"
        owners = {Status.QUARANTINED: "authority", Status.WAITING_EVIDENCE: "submitter", Status.DEFERRED: "reviewer"}
        return owners.get(Status(self.status), "panel")

    def move(self, status: Status) -> None:
        self.status = moved(self.status, status)

    def is_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    def is_claimed(self, now: datetime) -> bool:
        return self.claimed_until is not None and self.claimed_until > now

    def next_timer(self) -> datetime | None:
        expiry = self.expires_at if self.status in UNDECIDED and not self.closed_at else None
        return min(filter(None, (expiry, self.escalate_at, self.wake_at)), default=None)


class Dependency(Row):
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="dependencies")
    on = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="dependants")
    revision = models.IntegerField()
    seen = models.IntegerField(
        null=True, help_text="The other case's trail length when last judged; empty once this case has ended."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "on"], name="one_dependency_per_pair")]
        indexes = [where_set("seen", name="dependencies_watched")]


class Comment(Row):
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="comments")
    author = models.CharField(max_length=150)
    text = models.TextField()
    at = models.DateTimeField()


class Skip(models.Model):
    """A person passed over a case. It leaves their queue for a while, and nobody else's."""

    case = models.ForeignKey(Case, on_delete=models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="+", db_index=False)
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "case"], name="one_skip_per_person")]
