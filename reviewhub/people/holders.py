"""Who holds which role where, and which of those holders an admin may see."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import Group
from django.db.models import Exists, OuterRef, Q, QuerySet, Value
from guardian.models import GroupObjectPermission, UserObjectPermission

from policies.access import EVERYWHERE, ROLE_OF, Access
from policies.roles import Ability, Role
from reviewhub.core.errors import Invalid, NotFound
from reviewhub.core.models import User

Holder = User | Group


@dataclass(frozen=True, order=True)
class Grant:
    role: Role
    place: str
    group: str = ""  # Where an account holds it as a member.


def find_holder(name: str) -> Holder:
    if holder := User.objects.filter(username=name).first() or Group.objects.filter(name=name).first():
        return holder
    raise Invalid(f"There is no account or group named {name!r}.", field="to")


def require_free_name(name: str, taken: "QuerySet[Any]") -> None:
    """Rules and people name an account or a group alike, so one must not pass for the other."""
    if taken.exists():
        raise Invalid(f"An account or a group is already named {name!r}.", field="name")


def _group_grants(holder: str, ids: Collection[int], label: str | Value) -> "list[QuerySet[Any, Any]]":
    whose, columns = {f"{holder}__in": ids}, (holder, "permission__codename")
    return [
        GroupObjectPermission.objects.filter(**whose).values_list(*columns, "object_pk", label),
        Group.permissions.through.objects.filter(**whose).values_list(*columns, Value(EVERYWHERE), label),
    ]


def _collect(first: "QuerySet[Any, Any]", *others: "QuerySet[Any, Any]") -> defaultdict[int, list[Grant]]:
    held = defaultdict(list)
    for holder, codename, place, group in sorted(first.union(*others)):
        if codename in ROLE_OF:
            held[holder].append(Grant(ROLE_OF[codename], place, group))
    return held


def grants_of_accounts(ids: Collection[int]) -> defaultdict[int, list[Grant]]:
    """In one query. A deactivated account keeps its grants, for the day that it comes back."""
    columns = ("user", "permission__codename")
    return _collect(
        UserObjectPermission.objects.filter(user__in=ids).values_list(*columns, "object_pk", Value("")),
        User.user_permissions.through.objects.filter(user__in=ids).values_list(*columns, Value(EVERYWHERE), Value("")),
        *_group_grants("group__user", ids, "group__name"),
    )


def grants_of_groups(ids: Collection[int]) -> defaultdict[int, list[Grant]]:
    return _collect(*_group_grants("group", ids, Value("")))


def visible_grants(access: Access, grants: list[Grant]) -> list[Grant]:
    return [grant for grant in grants if grant.place == EVERYWHERE or access.can(Ability.ADMINISTER, grant.place)]


def _holding(permissions: str, objects: "QuerySet[Any]", column: str, codenames: Collection[str]) -> Q:
    in_a_domain = objects.filter(permission__codename__in=codenames).values(column)
    return Q(pk__in=in_a_domain) | Q(**{f"{permissions}__codename__in": codenames})


def groups_holding(codenames: Collection[str], **where: Any) -> QuerySet[Group]:
    holding = _holding("permissions", GroupObjectPermission.objects.filter(**where), "group", codenames)
    return Group.objects.filter(pk__in=Group.objects.filter(holding).values("pk"))


def accounts_holding(codenames: Collection[str], **where: Any) -> QuerySet[User]:
    """Everywhere, or in the domains that `where` picks among the grants."""
    own = _holding("user_permissions", UserObjectPermission.objects.filter(**where), "user", codenames)
    holders = User.objects.filter(own | Q(groups__in=groups_holding(codenames, **where)))
    return User.objects.filter(pk__in=holders.values("pk"))


def visible_accounts(access: Access) -> QuerySet[User]:
    """An admin of some domains sees the accounts that can act in them."""
    if access.can(Ability.ADMINISTER):
        return User.objects.all()
    places = sorted(access.places(Ability.ADMINISTER))
    return accounts_holding(list(ROLE_OF), object_pk__in=places) if places else User.objects.none()


def visible_groups(access: Access) -> QuerySet[Group]:
    if access.can(Ability.ADMINISTER):
        return Group.objects.all()
    places = sorted(access.places(Ability.ADMINISTER))
    return groups_holding(list(ROLE_OF), object_pk__in=places) if places else Group.objects.none()


def with_ways_in(accounts: QuerySet[User]) -> QuerySet[User]:
    return accounts.annotate(
        is_connected=Exists(SocialAccount.objects.filter(user=OuterRef("pk"))),
        has_authenticator=Exists(Authenticator.objects.filter(user=OuterRef("pk"))),
    )


def find_visible_account(access: Access, account_id: int) -> User:
    if account := with_ways_in(visible_accounts(access)).filter(pk=account_id).first():
        return account
    raise NotFound("There is no such account that you may see.")


def find_visible_group(access: Access, group_id: int) -> Group:
    if group := visible_groups(access).filter(pk=group_id).first():
        return group
    raise NotFound("There is no such group that you may see.")
