"""Agents have no memory of a warning, so their limits are checked each time that they act."""

from django.utils import timezone

from policies.access import Access
from reviewers.standing.models import Standing
from reviewhub.core.errors import Forbidden


def admit(access: Access, domain: str) -> None:
    """Refuses an account that a sanction keeps from acting in this domain."""
    own = Standing.objects.filter(domain_id=domain, account=access.name)
    if access.user.is_program and own.filter(suspended_until__gt=timezone.now()).exists():
        raise Forbidden(f"{access.name} is suspended in the domain {domain}.", code="suspended")


def may_dispute(access: Access, domain: str) -> bool:
    """A person's standing is their role."""
    own = Standing.objects.filter(domain_id=domain, account=access.name)
    return not access.user.is_program or own.filter(may_dispute=True).exists()


def require_tier_to_dispute(access: Access, domain: str) -> None:
    if not may_dispute(access, domain):
        raise Forbidden(f"{access.name} has not earned the standing to dispute in {domain}.", code="tier_too_low")
