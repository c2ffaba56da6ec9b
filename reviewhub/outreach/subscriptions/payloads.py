"""An event as a subscriber gets it, and when it may."""

from datetime import datetime
from typing import Any

import orjson

from cases.goals.access import view_of_goal
from cases.goals.models import Goal
from cases.models import Case, Event
from cases.visibility import View, answers_are_hidden, view_of
from cases.vocabulary import VERDICTS
from policies.access import Access
from policies.roles import Ability
from reviewhub.casefile import PANEL_EVENTS
from reviewhub.core.digests import digest

TELLS_OF_THE_PANEL = (*PANEL_EVENTS, "certificate.applied")
FOR_AGENTS = ("goal.queued", "goal.sent_back")


def may_concern(access: Access, domain: str, kind: str) -> bool:
    return access.can(Ability.READ, domain) or (kind in FOR_AGENTS and access.can(Ability.WORK, domain))


def _is_a_call_to_work(access: Access, case: Case, event: Event) -> bool:
    return event.kind in FOR_AGENTS and not access.can(Ability.READ, case.domain_id)


def is_anothers(access: Access, case: Case, event: Event) -> bool:
    """An agent hears only of the goals that it has or may claim."""
    return _is_a_call_to_work(access, case, event) and not view_of_goal(access, case, Goal.objects.get(case=case))


def must_wait(access: Access, case: Case, event: Event) -> bool:
    """Whoever reads what a subscriber gets may yet answer the case, so what is blind waits whatever the account."""
    if _is_a_call_to_work(access, case, event):
        return case.quarantine_id is not None
    if view_of(access, case) != View.FULL:
        return True
    if event.kind in TELLS_OF_THE_PANEL:
        return case.drawn and not case.closed_at
    return event.data.get("choice") in VERDICTS and answers_are_hidden(access, case)


def key_of(event: Event) -> str:
    # With the time, as a restored installation gives its next events numbers that it has used before.
    return "evt_" + digest([event.case_id, event.number, event.at.timestamp()])


def envelope(kind: str, at: datetime, data: dict[str, Any]) -> bytes:
    return orjson.dumps({"type": kind, "timestamp": at, "data": data}, option=orjson.OPT_UTC_Z)


def payload_of(case: Case, event: Event) -> bytes:
    """The same bytes on every attempt."""
    about = {"key": key_of(event), "case_id": case.label, "domain": case.domain_id, "number": event.number}
    return envelope(event.kind, event.at, about | {"actor": event.actor, "facts": event.data})
