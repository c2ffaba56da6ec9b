"""For the admin's pages, and for the sign-in page of a new installation."""

import os
from typing import Any

from django import template

from policies.access import EVERYWHERE
from reviewhub.people.safeguards import an_admin_can_sign_in
from reviewhub.web.govern.first_run import is_first_run
from reviewhub.web.govern.wording import TERMS, account_change

register = template.Library()
register.filter(account_change)
register.filter(is_first_run)
register.simple_tag(an_admin_can_sign_in)


@register.filter
def term(code: str, kind: str) -> str:
    return TERMS[kind].get(code, (code, ""))[0]


@register.filter
def meaning(code: str, kind: str) -> str:
    return TERMS[kind].get(code, ("", ""))[1]


@register.filter
def place(name: str) -> str:
    return "all domains" if name == EVERYWHERE else name


@register.inclusion_tag("govern/parts/secret.html")
def secret(name: str) -> dict[str, Any]:
    """Whether the variable is set. Its value never reaches a template."""
    return {"name": name, "is_set": bool(os.environ.get(name, "").strip())}
