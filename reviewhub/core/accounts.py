"""Accounts and their tokens. Who may call these is the business of the layer that knows roles."""

import hashlib
import secrets
from datetime import datetime

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from reviewhub.core.changes import log_change
from reviewhub.core.errors import Invalid, NotFound
from reviewhub.core.models import Token, User

TOKEN_PREFIX = "rh_"


def find_account(name: str) -> User:
    if account := User.objects.filter(username=name).first():
        return account
    raise NotFound(f"There is no account named {name!r}.", code="unknown_account")


@transaction.atomic
def create_account(actor: str, name: str, *, program: bool) -> User:
    if name.lower() == "panel":  # A decision names its decider, and no account may pass for the panel.
        raise Invalid(f"The name {name!r} is reserved.", field="name")
    if twin := User.objects.filter(username__iexact=name).first():
        raise Invalid(f"The account {twin.username!r} already exists.", field="name")
    account = User(username=name, is_program=program)
    account.set_unusable_password()
    try:
        account.full_clean()
    except ValidationError as error:
        raise Invalid(f"{name!r} cannot name an account. {' '.join(error.messages)}", field="name") from None
    account.save()
    log_change(actor, "account.created", name, program=program)
    return account


@transaction.atomic
def set_password(actor: str, account: User, password: str) -> None:
    if account.is_program:
        raise Invalid(f"{account.username} is a program's account. It uses a token, not a password.")
    try:
        validate_password(password, account)
    except ValidationError as error:
        raise Invalid(" ".join(error.messages), field="password") from None
    account.set_password(password)
    account.save(update_fields=["password"])
    log_change(actor, "account.password_set", account.username)


@transaction.atomic
def mark_account(actor: str, account: User, **flags: bool) -> None:
    """Set `is_active` or `is_bulk_sender`."""
    for name, value in flags.items():
        setattr(account, name, value)
    account.save(update_fields=list(flags))
    log_change(actor, "account.changed", account.username, **flags)  # type: ignore[arg-type]


def token_digest(secret: str) -> str:
    # A token is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


@transaction.atomic
def issue_token(actor: str, account: User, *, label: str = "", expires_at: datetime | None = None) -> str:
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    token = Token.objects.create(
        user=account, label=label[:100], digest=token_digest(secret), hint=secret[:11], expires_at=expires_at
    )
    log_change(actor, "token.issued", account.username, hint=token.hint, expires_at=expires_at)
    return secret


@transaction.atomic
def revoke_token(actor: str, token: Token) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        log_change(actor, "token.revoked", token.user.username, hint=token.hint)
