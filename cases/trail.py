"""The hash chain over a case's events, under a key that the database does not hold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from cases.models import Case, Decision, Event, HumanDecision, Revision, Signal
from cases.vocabulary import ACTING, VERDICTS, Choice, Status
from reviewhub.core.documents import canonical
from reviewhub.core.keys import keyed
from reviewhub.core.seals import Sealed

ERASED = "review_case.erased"
# An event keeps only the start of its link, to show where a chain breaks. So a stored link cannot serve as the head of
# a trail whose tail was cut off.
LINK_LENGTH = 12


def link_of(before: str, case_id: int, number: int, kind: str, actor: str, at: datetime, data: dict[str, Any]) -> str:
    return keyed("trail", canonical([before, case_id, number, kind, actor, at.timestamp(), data]))


def heads_of(events: Iterable[Event]) -> Iterator[str]:
    """The chain's head after each of one case's events, worked out afresh."""
    head = ""
    for event in events:
        yield (head := link_of(head, event.case_id, event.number, event.kind, event.actor, event.at, event.data))


def faults_in(case: Case, events: Sequence[Event], sealed: Sequence[Sealed]) -> Iterator[str]:
    """What was altered, given the case's events in order and every row that they should vouch for."""
    head = ""
    for number, (event, head) in enumerate(zip(events, heads_of(events), strict=True), 1):
        if event.link != head[:LINK_LENGTH] or event.number != number:
            yield f"event {number} ({event.kind}) was altered, or one before it was removed"
            return
    if not events or (head, len(events)) != (case.trail_head, case.trail_length):
        yield "its trail does not end where the case says"

    vouched = Counter(seal for event in events for seal in event.data.get("seals", ()))
    was_erased = any(event.kind == ERASED for event in events)
    unknown = 0
    for row in sealed:
        name = row._meta.verbose_name
        if row.erased and (row.holds_content() or not was_erased):
            yield f"a {name} is marked as erased, but holds content or was never erased"
        if not vouched.pop(row.seal(), 0):
            unknown += 1
            yield f"a {name} was altered or added"
    if len(vouched) > unknown:
        yield f"{len(vouched) - unknown} of the rows that its trail covers are missing"
    yield from _faults_in_state(case, sealed)


def _faults_in_state(case: Case, sealed: Sequence[Sealed]) -> Iterator[str]:
    revision = max((row for row in sealed if isinstance(row, Revision)), key=lambda row: row.number, default=None)
    shown = canonical([case.revision, case.statement, case.effects])
    if revision is None or shown != canonical([revision.number, revision.statement, revision.effects]):
        yield "it does not show its latest revision"
    elif case.risk < revision.terms.get("risk", "") or case.terms.people < revision.terms.get("people", 0):
        yield "its gates are looser than its latest revision's"
    signals = [row for row in sealed if isinstance(row, Signal)]
    origins = {(row.domain_id, row.source, row.body.get("subject", "")) for row in signals}
    if signals and (case.domain_id, case.source, case.subject) not in origins:
        yield "none of its signals has its domain, source and subject"
    acts = [row for row in sealed if isinstance(row, HumanDecision) and row.revision == case.revision]
    said = {(act.person, act.choice != Choice.REJECT, act.as_authority) for act in acts if act.choice in VERDICTS}
    if any((answer["name"], answer["approves"], answer["authority"]) not in said for answer in case.answers):
        yield "it counts an answer that nobody gave"
    decisions = {row.version: row for row in sealed if isinstance(row, Decision)}
    latest = decisions.get(case.decision_version)
    if case.decision_version != max(decisions, default=0) or (
        case.outcome and (latest is None or (latest.outcome, latest.decided_by) != (case.outcome, case.decided_by))
    ):
        yield "it does not show its latest decision"
    elif case.status in ACTING | {Status.RESOLVED} and not case.outcome:
        yield "it has ended with no outcome"
