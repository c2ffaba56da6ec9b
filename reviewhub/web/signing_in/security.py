"""A person's own ways of signing in, and the record of each change to them."""

from typing import Any

from allauth.mfa import signals
from allauth.mfa.models import Authenticator
from allauth.socialaccount.signals import social_account_added
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from reviewhub.core.changes import log_change
from reviewhub.core.models import User
from reviewhub.people.authenticators import end_sessions, needs_authenticator
from reviewhub.people.identities import CONNECTED, disconnect_own, is_connected
from reviewhub.web.govern.submitting import press
from reviewhub.web.pages import ANYONE_SIGNED_IN, GET_OR_POST, PageRequest, page


@page(who=ANYONE_SIGNED_IN, methods=GET_OR_POST)
def overview(request: PageRequest) -> HttpResponse:
    account = request.user
    if response := press(request, {"disconnect": (lambda: disconnect_own(account), "Single sign-on is disconnected.")}):
        return response
    held = {one.type: one for one in Authenticator.objects.filter(user=account)}
    recovery = held.get(Authenticator.Type.RECOVERY_CODES)
    facts = {
        "authenticator": held.get(Authenticator.Type.TOTP),
        "codes_left": len(recovery.wrap().get_unused_codes()) if recovery else 0,
        "is_required": needs_authenticator(account),
        "is_connected": is_connected(account),
    }
    return render(request, "account/security.html", facts)


@receiver(signals.authenticator_added)
def _note_added(request: HttpRequest, user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        log_change(user.username, "account.authenticator_added", user.username)
        end_sessions(user, but=request.session.session_key)  # The others began with no code.


@receiver(signals.authenticator_removed)
def _note_removed(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.TOTP:
        log_change(user.username, "account.authenticator_removed", user.username)


@receiver(signals.authenticator_reset)
def _note_new_codes(user: User, **_: Any) -> None:
    log_change(user.username, "account.recovery_codes_made", user.username)


@receiver(signals.authenticator_used)
def _note_recovery(user: User, authenticator: Authenticator, **_: Any) -> None:
    if authenticator.type == Authenticator.Type.RECOVERY_CODES:
        log_change(user.username, "account.recovery_code_used", user.username)


@receiver(social_account_added)
def _note_connected(sociallogin: Any, **_: Any) -> None:
    log_change(sociallogin.user.username, CONNECTED, sociallogin.user.username)
