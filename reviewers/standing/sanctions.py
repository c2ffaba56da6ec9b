"""Imposing and lifting sanctions. `cases.misconduct` checks the case that each rests on, and hears appeals."""

from datetime import datetime

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from policies.access import Access
from policies.roles import Ability
from reviewers.standing.models import Sanction, Standing
from reviewers.standing.reading import Agent, overseen
from reviewers.standing.rules.ladder import Misconduct, Step, next_step, term_of
from reviewers.standing.scoring import lock_standings
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict, Forbidden, NotFound
from reviewhub.core.models import User

SANCTIONS = (Ability.AUTHORISE, Ability.ADMINISTER)
BINDS = {Step.RATE_LIMIT: "limited_until", Step.SUSPENSION: "suspended_until", Step.BAN: "banned_until"}


def may_sanction(access: Access, domain: str, *, ban: bool = False) -> bool:
    able = access.can(Ability.ADMINISTER, domain) or (not ban and access.can(Ability.AUTHORISE, domain))
    return able and not access.user.is_program


def require_may_sanction(access: Access, domain: str, *, ban: bool) -> None:
    if not may_sanction(access, domain, ban=ban):
        who, what = ("an admin", "a ban") if ban else ("an authority or an admin", "a sanction")
        raise Forbidden(f"Only {who} of the domain {domain} imposes or lifts {what}.")


def visible_sanctions(access: Access) -> QuerySet[Sanction]:
    seen = overseen(access, "standing__domain_id") | Q(standing__account=access.name)
    return Sanction.objects.filter(seen).select_related("standing")


def find_sanction(access: Access, number: str) -> Sanction:
    wanted = int(number) if number.isdecimal() and len(number) < 10 else 0
    if found := visible_sanctions(access).filter(id=wanted).first():
        return found
    raise NotFound(f"There is no sanction {number[:40]} that you may see.")


def lock_sanction(access: Access, number: str) -> Sanction:
    """An agent's sanctions change only while its standing is locked."""
    standing = find_sanction(access, number).standing
    lock_standings([(standing.domain_id, standing.account)])
    return find_sanction(access, number)


def unfaded(standing: Standing, now: datetime) -> QuerySet[Sanction]:
    return Sanction.objects.filter(standing_id=standing.pk or 0, lifted_at=None, fades_at__gt=now)


def impose(actor: str, agent: Agent, misconduct: Misconduct, case_id: int, reason: str, *, ban: bool) -> Sanction:
    """The next step on the ladder, or a ban. Call it inside a transaction."""
    domain, account = key = agent.standing.domain_id, agent.standing.account
    standing, now = lock_standings([key])[key], timezone.now()
    # One case is one offence, so a request that is sent twice climbs one step. An admin may still make it a ban.
    earlier = standing.sanctions.filter(case_id=case_id, lifted_at=None)
    if (earlier.filter(step=Step.BAN) if ban else earlier).exists():
        raise Conflict(f"{account} has already been sanctioned for that case.", code="already_sanctioned", field="case")
    step = Step.BAN if ban else next_step(unfaded(standing, now).count())
    ends_at, fades_at = term_of(step, now, agent.policy)
    grounds = {"misconduct": misconduct, "case_id": case_id, "reason": reason, "imposed_by": actor}
    sanction = standing.sanctions.create(step=step, **grounds, imposed_at=now, ends_at=ends_at, fades_at=fades_at)
    _bind(standing)
    log_change(
        actor, "sanction.imposed", account, domain=domain, sanction=sanction.pk, step=step, misconduct=misconduct
    )
    return sanction


def lift(actor: str, sanction: Sanction, reason: str) -> None:
    standing = sanction.standing
    sanction.lifted_by, sanction.lifted_at = actor, timezone.now()
    sanction.save(update_fields=["lifted_by", "lifted_at"])
    _bind(standing)
    facts = {"sanction": sanction.pk, "step": sanction.step, "reason": reason}
    log_change(actor[:150], "sanction.lifted", standing.account, domain=standing.domain_id, **facts)


def _bind(standing: Standing) -> None:
    ends = dict(standing.sanctions.filter(lifted_at=None, step__in=BINDS).values_list("step").annotate(Max("ends_at")))
    Standing.objects.filter(pk=standing.pk).update(**{column: ends.get(step) for step, column in BINDS.items()})
    if ends:
        User.objects.filter(username=standing.account).update(was_restricted=True)
