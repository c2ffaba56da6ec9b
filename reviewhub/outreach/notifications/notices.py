"""What is worth telling, as found in the cases' events and in the change log."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

from cases.incidents import is_storm
from cases.models import Case, Event
from cases.vocabulary import Status
from policies.vocabulary import Priority
from reviewers.breaker import Health
from reviewers.models import Reviewer
from reviewers.registry import spec_at
from reviewhub.core.models import Change
from reviewhub.outreach.shapes import Channel, Topic

ESCALATED = "review_case.escalated"
# After any of these, a case may wait for someone who has not been told.
CALLS_FOR_PEOPLE = ("human_gate.requested", "human_decision.recorded", "review_case.assigned", ESCALATED)
DOMAIN_NEWS = {"incident.declared": "An incident began in {}", "domain.stopped": "An emergency stop began in {}"}
# A stuck goal is always news, and any other event of a goal if it names accounts to `tell`.
GOAL_NEWS = {"goal.stuck": "is stuck", "goal.unaccepted": "ended unaccepted", "goal.accepted": "was accepted"}
BREAKER_CHANGED = "breaker.changed"


@dataclass(frozen=True)
class Notice:
    """Its text is made of ids and fixed words alone, so nothing that a sender or a reviewer wrote can be in it."""

    topic: str
    text: str
    key: str  # The same for notices that would tell a person nothing new.
    domains: list[str] | None
    page: list[str]  # The name of a URL, and its parts.
    case_id: int = 0
    urgent: bool = False
    named: list[str] | None = None  # The accounts that a goal's event is for.

    @classmethod
    def load(cls, document: dict[str, Any]) -> Self:
        return cls(**document)

    def suits(self, channel: Channel, case: Case | None) -> bool:
        if self.topic not in channel.about or not (self.domains is None or any(map(channel.covers, self.domains))):
            return False
        if case is None:
            return True
        if case.quarantine_id or case.replica_of_id:
            return False
        if self.topic == Topic.NEEDS_YOU and case.status != Status.WAITING_HUMAN:
            return False
        return self.topic == Topic.INCIDENT or case.priority <= channel.priority


def may_be_news(kind: str) -> bool:
    return kind in CALLS_FOR_PEOPLE or kind.startswith("goal.") or kind in DOMAIN_NEWS or kind == BREAKER_CHANGED


def notices_of_event(event: Event, case: Case) -> Iterator[Notice]:
    def notice(topic: Topic, news: str, *state: object) -> Notice:
        text = f"{case.label} ({case.priority}, {case.domain_id}) {news}"
        key = "/".join(map(str, (topic, case.id, *state)))
        urgent = topic == Topic.INCIDENT or case.priority == Priority.P0
        return Notice(topic, text, key, [case.domain_id], ["case", case.label], case.id, urgent)

    if event.kind.startswith("goal."):
        if event.kind == "goal.stuck" or event.data.get("tell"):
            goal, news = event.data["goal"], GOAL_NEWS.get(event.kind, "has news")
            text, named = f"The goal {goal} ({case.domain_id}) {news}", event.data.get("tell") or case.senders
            yield replace(notice(Topic.GOAL, news, event.number), text=text, page=["goal", goal], named=named)
        return
    if event.kind == "human_gate.requested" and is_storm(case):
        yield notice(Topic.INCIDENT, "is an incident: one source is opening a storm of cases")
    if event.kind == ESCALATED and (event.data.get("missed_sla") or event.data.get("owner")):
        yield notice(Topic.SLA, "missed its SLA", event.number)
    owner, turn = case.decision_owner, (case.decision_version, len(case.answers))
    news = "needs an authority's decision" if owner == "authority" else "needs a decision"
    yield notice(Topic.NEEDS_YOU, news, owner, *turn, case.assignee_id, case.assigned_group_id, case.escalations >= 2)


def notices_of_change(change: Change) -> Iterator[Notice]:
    if change.kind in DOMAIN_NEWS:
        text = DOMAIN_NEWS[change.kind].format(change.domain)
        yield Notice(Topic.INCIDENT, text, f"change/{change.id}", [change.domain], ["incidents"], urgent=True)
    elif Health(change.detail["after"]).cut_off and not Health(change.detail["before"]).cut_off:
        domains = spec_at(Reviewer.objects.get(id=change.subject).version_id).domains
        text = f"The breaker of the reviewer {change.subject} opened"
        yield Notice(
            Topic.BREAKER, text, f"breaker/{change.subject}", domains, ["reviewer", change.subject], urgent=True
        )
