from django.db import models

from reviewers.models import Reviewer
from reviewhub.core.fields import LASTING, DocumentField


class Trial(models.Model):
    """A reviewer's new model or prompt, asked about old cases before it may take a seat."""

    class State(models.TextChoices):
        RUNNING = "running"
        PASSED = "passed"
        REFUSED = "refused"
        UNANSWERED = "unanswered"
        SUPERSEDED = "superseded"

    reviewer = models.ForeignKey(Reviewer, **LASTING)
    document = DocumentField(help_text="The reviewer as it would become.")
    author = models.CharField(max_length=150)
    fixtures = DocumentField(help_text="For each case: its id and role, who approved it wrongly, and the tries made.")
    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    finding = models.TextField(blank=True)
    due_at = models.DateTimeField(null=True, db_index=True)
    started_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["reviewer"], condition=models.Q(state="running"), name="one_trial_at_a_time"
            )
        ]
