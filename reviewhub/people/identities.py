"""Accounts that sign in through the OpenID Connect provider."""

import logging
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import Group

from reviewhub.core.accounts import create_account
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, Invalid
from reviewhub.core.models import Change, User
from reviewhub.people.emails import set_email
from reviewhub.people.grants import join_group, leave_group
from reviewhub.people.safeguards import changing_configuration

PROVIDER = "system:single-sign-on"
CONNECTED = "account.provider_connected"
LONGEST_NAME = 150

log = logging.getLogger(__name__)


def name_for(claims: Mapping[str, Any], claim: str) -> str:
    given = next(str(claims[name]).strip() for name in (claim, "email", "sub") if claims.get(name))
    return re.sub(r"[^\w.@+-]+", "-", given)[:LONGEST_NAME]


def groups_for(claimed: Any, mapping: Iterable[tuple[str, str]]) -> dict[str, bool]:
    """For each of our groups that the provider governs, whether the person belongs in it."""
    held = claimed if isinstance(claimed, list) else [claimed]
    belongs: dict[str, bool] = {}
    for theirs, ours in mapping:
        belongs[ours] = belongs.get(ours, False) or theirs in held
    return belongs


def is_connected(account: User) -> bool:
    return bool(SocialAccount.objects.filter(user=account).exists())


def admit(name: str) -> User:
    """A new account, with no rights. A second one under another name would let one person approve twice."""
    with changing_configuration():
        if User.objects.filter(username__iexact=name).exists() or Group.objects.filter(name__iexact=name).exists():
            raise Conflict(
                f"The name {name} is already in use here. If that account is yours, sign in with its password and "
                "connect single sign-on under Sign-in and security. Otherwise, ask an admin.",
                code="name_taken",
            )
        return create_account(PROVIDER, name, program=False)


def follow_email(account: User, claims: Mapping[str, Any]) -> None:
    if claims.get("email") and claims.get("email_verified") not in (False, "false"):
        with suppress(Invalid):  # An odd address is no reason to keep a person out.
            set_email(PROVIDER, account, str(claims["email"]))


def follow_groups(account: User, belongs: Mapping[str, bool]) -> None:
    with changing_configuration():
        groups, joined = Group.objects.in_bulk(list(belongs), field_name="name"), set(account.groups.all())
        for name in sorted(belongs.keys() - groups.keys()):
            log.warning("REVIEWHUB_OIDC_GROUPS names the group %s, which does not exist.", name)
        for name, group in groups.items():
            if group in joined and not belongs[name]:
                leave_group(PROVIDER, group, account)
            elif group not in joined and belongs[name]:
                try:
                    join_group(PROVIDER, group, account)
                except Conflict as conflict:
                    log.warning("%s was not added to %s: %s", account.username, name, conflict.detail)


def disconnect(actor: str, account: User) -> None:
    """An identity that was connected later may be a thief's. The one that made the account is the account."""
    made_by_provider = Change.objects.filter(subject=account.username, kind="account.created", actor=PROVIDER)
    connected_later = Change.objects.filter(subject=account.username, kind=CONNECTED)
    if is_connected(account) and (connected_later.exists() or not made_by_provider.exists()):
        _forget_identity(actor, account)


def disconnect_own(account: User) -> None:
    with changing_configuration():
        if not account.has_usable_password():
            raise Conflict("That would lock you out, as this account has no password.", code="own_account")
        if is_connected(account):
            _forget_identity(account.username, account)


def _forget_identity(actor: str, account: User) -> None:
    SocialAccount.objects.filter(user=account).delete()
    log_change(actor, "account.provider_disconnected", account.username)
