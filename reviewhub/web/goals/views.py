"""The list of goals, and one goal with what a person can do about it."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from cases.goals.access import visible_goals
from cases.goals.people import act_on_goal, acts_open
from cases.goals.reading import GoalFile, status_of
from cases.goals.requests import ActRequest
from cases.goals.vocabulary import BEFORE_WORK, IN_FLIGHT, OVER, UNCLAIMED, WITH_PERSON, Act, State
from cases.people.verdicts import bar_to_approving
from cases.vocabulary import Status
from effects.tools import standing_of
from policies.roles import Ability
from reviewhub.casefile import CaseFile
from reviewhub.core.shapes import read_shape
from reviewhub.web.pages import GET_OR_POST, PageRequest, errors_into, page
from reviewhub.web.paging import page_of
from reviewhub.web.review.filters import domains_for
from reviewhub.web.review.why import reasons_for_a_person
from reviewhub.web.words import words

SEES = (Ability.READ, Ability.SUBMIT)
TABS = {
    "": ("All", None),
    "people": ("Need a person", WITH_PERSON),
    "working": ("Under way", IN_FLIGHT),
    "queued": ("Queued", UNCLAIMED),
    "ended": ("Ended", OVER),
}
BUTTONS = {
    Act.APPROVE: ("Approve", "The agent may go ahead."),
    Act.RETRY: ("Retry with this note", "The agent gets your note and a fresh set of rounds."),
    Act.DONE: ("Mark done", "Accepts the goal as it stands."),
    Act.TAKE_OVER: ("Take over", "The agent stops, and the goal is yours to finish."),
    Act.ABANDON: ("Abandon", "Ends it unaccepted. Say why in the note."),
}
PRIMARY = dict.fromkeys(BEFORE_WORK, Act.APPROVE) | dict.fromkeys((State.STUCK, State.AWAITING_STEP), Act.RETRY)
RELATED_SHOWN = 50


@page(who=SEES)
def goal_list(request: PageRequest) -> HttpResponse:
    access, domain = request.access, request.GET.get("domain", "")
    tab = request.GET.get("show", "") if request.GET.get("show") in TABS else ""
    goals = visible_goals(access).select_related("case")
    goals = goals.filter(domain_id=domain) if domain else goals
    states = TABS[tab][1]
    found = page_of(request, goals.filter(state__in=sorted(states)) if states else goals)
    context = {
        "page": found,
        "rows": [(goal, status_of(goal.case, goal)) for goal in found.rows],
        "tabs": [(name, label) for name, (label, _) in TABS.items()],
        "tab": tab,
        "domain": domain,
        "domains": domains_for(access, *SEES),
        "may_submit": access.can_anywhere(Ability.SUBMIT),
    }
    return render(request, "goals/list.html", context)


class ActForm(forms.Form):
    act = forms.ChoiceField(choices=[(act.value, act.value) for act in Act])
    revision = forms.IntegerField(min_value=1)
    note = forms.CharField(required=False, max_length=10_000, widget=forms.Textarea({"rows": 3}))


def buttons_for(file: GoalFile) -> list[tuple[Act, str, str]]:
    if not (file.in_full and file.access.can(Ability.DECIDE, file.case.domain_id)) or file.case.quarantine_id:
        return []
    answered = any(answer["name"] == file.access.name for answer in file.case.answers)
    closed = {Act.APPROVE, Act.DONE} if answered or bar_to_approving(file.access, file.case) else set()
    closed |= {Act.RETRY} if file.plan_was_handed_back else set()
    buttons = dict(BUTTONS)
    if file.goal.state == State.AWAITING_PLAN:
        buttons[Act.RETRY] = ("Hand the plan back", "The agent gets your note and plans again, once.")
    return [(act, *buttons[act]) for act in acts_open(file.goal.state, file.goal.round) if act not in closed]


def _context(file: GoalFile) -> dict[str, Any]:
    goal, case, others = file.goal, file.case, visible_goals(file.access).select_related("case")
    needed = list(others.filter(pk__in=file.depends_on).order_by("pk")) if file.depends_on else []
    parts = [one for one in others.filter(parent=goal).order_by("pk")[:RELATED_SHOWN] if one not in needed]
    related = [("Depends on", one) for one in needed] + [("Delegated", one) for one in parts]
    with_people = case.status == Status.WAITING_HUMAN
    headline = words(goal.stop if file.status == State.STUCK else file.status, "goal_reason")
    why = reasons_for_a_person(CaseFile(file.access, case)) if with_people else []
    return {
        "file": file,
        "goal": goal,
        "case": case,
        "headline": headline,
        "why": [reason for reason in why if reason != headline],
        "buttons": buttons_for(file),
        "primary": PRIMARY.get(file.status, Act.DONE),
        "shown_round": file.best_round if file.status == State.STUCK else goal.round,
        "is_moving": goal.state not in OVER,
        "related": [(relation, one, status_of(one.case, one)) for relation, one in related],
        "other_cases": sorted(set(file.depends_on) - {one.pk for one in needed}),
        "grants": [standing_of(file, grant) for grant in file.grants],
    }


@page(who=SEES, methods=GET_OR_POST)
def goal_page(request: PageRequest, label: str) -> HttpResponse:
    file, is_sent = GoalFile(request.access, label), request.method == "POST"
    if request.htmx and request.GET.get("seen") == f"{file.case.trail_length}.{len(file.hints)}":
        return HttpResponse(status=204)
    form = ActForm(request.POST if is_sent else None)
    if is_sent:
        request.access.require(Ability.DECIDE, file.case.domain_id)
    if form.is_valid():
        act = Act(form.cleaned_data.pop("act"))
        with errors_into(form):
            case = act_on_goal(request.access, label, act, read_shape(ActRequest, form.cleaned_data))
            rest = " It still needs someone else's answer." if case.answers and not case.closed_at else ""
            messages.success(request, f"{file.goal.label}: you {words(act, 'goal_act')}.{rest}")
            return redirect("goal", file.goal.label)
    return render(request, "goals/goal.html", _context(file) | {"form": form}, status=400 if is_sent else 200)
