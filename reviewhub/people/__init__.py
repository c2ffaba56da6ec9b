"""Accounts, groups, grants and tokens, as admins manage them."""

from reviewhub.people.holders import find_holder

__all__ = ["find_holder"]
