"""Accounts and groups, as admins manage them."""

from django.contrib.auth.models import Group

from reviewhub.core.errors import Invalid
from reviewhub.core.models import User


def find_holder(name: str) -> User | Group:
    if holder := User.objects.filter(username=name).first() or Group.objects.filter(name=name).first():
        return holder
    raise Invalid(f"There is no account or group named {name!r}.", field="to")
