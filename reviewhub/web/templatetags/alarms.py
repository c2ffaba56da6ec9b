"""The domains whose effects are held, for the banner above every page."""

from typing import Any

from django import template
from django.db.models import Q

from policies.roles import Ability
from policies.vocabulary import DomainState
from reviewhub.configuration.drafting import visible_domains

register = template.Library()


@register.simple_tag(takes_context=True)
def alarms(context: template.Context) -> list[dict[str, Any]]:
    access = getattr(context.get("request"), "access", None)
    if access is None or not access.can_anywhere(Ability.READ):
        return []
    held = visible_domains(access).filter(~Q(stop_reason="") | Q(declared_state=DomainState.INCIDENT))
    return [{"domain": domain, "may_end": access.can(Ability.OPERATE, domain.id)} for domain in held]
