"""The people whom a notice concerns, and how each wants to be told."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction

from cases.models import Case
from cases.people.verdicts import bar_to_approving
from cases.visibility import View, view_of
from cases.vocabulary import Status
from policies.access import Access
from policies.roles import Ability
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Invalid
from reviewhub.core.models import User
from reviewhub.outreach.models import Preference
from reviewhub.outreach.notifications.notices import Notice
from reviewhub.outreach.shapes import Topic
from reviewhub.people.holders import grants_of_accounts

# Stricter than the standard, as Apprise would read a comma, a colon or a space as the start of another address.
ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w-]+(\.[\w-]+)+", re.ASCII)


@dataclass(frozen=True)
class Person:
    access: Access
    groups: Collection[int]
    address: str
    muted: Collection[str]

    def hears(self, topic: str) -> bool:
        return bool(self.address) and topic not in self.muted


def preference_of(account: User) -> Preference:
    return Preference.objects.filter(person=account).first() or Preference(person=account)


def address_of(account: User, preference: Preference) -> str:
    address = preference.address or account.email
    return address if ADDRESS.fullmatch(address) else ""


@transaction.atomic
def set_preference(access: Access, address: str, topics: Collection[str]) -> Preference:
    if access.user.is_program:
        raise Invalid("Only people are notified. A program can have a subscription.", code="program_account")
    if address and (len(address) > 254 or not ADDRESS.fullmatch(address)):
        raise Invalid("address: give one email address, such as name@example.com", field="address")
    chosen = {"address": address, "muted": [topic for topic in Topic if topic not in topics]}
    log_change(access.name, "account.notifications_set", access.name, muted=chosen["muted"])
    return Preference.objects.update_or_create(person=access.user, defaults=chosen)[0]


def load_people() -> list[Person]:
    """In four queries, however many there are."""
    accounts = list(User.objects.filter(is_active=True, is_program=False))
    ids = [account.pk for account in accounts]
    preferences, groups = Preference.objects.in_bulk(ids), defaultdict(set)
    for account_id, group_id in User.groups.through.objects.filter(user_id__in=ids).values_list("user_id", "group_id"):
        groups[account_id].add(group_id)
    people, grants = [], grants_of_accounts(ids)
    for account in accounts:
        access = Access(account, frozenset((grant.role, grant.place) for grant in grants[account.pk]))
        preference = preferences.get(account.pk) or Preference()
        people.append(Person(access, groups[account.pk], address_of(account, preference), preference.muted))
    return people


def _deciders(case: Case, people: list[Person]) -> list[Person]:
    """The narrowest circle that holds someone who can decide it: its assignees, then authorities, then anyone."""
    if case.status != Status.WAITING_HUMAN:
        return []
    answered = {answer["name"] for answer in case.answers}
    able = [one for one in people if one.access.can(Ability.DECIDE, case.domain_id) and one.access.name not in answered]
    able = [one for one in able if not bar_to_approving(one.access, case)]
    assigned = [one for one in able if one.access.user.pk == case.assignee_id or case.assigned_group_id in one.groups]
    if assigned and case.escalations < 2:
        return assigned
    if case.decision_owner == "authority":
        return [one for one in able if one.access.can(Ability.AUTHORISE, case.domain_id)] or able
    return able


def _in_charge(ability: Ability, domains: list[str] | None, people: list[Person]) -> list[Person]:
    if domains is None:
        return [one for one in people if one.access.can_anywhere(ability)]
    return [one for one in people if any(one.access.can(ability, domain) for domain in domains)]


def concerned(notice: Notice, case: Case | None, people: list[Person]) -> list[Person]:
    if notice.topic == Topic.BREAKER:
        found = _in_charge(Ability.OPEN_BREAKER, notice.domains, people)
    elif notice.topic == Topic.INCIDENT or case is None:
        found = _in_charge(Ability.OPERATE, notice.domains, people)
    elif notice.topic == Topic.GOAL:
        named = (one for one in people if one.access.name in (notice.named or ()))
        found = [one for one in named if view_of(one.access, case) >= View.SENDER]
    elif notice.topic == Topic.SLA:
        found = _deciders(case, people) + _in_charge(Ability.OPERATE, notice.domains, people)
    else:
        found = _deciders(case, people)
    return [one for one in found if one.hears(notice.topic)]
