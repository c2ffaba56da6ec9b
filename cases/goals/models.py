from django.db import models

from cases.goals.vocabulary import Stage, State, Stop, goal_label
from cases.models import Case
from policies.models import Domain
from reviewhub.core.fields import LASTING, DocumentField, choices, where_set
from reviewhub.core.rows import Row
from reviewhub.core.seals import Sealed


class Goal(Row):
    """Where the loop stands. It holds no content: the contract is its case's signal, and the work is evidence."""

    case = models.OneToOneField(Case, primary_key=True, on_delete=models.PROTECT, related_name="goal")
    domain = models.ForeignKey(Domain, **LASTING)
    parent = models.ForeignKey("self", null=True, **LASTING)
    depth = models.PositiveIntegerField(default=0)
    state = models.CharField(max_length=24, choices=choices(State))
    stop = models.CharField(max_length=12, choices=choices(Stop), blank=True)
    stage = models.CharField(max_length=8, choices=choices(Stage), blank=True)
    named_agent = models.CharField(max_length=150, blank=True)
    agent = models.CharField(max_length=150, blank=True, help_text="Who has it, or had it last.")
    taken_by = models.CharField(max_length=150, blank=True)
    autonomy = models.CharField(max_length=12, blank=True, help_text="As asked for; policy may be stricter.")
    may_start = models.BooleanField(default=False, help_text="A person has approved the start.")
    needs_plan = models.BooleanField(default=False)
    round = models.PositiveIntegerField(default=0, help_text="Submissions so far.")
    rounds_before = models.PositiveIntegerField(default=0, help_text="A person's retry starts a new count.")
    max_rounds = models.PositiveIntegerField()
    entry_count = models.PositiveIntegerField(default=0)
    queued_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    round_began_at = models.DateTimeField(null=True)
    progress_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    deadline = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "domain", "case"], name="goals_by_state"),
            models.Index(fields=["domain", "case"], name="goals_of_domain"),
            models.Index(fields=["agent", "case"], name="goals_of_agent"),
            where_set("parent", name="goals_of_parent"),
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def label(self) -> str:
        return goal_label(self.case_id)

    @property
    def parent_label(self) -> str | None:
        return goal_label(self.parent_id) if self.parent_id else None

    @property
    def last_round(self) -> int:
        return self.rounds_before + self.max_rounds


class GoalEntry(Sealed):
    """One thing that was said in a goal's loop."""

    class Kind(models.TextChoices):
        SUBMISSION = "submission"
        VERDICT = "verdict"
        PLAN = "plan"
        HINTS = "hints"
        ACT = "act"

    facts = ("case_id", "number", "kind", "round", "revision", "actor", "at")
    content = ("body",)

    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="+", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=12, choices=Kind)
    round = models.PositiveIntegerField()
    revision = models.PositiveIntegerField()
    actor = models.TextField()
    at = models.DateTimeField()
    body = DocumentField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "number"], name="one_goal_entry_per_number")]


class ToolGrant(Row):
    case = models.ForeignKey(Case, on_delete=models.PROTECT, related_name="+", help_text="The goal's.")
    tool = models.CharField(max_length=500)
    approval = models.ForeignKey(Case, null=True, help_text="Empty for a grant given at the start.", **LASTING)
    began_at = models.DateTimeField(null=True)
    ends_at = models.DateTimeField(null=True)


class Dispatches(Row):
    """A domain's recent hand-outs. Its caps are counted while this row is locked."""

    id = models.CharField(primary_key=True, max_length=64)
    times = DocumentField(default=list)


class Turn(models.Model):
    """An agent's place in the round robin."""

    id = models.CharField(primary_key=True, max_length=150)
    served_at = models.DateTimeField(null=True)
    waiting_at = models.DateTimeField(null=True, help_text="When it last asked for a goal and got none.")
