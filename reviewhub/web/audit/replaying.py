"""A case at a chosen moment, beside a recompute, and whether its trail verifies."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone

from cases import recompute
from cases.models import Case, Event
from effects import history
from policies.roles import Ability
from reviewhub.casefile import CaseFile
from reviewhub.configuration.drafting import text_of
from reviewhub.replay import replay
from reviewhub.web.operate.forms import cleaned
from reviewhub.web.pages import POST, PageRequest, page
from reviewhub.web.words import words

CHECKED_UNASKED = 1000  # Events. A longer trail is verified on request, as that reads every row.
EVENTS_EACH_SIDE = 100
SHOWN_RECOMPUTES = 3


@dataclass(frozen=True)
class Verification:
    faults: list[str]


def verification_of(request: PageRequest, case: Case) -> Verification | None:
    if case.trail_length > CHECKED_UNASKED and "verify" not in request.GET:
        return None
    return Verification([fault for _, fault in history.verify([case.id])])


class Moment(forms.Form):
    at = forms.DateTimeField(required=False)


@dataclass(frozen=True)
class Step:
    """The events of one transaction share their time, so a replay can show only all of them or none."""

    at: datetime
    events: list[Event]

    @property
    def happenings(self) -> list[str]:
        return list(dict.fromkeys(words(event.kind, "event") for event in self.events))

    @property
    def actors(self) -> list[str]:
        return list(dict.fromkeys(event.actor for event in self.events if not event.actor.startswith("system:")))


def _steps_around(file: CaseFile, number: int) -> list[Step]:
    events = file.events(2 * EVENTS_EACH_SIDE, number + EVENTS_EACH_SIDE)[::-1]
    return [Step(at, list(together)) for at, together in groupby(events, lambda event: event.at)]


def _compared(comparison: recompute.Comparison) -> list[tuple[str, Any, Any, bool]]:
    then, now, changes = comparison.then, comparison.now, comparison.changes
    names = ("policy_revision", "risk", "people", "leaning", "agreement", "votes", "result")
    return [(name, then[name], now[name], name in changes) for name in names]


@page(who=(Ability.READ,))
def replay_case(request: PageRequest, label: str) -> HttpResponse:
    file = CaseFile.open(request.access, label)
    case, asked = file.in_full_or_refuse(), cleaned(Moment(request.GET))["at"]
    if asked and "." not in request.GET["at"]:  # A time typed to the second means all of that second.
        asked = asked.replace(microsecond=999_999)
    at = min(max(asked or case.updated_at, case.opened_at), max(timezone.now(), case.updated_at))
    then = replay(file, at)
    steps = _steps_around(file, then.events[-1].number if then.events else 0)
    past = [step for step in steps if step.at <= at]
    may_recompute = request.access.can(Ability.MONITOR, case.domain_id)
    recomputes = recompute.comparisons(request.access, replica_of=case) if may_recompute else []
    context = {
        "case": case,
        "then": then,
        "is_early": asked and asked < case.opened_at,
        "panel_hidden": file.panel_hidden,
        "policy": text_of(then.policy),
        "steps": steps,
        "current": past[-1] if past else None,
        "previous": past[-2] if len(past) > 1 else None,
        "next": next((step for step in steps if step.at > at), None),
        "verification": verification_of(request, case),
        "may_recompute": may_recompute,
        "recomputes": [] if file.panel_hidden else [(one, _compared(one)) for one in recomputes[:SHOWN_RECOMPUTES]],
        "is_recomputing": any(not one.finished for one in recomputes[:SHOWN_RECOMPUTES]),
        "is_audited": request.access.can(Ability.AUDIT, case.domain_id),
    }
    return render(request, "audit/replay.html", context)


@page(who=(Ability.MONITOR,), methods=POST)
def recompute_case(request: PageRequest, label: str) -> HttpResponse:
    case = CaseFile.open(request.access, label).in_full_or_refuse()
    recompute.recompute(request.access, [case.id])
    messages.success(request, "The recompute has started. It can have no effect.")
    return redirect(f"{reverse('replay', args=[case.label])}#recompute")
