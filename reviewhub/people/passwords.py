"""Nobody types another's password: an admin hands over a link that sets one, once."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import Max

from policies.access import Access
from reviewhub.core.accounts import set_password
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Invalid, NotFound
from reviewhub.core.models import Change, User
from reviewhub.people.safeguards import changing_configuration, entrust

LINK_MADE = "account.password_link_made"


class _Links(PasswordResetTokenGenerator):
    """Django ends a link with time, a sign-in or a new password. Here a newer link ends it too."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        latest = Change.objects.filter(subject=user.username, kind=LINK_MADE).aggregate(id=Max("id"))["id"]
        return f"{super()._make_hash_value(user, timestamp)}/{latest}"


def link_lifetime() -> timedelta:
    return timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)


def make_password_link(access: Access, account: User) -> str:
    """Returns the link's secret part, which is stored nowhere."""
    with changing_configuration():
        entrust(access, account)
        if account.is_program:
            raise Invalid(f"{account.username} is a program's account. It uses a token, not a password.")
        log_change(access.name, LINK_MADE, account.username)
        return _Links().make_token(account)


def account_for_link(account_id: int, secret: str) -> User:
    account = User.objects.filter(pk=account_id, is_active=True, is_program=False).first()
    if account is None or not _Links().check_token(account, secret):
        raise NotFound("It has been used, has expired or was replaced. Ask an admin for a new one.")
    return account


def use_password_link(account_id: int, secret: str, password: str) -> User:
    with changing_configuration():
        account = account_for_link(account_id, secret)
        set_password(account.username, account, password)
    return account
