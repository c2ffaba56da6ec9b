from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

from reviewhub.core.fields import DocumentField
from reviewhub.core.rows import Row


class User(Row, AbstractUser):
    is_program = models.BooleanField(default=False, help_text="A program's account can never make a human decision.")
    is_bulk_sender = models.BooleanField(default=False, help_text="Many cases from this account are not a storm.")
    was_restricted = models.BooleanField(default=False, help_text="Only then is it worth looking for a sanction.")

    class Meta(AbstractUser.Meta):
        pass


class Token(Row):
    user = models.ForeignKey(User, on_delete=models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    hint = models.CharField(max_length=12, help_text="The first characters, to tell tokens apart.")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.hint}…"


class Installation(models.Model):
    key_fingerprint = models.CharField(max_length=64)


class Heartbeat(models.Model):
    """A process that runs workers and timers, and when it last swept."""

    id = models.CharField(primary_key=True, max_length=200)
    at = models.DateTimeField()


class Change(models.Model):
    """The log of changes to configuration, accounts, breakers and a domain's state."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    actor = models.CharField(max_length=150)
    kind = models.CharField(max_length=40)
    subject = models.CharField(max_length=200, db_index=True)
    domain = models.CharField(max_length=64, blank=True, help_text="Empty where the change is not one domain's.")
    detail = DocumentField(default=dict)

    def __str__(self) -> str:
        return f"{self.kind} {self.subject}"


class Configured(models.Model):
    """Something that `apply` or an admin defines by its id."""

    class Keeper(models.TextChoices):
        NOBODY = "nobody", "Built in"
        FILE = "file", "Defined by a file"
        BROWSER = "browser", "Edited in the browser"

    id = models.CharField(primary_key=True, max_length=64)
    keeper = models.CharField(max_length=8, choices=Keeper, default=Keeper.NOBODY)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.id
