"""Notices in words: one by itself, or several as a digest."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.urls import reverse

from reviewhub.outreach.notifications.notices import Notice
from reviewhub.outreach.shapes import Topic

MOST_KEPT = 200
MOST_LISTED = 10  # So that a digest usually fits in the 2,000 characters of one Discord message.
USUAL_ADDRESS = "http://127.0.0.1:8000"
COUNTED = {
    Topic.INCIDENT: ("incident", "incidents"),
    Topic.BREAKER: ("breaker opened", "breakers opened"),
    Topic.SLA: ("SLA missed", "SLAs missed"),
    Topic.NEEDS_YOU: ("case needs a decision", "cases need a decision"),
    Topic.GOAL: ("goal has news", "goals have news"),
}


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    urgent: bool = False

    @property
    def markdown(self) -> str:
        """Its words are ReviewHub's own, so nothing needs escaping."""
        return re.sub(r"https?://\S+", r"[Open](\g<0>)", self.body).replace("\n", "\n\n")


def link_to(page: str, *parts: str) -> str:
    return (settings.BASE_URL or USUAL_ADDRESS) + reverse(page, args=parts)


def in_order(notices: Sequence[Notice]) -> list[Notice]:
    """The gravest first, and of a case only the latest of its gravest news."""
    rank = {topic.value: number for number, topic in enumerate(Topic)}
    kept: dict[object, Notice] = {}
    for notice in notices:
        about = notice.case_id or notice.key
        if about not in kept or rank[notice.topic] <= rank[kept[about].topic]:
            kept[about] = notice
    return sorted(kept.values(), key=lambda notice: (not notice.urgent, rank[notice.topic]))


def compose(notices: Sequence[Notice], *, overflowed: bool = False) -> Message:
    """`overflowed` says that more came than were kept."""
    notices, urgent = in_order(notices), any(notice.urgent for notice in notices)
    if len(notices) == 1 and not overflowed:
        return Message(f"ReviewHub: {notices[0].text}", f"{notices[0].text}.\n{link_to(*notices[0].page)}", urgent)
    counts = Counter(notice.topic for notice in notices)
    summary = ", ".join(f"{counts[topic]} {COUNTED[topic][counts[topic] > 1]}" for topic in Topic if counts[topic])
    lines = [f"{notice.text}: {link_to(*notice.page)}" for notice in notices[:MOST_LISTED]]
    if overflowed or len(notices) > MOST_LISTED:
        lines.append(f"See the rest: {link_to('home')}")
    return Message(f"ReviewHub: {'at least ' * overflowed}{summary}", "\n".join(lines), urgent)
