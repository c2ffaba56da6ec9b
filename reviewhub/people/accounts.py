"""Making and changing accounts."""

from django.contrib.auth.models import Group

from policies.access import Access
from policies.roles import Ability, Role
from reviewhub.core.accounts import create_account, mark_account, revoke_token
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict
from reviewhub.core.models import User
from reviewhub.people.authenticators import drop_authenticator
from reviewhub.people.emails import set_email
from reviewhub.people.grants import grant_role
from reviewhub.people.holders import require_free_name
from reviewhub.people.identities import disconnect
from reviewhub.people.safeguards import CREDENTIALS_ENDED, changing_configuration, keeping_an_admin, require_manager


def add_account(access: Access, name: str, role: Role, place: str, *, program: bool) -> User:
    access.require(Ability.ADMINISTER, place)
    with changing_configuration():
        require_free_name(name, Group.objects.filter(name__iexact=name))
        account = create_account(access.name, name, program=program)
        grant_role(access, account, role, place)
    return account


def _require_other(access: Access, account: User) -> None:
    if account.pk == access.user.pk:
        raise Conflict("That would lock you out. Another admin can do it for you.", code="own_account")


def set_active(access: Access, account: User, active: bool) -> None:
    with keeping_an_admin():
        require_manager(access, account)
        _require_other(access, account)
        mark_account(access.name, account, is_active=active)


def set_bulk_sender(access: Access, account: User, bulk: bool) -> None:
    with changing_configuration():
        require_manager(access, account)
        mark_account(access.name, account, is_bulk_sender=bulk)


def change_email(access: Access, account: User, address: str) -> None:
    with changing_configuration():
        require_manager(access, account)
        set_email(access.name, account, address)


def reset_authenticator(access: Access, account: User) -> None:
    with changing_configuration():
        require_manager(access, account)
        if account.pk == access.user.pk:
            raise Conflict("Remove your own under Sign-in and security.", code="own_account")
        drop_authenticator(access.name, account)


def end_credentials(access: Access, account: User) -> None:
    """Its tokens stop working. So do its password, its sessions and its links, which all rest on the password."""
    with keeping_an_admin():
        require_manager(access, account)
        _require_other(access, account)
        account.set_unusable_password()
        account.save(update_fields=["password"])
        disconnect(access.name, account)
        for token in account.tokens.filter(revoked_at=None):
            revoke_token(access.name, token)
        log_change(access.name, CREDENTIALS_ENDED, account.username)
