"""Agents have no memory of a warning, so their limits are checked each time that they act."""

import math
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.text import slugify

from policies.access import Access
from policies.roles import Ability
from reviewers import registry
from reviewers.models import Reviewer, ReviewerVersion
from reviewers.spec import Kind, ReviewerSpec
from reviewers.standing.models import Standing
from reviewers.standing.reading import Agent, find_agent, policy_of, standing_of
from reviewers.standing.rules.ladder import Step
from reviewers.standing.rules.reputation import Tier
from reviewers.standing.scoring import lock_standings
from reviewhub.core.digests import digest
from reviewhub.core.errors import Conflict, Forbidden, RateLimited
from reviewhub.core.races import retried

HOUR = timedelta(hours=1)
MOST_CHANGES = 6
SHUT_OUT = {Step.SUSPENSION: "suspended", Step.BAN: "banned"}


def refuse_if_shut_out(access: Access, domain: str) -> Step | None:
    """Returns a lesser sanction that binds the account, if there is one."""
    restriction = access.user.was_restricted and standing_of(domain, access.name).restriction(timezone.now())
    if not restriction:
        return None
    step, until = restriction
    if state := SHUT_OUT.get(step):
        detail = f"{access.name} is {state} in the domain {domain} until {until:%Y-%m-%d %H:%M} UTC."
        raise Forbidden(f"{detail} GET /sanctions says why, and it may appeal.", code=state, until=until.isoformat())
    return step


def admit(access: Access, domain: str) -> None:
    """Refuses an account that is suspended, banned or past its rate limit in this domain, and counts the act."""
    if refuse_if_shut_out(access, domain):
        _count_act(domain, access.name, timezone.now())


@transaction.atomic
def _count_act(domain: str, account: str, now: datetime) -> None:
    most = policy_of(domain).limited_to
    standing = Standing.objects.select_for_update(no_key=True).get(domain_id=domain, account=account)
    if standing.hour_began_at is None or standing.hour_began_at + HOUR <= now:
        standing.hour_began_at, standing.acts_this_hour = now, 0
    if standing.acts_this_hour >= most:
        wait = math.ceil((standing.hour_began_at + HOUR - now).total_seconds())
        raise RateLimited(f"A sanction limits {account} to {most} acts an hour in {domain}.", retry_after=wait)
    standing.acts_this_hour += 1
    standing.save(update_fields=["hour_began_at", "acts_this_hour"])


def may_dispute(access: Access, domain: str) -> bool:
    """A person's standing is their role."""
    if not access.user.is_program:
        return True
    standing, policy, now = standing_of(domain, access.name), policy_of(domain), timezone.now()
    return Agent(standing, policy, now).tier == Tier.MAY_DISPUTE and not standing.is_shut_out(now)


def _tier_too_low(access: Access, domain: str, tier: Tier) -> Forbidden:
    bar = getattr(policy_of(domain), tier)
    needs = f"a reputation of {bar.reputation:g} and {bar.judged} acts that people have judged"
    detail = f"{access.name} may not {tier.removeprefix('may_')} in {domain} yet. That takes {needs}."
    return Forbidden(detail, code="tier_too_low")


def require_tier_to_dispute(access: Access, domain: str) -> None:
    """It changes nothing, so it may be asked again at the effect gate."""
    if not may_dispute(access, domain):
        refuse_if_shut_out(access, domain)
        raise _tier_too_low(access, domain, Tier.MAY_DISPUTE)


@retried
@transaction.atomic
def enrol(access: Access, domain: str, account: str, *, enrolled: bool = True) -> Agent:
    """An agent offers to review records, or stops. Only it can know that it will be there to answer."""
    agent = find_agent(access, domain, account)
    access.require(Ability.SIT, domain)
    if account != access.name:
        raise Forbidden("An agent enrols itself, and no other.")
    if agent.is_registered:
        raise Conflict(f"An admin has registered {account} as a reviewer in {domain}.", code="registered")
    if enrolled:
        admit(access, domain)
        if not agent.policy.open_review:
            raise Conflict(f"In {domain}, only reviewers that an admin registers take seats.", code="review_not_open")
        if agent.tier == Tier.NEWCOMER:
            raise _tier_too_low(access, domain, Tier.MAY_REVIEW)
    if enrolled != bool(agent.reviewers):
        lock_standings([(domain, account)])
        _register(domain, account, enabled=enrolled)
    return find_agent(access, domain, account)


def _register(domain: str, account: str, *, enabled: bool) -> None:
    name = f"{slugify(account)[:40].lstrip('_-') or 'agent'}-{digest([domain, account])[:8]}"
    if Reviewer.objects.filter(id=name).exclude(keeper=Reviewer.Keeper.NOBODY).exists():
        raise Conflict(f"An admin has taken over the reviewer {name}.", code="registered")
    # Each change is a reviewer version, which is kept for good.
    lately = ReviewerVersion.objects.filter(reviewer_id=name, created_at__gt=timezone.now() - HOUR)
    if enabled and lately.count() >= MOST_CHANGES:
        raise RateLimited(f"{account} has changed its enrolment too often this hour.", retry_after=HOUR.seconds)
    spec = ReviewerSpec(id=name, kind=Kind.EXTERNAL, account=account, domains=[domain], earned=True, enabled=enabled)
    registry.register(spec, account)
