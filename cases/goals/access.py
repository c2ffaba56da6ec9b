"""Who sees a goal: whoever sees its case, and the agent that it is for."""

from dataclasses import replace

from django.db.models import Q, QuerySet

from cases.goals.models import Goal
from cases.goals.vocabulary import State
from cases.models import Case
from cases.visibility import View, readable, view_of
from cases.vocabulary import id_of
from cases.work import Work
from policies.access import Access
from policies.roles import Ability, Role
from reviewhub.core.errors import NotFound


def visible_goals(access: Access) -> QuerySet[Goal]:
    own = Q(case__submitter=access.user) & (access.within(Ability.SUBMIT) | access.within(Ability.WORK))
    offered = Q(agent=access.name) | Q(named_agent=access.name) | Q(named_agent="", state=State.QUEUED)
    free = Q(case__quarantine=None) & (own | (offered & access.within(Ability.WORK)))
    return Goal.objects.filter(readable(access, "case__") | free)


def view_of_goal(access: Access, case: Case, goal: Goal) -> View:
    view = view_of(access, case)
    is_offered = access.name in (goal.agent, goal.named_agent) or (goal.state == State.QUEUED and not goal.named_agent)
    if view == View.NONE and is_offered and access.can(Ability.WORK, case.domain_id):
        return View.STATUS if case.quarantine_id else View.SENDER
    return view


def find_goal(work: Work, access: Access, label: str, *, lock: bool = True) -> Case:
    number = id_of(label) or 0
    for case in work.lock([number]) if lock else work.all(Case, "id", number):
        if any(view_of_goal(access, case, goal) for goal in work.of(case, Goal)):
            return case
    raise NotFound(f"There is no goal {label[:40]} that you may see.")


def as_sender(access: Access, domain: str) -> Access:
    """An agent opens cases for the goal that it holds, and no others."""
    return replace(access, grants=access.grants | {(Role.SUBMITTER, domain)})
