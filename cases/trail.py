"""The hash chain over a case's events, under a key that the database does not hold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from cases.models import Case, Decision, HumanDecision, Revision, Signal, TrailStep
from cases.vocabulary import ACTING, VERDICTS, Choice, Status
from reviewhub.core.documents import canonical
from reviewhub.core.keys import keyed
from reviewhub.core.seals import SEAL_LENGTH, Sealed

ERASED = "review_case.erased"
# A step keeps only the start of its link, to show where a chain breaks. So a stored link cannot serve as the head of
# a trail whose tail was cut off.
LINK_LENGTH = 12


def link_of(before: str, step: TrailStep) -> str:
    chained = [step.case_id, step.number, step.actor, step.at.timestamp(), step.kinds, step.data, step.seals]
    return keyed("trail", canonical([before, *chained]))


def heads_of(steps: Iterable[TrailStep]) -> Iterator[str]:
    """The chain's head after each of one case's steps, worked out afresh."""
    head = ""
    for step in steps:
        yield (head := link_of(head, step))


def seals_in(step: TrailStep) -> list[str]:
    return [step.seals[start : start + SEAL_LENGTH] for start in range(0, len(step.seals), SEAL_LENGTH)]


def faults_in(case: Case, steps: Sequence[TrailStep], sealed: Sequence[Sealed]) -> Iterator[str]:
    """What was altered, given the case's steps in order and every row that they should vouch for."""
    head, length = "", 0
    for step, head in zip(steps, heads_of(steps), strict=True):
        if step.link != head[:LINK_LENGTH] or step.number != length + 1:
            yield f"its trail was altered from event {length + 1} on, or events were removed there"
            return
        length += len(step.kinds)
    if not steps or (head, length) != (case.trail_head, case.trail_length):
        yield "its trail does not end where the case says"

    vouched = Counter(seal for step in steps for seal in seals_in(step))
    was_erased = any(ERASED in step.kinds for step in steps)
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
