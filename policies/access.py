"""An account's roles, read from django-guardian's grants once for each request."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self, TypeVar, TypeVarTuple

from django.contrib.auth.models import Group, Permission
from django.db import connection, transaction
from django.db.models import Q
from guardian.shortcuts import assign_perm, remove_perm

from policies.models import Domain
from policies.roles import Ability, Role
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Forbidden, Invalid
from reviewhub.core.models import User
from reviewhub.core.statements import Prepared

T = TypeVar("T")
Ts = TypeVarTuple("Ts")
RESULTS_KEPT = 256
EVERYWHERE = "*"
QUARANTINE_GRANT = "view_quarantine"

# Guardian's shortcuts ask once for each permission and kind of holder. Every request needs them all, so this asks once.
GRANTS = """
SELECT permission.codename, held.object_pk FROM (
    SELECT permission_id, object_pk FROM guardian_userobjectpermission WHERE user_id = %(user)s
    UNION ALL SELECT permission_id, '*' FROM core_user_user_permissions WHERE user_id = %(user)s
    UNION ALL SELECT permission_id, object_pk FROM guardian_groupobjectpermission
        JOIN core_user_groups USING (group_id) WHERE user_id = %(user)s
    UNION ALL SELECT permission_id, '*' FROM auth_group_permissions
        JOIN core_user_groups USING (group_id) WHERE user_id = %(user)s
) held JOIN auth_permission permission ON permission.id = held.permission_id
"""
ROLE_OF = {role.codename: role for role in Role}


@lru_cache(4096)
def _places(grants: frozenset[tuple[Role, str]], roles: tuple[Role, ...]) -> frozenset[str]:
    return frozenset(place for role, place in grants if role in roles)


@dataclass(frozen=True)
class Access:
    user: User
    grants: frozenset[tuple[Role, str]]
    quarantines: frozenset[int] = frozenset()

    @classmethod
    def of(cls, user: User) -> Self:
        if not user.is_active:
            return cls(user, frozenset())
        with connection.cursor() as cursor:
            cursor.execute(Prepared(GRANTS), {"user": user.pk})
            return cls.holding(user, cursor.fetchall())

    @classmethod
    def holding(cls, user: User, held: Sequence[Sequence[str]]) -> Self:
        """From the rows of `GRANTS`."""
        grants = frozenset((ROLE_OF[name], place) for name, place in held if name in ROLE_OF)
        seen = frozenset(int(place) for name, place in held if name == QUARANTINE_GRANT and place != EVERYWHERE)
        return cls(user, grants, seen)

    @property
    def name(self) -> str:
        return self.user.username

    def places(self, ability: Ability) -> frozenset[str]:
        if self.user.is_program and ability in (Ability.DECIDE, Ability.AUTHORISE, Ability.TRIAGE):
            return frozenset()
        return _places(self.grants, ability.roles)

    def can(self, ability: Ability, domain: str = EVERYWHERE) -> bool:
        return not self.places(ability).isdisjoint((EVERYWHERE, domain))

    def can_anywhere(self, ability: Ability) -> bool:
        return bool(self.places(ability))

    def require(self, ability: Ability, domain: str = EVERYWHERE) -> None:
        if self.can(ability, domain):
            return
        if self.user.is_program and ability == Ability.DECIDE:
            raise Forbidden("A program's account can never make a human decision.", code="program_account")
        place = "across all domains" if domain == EVERYWHERE else f"in the domain {domain}"
        raise Forbidden(f"{self.name} may not {ability.wording} {place}.")

    def within(self, ability: Ability, field: str = "domain_id") -> Q:
        """A filter for the rows of those domains where this account has the ability."""
        places = self.places(ability)
        return ~Q(pk__in=[]) if EVERYWHERE in places else Q(**{f"{field}__in": sorted(places)})


def per_account(build: Callable[[Access, *Ts], T]) -> Callable[[Access, *Ts], T]:
    """Keeps what follows from its arguments. Of the account, `build` is shown only its id, name, kind and grants."""

    @lru_cache(RESULTS_KEPT)
    def kept(pk: int, name: str, is_program: bool, held: tuple[Any, Any], more: tuple[*Ts]) -> T:
        return build(Access(User(id=pk, username=name, is_program=is_program), *held), *more)

    def look_up(access: Access, *more: *Ts) -> T:
        return kept(access.user.pk, access.name, access.user.is_program, (access.grants, access.quarantines), more)

    return look_up


def _targets(domains: Iterable[str]) -> list[Domain | None]:
    names = list(domains)
    known = Domain.objects.in_bulk(names)
    if unknown := [name for name in names if name not in known]:
        raise Invalid(f"There is no domain named {unknown[0]!r}. Apply its policy first.", code="unknown_domain")
    return list(known.values()) or [None]


@transaction.atomic
def set_role(actor: str, holder: User | Group, role: Role, domains: Iterable[str] = (), *, held: bool = True) -> None:
    """Grant or withdraw a role in some domains, or with none named, the grant that holds everywhere."""
    permission = Permission.objects.get(content_type__app_label="policies", codename=role.codename)
    for domain in _targets(domains):
        (assign_perm if held else remove_perm)(permission, holder, domain)
        kind = "role.granted" if held else "role.withdrawn"
        log_change(actor, kind, str(holder), domain=domain.id if domain else "", role=role)
