"""Handing goals to agents: atomically, under a lease, in turn, and within the domain's caps."""

from datetime import timedelta

from django.db.models import Q

from cases.goals.creating import lock_caps
from cases.goals.loop import Loop
from cases.goals.models import Goal, ToolGrant, Turn
from cases.goals.vocabulary import IN_FLIGHT, State
from cases.holds import covering
from cases.models import Case
from cases.work import Work, writing
from policies.access import Access
from policies.roles import Ability
from reviewers.standing.admitting import admit
from reviewhub.core.errors import Conflict, Forbidden, Overloaded, Problem
from reviewhub.core.models import User
from reviewhub.core.races import retried

TURN_KEPT = timedelta(seconds=10)
LOOKED_AT = 50


def _require_room(loop: Loop) -> None:
    domain, policy, now = loop.case.domain_id, loop.policy, loop.work.now.timestamp()
    dispatches = lock_caps(loop.work, domain)
    if loop.work.domain(domain).stop_reason:
        raise Overloaded(f"An emergency stop holds the goals of the domain {domain}.", code="emergency_stop")
    recent = [moment for moment in dispatches.times if moment > now - 60]
    if len(recent) >= policy.dispatches_per_minute:
        detail = f"The domain {domain} hands out at most {policy.dispatches_per_minute:,} goals a minute."
        raise Overloaded(detail, code="dispatch_rate")
    flying = Goal.objects.filter(domain_id=domain, state__in=IN_FLIGHT, case__quarantine=None)
    if loop.goal.state not in IN_FLIGHT and flying.count() >= policy.max_in_flight:
        raise Overloaded(f"At most {policy.max_in_flight:,} goals may be in flight in {domain}.", code="in_flight_cap")
    dispatches.times = [*recent, now]


def admit_agent(work: Work, access: Access, domain: str) -> None:
    access.require(Ability.WORK, domain)
    if covering(work, domain, sources=[access.name]):
        raise Conflict(f"{access.name} or its domain is quarantined.", code="quarantined")
    admit(access, domain)


def take(loop: Loop, access: Access) -> bool:
    """False if this agent needs a person to approve the start first."""
    goal, now = loop.goal, loop.work.now
    if loop.policy.autonomy_of(access.name, goal.autonomy).needs_start and not goal.may_start:
        goal.agent = goal.named_agent = access.name
        loop.ask_person(State.AWAITING_START)
        return False
    _require_room(loop)
    if goal.started_at is None:
        goal.started_at = now
        loop.restart_clock()
        for grant in loop.work.of(loop.case, ToolGrant):
            grant.began_at, grant.ends_at = now, now + timedelta(seconds=loop.policy.grant_lasts)
    if goal.state == State.QUEUED and (goal.agent != access.name or goal.round_began_at is None):
        goal.round_began_at = now
    goal.state, goal.agent = State.WORKING, access.name
    loop.renew_lease()
    loop.record("claimed", access.name)
    loop.wait_for_agent()
    return True


def _ahead_of(access: Access, work: Work) -> list[Access]:
    """Agents that are asking for work too, and have gone without for longer."""
    served = Turn.objects.filter(id=access.name).values_list("served_at", flat=True).first()
    if served is None:
        return []
    turns = Turn.objects.filter(Q(served_at=None) | Q(served_at__lt=served), waiting_at__gt=work.now - TURN_KEPT)
    return [Access.of(user) for user in User.objects.filter(username__in=turns.values("id"))[:LOOKED_AT]]


def _next_for(work: Work, access: Access, domain: str | None) -> Case | None:
    mine = Q(state=State.SENT_BACK, agent=access.name) | Q(state=State.QUEUED, named_agent__in=("", access.name))
    ready = Goal.objects.filter(mine, access.within(Ability.WORK), case__quarantine=None, deadline__gt=work.now)
    ready = ready.filter(domain_id=domain) if domain else ready
    ahead = _ahead_of(access, work)
    passed: list[int] = []
    closed: list[str] = []
    refusal: Problem | None = None
    for _ in range(LOOKED_AT):
        # A goal's row changes only under its case's lock, so it is the case that is taken.
        left = ready.exclude(pk__in=passed).exclude(domain_id__in=closed).values("pk")
        cases = Case.objects.filter(id__in=left).select_for_update(skip_locked=True, no_key=True)
        if (case_id := cases.order_by("rank", "id").values_list("id", flat=True).first()) is None:
            break
        passed.append(case_id)
        if not ready.filter(pk=case_id).exists():  # Another claim ended between that query's snapshot and its lock.
            continue
        loop = Loop(work, *work.lock([case_id]))
        goal = loop.goal
        is_fresh = (
            goal.state == State.QUEUED and not goal.named_agent and work.now - (goal.queued_at or work.now) < TURN_KEPT
        )
        if rival := next((other for other in ahead if is_fresh and other.can(Ability.WORK, goal.domain_id)), None):
            ahead.remove(rival)
            continue
        try:
            admit_agent(work, access, goal.domain_id)
            if take(loop, access):
                return loop.case
        except Problem as problem:
            refusal = problem
            closed.append(goal.domain_id)
    if refusal:
        raise refusal
    return None


@retried
def claim_goal(access: Access, domain: str | None = None) -> Case | None:
    if not access.can_anywhere(Ability.WORK):
        raise Forbidden(f"{access.name} may not {Ability.WORK.wording}.")
    with writing() as work:
        case = _next_for(work, access, domain)
        turn = {"served_at": work.now, "waiting_at": None} if case else {"waiting_at": work.now}
        Turn.objects.update_or_create(id=access.name, defaults=turn)
    return case
