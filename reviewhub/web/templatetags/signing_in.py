"""For the pages that django-allauth's views render."""

from textwrap import wrap

from django import template
from django.conf import settings

from reviewhub.people.authenticators import needs_authenticator

register = template.Library()
register.filter(needs_authenticator)


@register.simple_tag
def provider_name() -> str:
    return settings.IDENTITY_PROVIDER.name if settings.IDENTITY_PROVIDER else ""


@register.filter
def in_fours(key: str) -> str:
    return " ".join(wrap(key, 4))
