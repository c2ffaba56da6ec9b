"""API tokens. People issue their own, and admins issue those of programs."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from policies.access import Access
from reviewhub.core import accounts
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Forbidden, NotFound
from reviewhub.core.models import Token, User
from reviewhub.people.safeguards import changing_configuration, entrust, require_manager


def issue_token(access: Access, account: User, label: str, lifetime: timedelta | None) -> str:
    with changing_configuration():
        if account.pk != access.user.pk:
            entrust(access, account)
            if not account.is_program:
                raise Forbidden("A person's token decides cases in their name, so only they can issue one.")
        # A request that was already waiting must not outlive the ending of its credentials.
        elif not User.objects.filter(pk=account.pk, password=access.user.password).exists():
            raise Forbidden("Your password has just changed. Sign in again.")
        expires_at = timezone.now() + lifetime if lifetime else None
        return accounts.issue_token(access.name, account, label=label, expires_at=expires_at)


def _managed(access: Access, account: User, token_id: int) -> Token:
    if account.pk != access.user.pk:
        require_manager(access, account)
    if token := account.tokens.filter(pk=token_id).first():
        return token
    raise NotFound(f"{account.username} has no such token.")


def expire_token(access: Access, account: User, token_id: int, within: timedelta) -> None:
    """Leaves time to put its successor in place. It never makes a token last longer."""
    with changing_configuration():
        token, end = _managed(access, account, token_id), timezone.now() + within
        if Token.objects.filter(Q(expires_at=None) | Q(expires_at__gt=end), pk=token.pk).update(expires_at=end):
            log_change(access.name, "token.shortened", account.username, hint=token.hint, expires_at=end)


def revoke_token(access: Access, account: User, token_id: int) -> None:
    with changing_configuration():
        accounts.revoke_token(access.name, _managed(access, account, token_id))
