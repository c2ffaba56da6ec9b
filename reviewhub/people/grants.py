"""Roles and groups."""

from collections.abc import Sequence

from django.contrib.auth.models import Group

from policies.access import EVERYWHERE, Access, set_role
from policies.roles import Ability, Role
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Invalid
from reviewhub.core.models import User
from reviewhub.people.holders import Holder, grants_of_groups, require_free_name
from reviewhub.people.safeguards import changing_configuration, keeping_an_admin, require_safe_to_widen


def _domains(place: str) -> Sequence[str]:
    return () if place == EVERYWHERE else (place,)


def grant_role(access: Access, holder: Holder, role: Role, place: str) -> None:
    access.require(Ability.ADMINISTER, place)
    with changing_configuration():
        names = [holder.username] if isinstance(holder, User) else holder.user_set.values_list("username", flat=True)
        require_safe_to_widen(access.name, names, [place])
        set_role(access.name, holder, role, _domains(place))


def withdraw_role(access: Access, holder: Holder, role: Role, place: str) -> None:
    access.require(Ability.ADMINISTER, place)
    with keeping_an_admin():
        set_role(access.name, holder, role, _domains(place), held=False)


def create_group(access: Access, name: str) -> Group:
    access.require(Ability.ADMINISTER)
    with changing_configuration():
        require_free_name(name, Group.objects.filter(name__iexact=name))
        require_free_name(name, User.objects.filter(username__iexact=name))
        log_change(access.name, "group.created", name)
        return Group.objects.create(name=name)


def add_member(access: Access, group: Group, name: str) -> None:
    """A member gets whatever the group is ever granted, so only an admin of all domains chooses them."""
    access.require(Ability.ADMINISTER)
    with changing_configuration():
        if (account := User.objects.filter(username=name).first()) is None:
            raise Invalid(f"There is no account named {name!r}.", field="account")
        join_group(access.name, group, account)


def remove_member(access: Access, group: Group, account: User) -> None:
    access.require(Ability.ADMINISTER)
    with keeping_an_admin():
        leave_group(access.name, group, account)


def join_group(actor: str, group: Group, account: User) -> None:
    require_safe_to_widen(actor, [account.username], {grant.place for grant in grants_of_groups([group.pk])[group.pk]})
    account.groups.add(group)
    log_change(actor, "group.joined", account.username, group=group.name)


def leave_group(actor: str, group: Group, account: User) -> None:
    account.groups.remove(group)
    log_change(actor, "group.left", account.username, group=group.name)
