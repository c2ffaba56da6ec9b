"""What keeps an admin within their own domains, and keeps an admin able to sign in."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import transaction
from guardian.models import GroupObjectPermission, UserObjectPermission

from cases.models import Quarantine
from policies.access import EVERYWHERE, QUARANTINE_GRANT, Access
from policies.domains import GLOBAL
from policies.models import Setting
from policies.roles import Ability, Role
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, Forbidden
from reviewhub.core.models import Change, User
from reviewhub.people.holders import accounts_holding, grants_of_accounts

ENTRUSTED = "account.entrusted"
CREDENTIALS_ENDED = "account.credentials_ended"


@contextmanager
def changing_configuration() -> Iterator[None]:
    """One change at a time, so that two which are each safe cannot add up to one that is not."""
    with transaction.atomic():
        Setting.objects.select_for_update().get_or_create(id=GLOBAL)
        yield


def _reach_of(account: User) -> set[str]:
    shared = {"permission__codename": QUARANTINE_GRANT}
    own = UserObjectPermission.objects.filter(user=account, **shared).values_list("object_pk", flat=True)
    joint = GroupObjectPermission.objects.filter(group__user=account, **shared).values_list("object_pk", flat=True)
    held = Quarantine.objects.filter(id__in=list(own.union(joint))).values_list("domain_id", flat=True)
    return {grant.place for grant in grants_of_accounts([account.pk])[account.pk]} | set(held)


def may_manage(access: Access, account: User) -> bool:
    """A password or a token carries all of an account's rights, so the admin must hold every domain that it acts in."""
    if access.can(Ability.ADMINISTER):
        return True
    reach = _reach_of(account)
    return bool(reach) and not account.is_superuser and all(access.can(Ability.ADMINISTER, place) for place in reach)


def require_manager(access: Access, account: User) -> None:
    if not may_manage(access, account):
        raise Forbidden(f"Only an admin of every domain in which {account.username} acts may do that.")


def entrust(access: Access, account: User) -> None:
    """Whoever hands out a token or a password link can keep a copy, so a limited admin's doing so is remembered."""
    require_manager(access, account)
    if not account.is_active:
        raise Conflict(f"{account.username} is deactivated. Reactivate it first.", code="account_inactive")
    if not access.can(Ability.ADMINISTER) and account.pk != access.user.pk:
        log_change(access.name, ENTRUSTED, account.username, within=sorted(access.places(Ability.ADMINISTER)))


def require_safe_to_widen(actor: str, names: Iterable[str], places: Collection[str]) -> None:
    """A new right must not reach a credential that an admin of other domains may have kept."""
    entrusted: dict[str, list[Change]] = {}
    for change in Change.objects.filter(subject__in=names, kind__in=(ENTRUSTED, CREDENTIALS_ENDED)).order_by("id"):
        entrusted[change.subject] = [*entrusted.get(change.subject, ()), change] if change.kind == ENTRUSTED else []
    for name, changes in entrusted.items():
        for change in changes:
            if change.actor != actor and not set(places) <= set(change.detail["within"]):
                raise Conflict(
                    f"{name} got a token or a password link from an admin of other domains, who could use this role "
                    f"too. First end the password and tokens of {name}, on its page.",
                    code="entrusted_elsewhere",
                )


def _administered() -> set[tuple[str, bool]]:
    """Each place with a person as its admin, and again with True if one of them has a way to sign in."""
    admins = accounts_holding([Role.ADMIN.codename]).filter(is_active=True, is_program=False).in_bulk()
    identities = SocialAccount.objects.filter(user__in=admins).values_list("user", flat=True)
    connected = set(identities) if settings.IDENTITY_PROVIDER else set()
    return {
        (grant.place, can_sign_in)
        for pk, grants in grants_of_accounts(admins).items()
        for grant in grants
        for can_sign_in in {False, admins[pk].has_usable_password() or pk in connected}
        if grant.role == Role.ADMIN
    }


def an_admin_can_sign_in() -> bool:
    return any(can_sign_in for _, can_sign_in in _administered())


@contextmanager
def keeping_an_admin() -> Iterator[None]:
    """Undoes the change inside it, if that leaves some domain with no admin who can sign in."""
    with changing_configuration():
        before = _administered()
        yield
        after = _administered()
        for place, can_sign_in in sorted(before - after):
            if (EVERYWHERE, can_sign_in) not in after:
                where = "all domains" if place == EVERYWHERE else place
                raise Conflict(
                    f"That would leave {where} with no admin who can sign in. "
                    "Make another person an admin first, and have them set a password.",
                    code="last_admin",
                )
