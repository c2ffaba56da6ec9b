"""Authenticator apps: who needs one, and what happens when one is lost."""

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict
from reviewhub.core.models import User


def has_authenticator(account: User) -> bool:
    return bool(Authenticator.objects.filter(user=account, type=Authenticator.Type.TOTP).exists())


def needs_authenticator(account: User) -> bool:
    required: str = settings.REQUIRE_TOTP
    return required == "everyone" or (required == "passwords" and account.has_usable_password())


def end_sessions(account: User, but: str | None = None) -> None:
    live = Session.objects.filter(expire_date__gt=timezone.now()).exclude(pk=but)
    own = [session.pk for session in live.iterator() if session.get_decoded().get(SESSION_KEY) == str(account.pk)]
    Session.objects.filter(pk__in=own).delete()


@transaction.atomic
def drop_authenticator(actor: str, account: User) -> None:
    """Its recovery codes go too, and so do its sessions, as the lost device may hold one."""
    if not has_authenticator(account):
        raise Conflict(f"{account.username} has no authenticator app.", code="no_authenticator")
    Authenticator.objects.filter(user=account).delete()
    end_sessions(account)
    log_change(actor, "account.authenticator_removed", account.username)
