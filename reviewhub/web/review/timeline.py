"""A case's trail in plain words."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from cases.models import Event
from cases.panel.briefs import SCREENING
from cases.vocabulary import Disposition
from reviewhub.core.changes import SYSTEM
from reviewhub.web.words import words

# For each kind of event, the fact that says most about it and the table that puts that fact into words.
DETAILS = {
    "human_gate.requested": ("reason", "wait_reason"),
    "human_decision.recorded": ("choice", "act"),
    "incident.handled": ("choice", "act"),
    "review_case.revised": ("cause", "cause"),
    "review_case.reopened": ("cause", "cause"),
    "review_case.decided": ("outcome", "outcome"),
    "review_case.cancelled": ("why", ""),
    "review_case.escalated": ("step", "escalation"),
    "disposition.changed": ("disposition", "disposition"),
    "label.added": ("truth", "truth"),
}


@dataclass(frozen=True)
class Moment:
    event: Event
    times: int = 1

    @property
    def actor(self) -> str:
        return "" if self.event.actor in (SYSTEM, "panel") else self.event.actor

    @property
    def detail(self) -> str:
        kind, data = self.event.kind, self.event.data
        if data.get("disposition") == Disposition.NEUTRAL and data.get("cause"):
            return str(data["cause"])
        if kind in DETAILS and (code := data.get(DETAILS[kind][0])):
            text = words(code, DETAILS[kind][1])
            return text[:1].lower() + text[1:]
        if kind == "review_case.assigned":
            return f"to {data['to'] or 'nobody'}"
        if data.get("rules"):
            return f"rule {', '.join(data['rules'])}"
        if data.get("round") == SCREENING:
            return "" if kind.startswith("goal.") else "the cheap call"
        return f"round {data['round']}" if "round" in data else ""


def moments_of(events: Iterable[Event]) -> list[Moment]:
    """A run of like events, such as a thousand merged signals, is one line."""
    runs = groupby(map(Moment, events), key=lambda moment: (moment.event.kind, moment.actor, moment.detail))
    return [Moment(first.event, 1 + len(rest)) for _, (first, *rest) in runs]
