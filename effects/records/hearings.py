"""The case that hears a dispute: a new panel, larger than the first and without its members."""

from dataclasses import replace
from itertools import groupby

from cases.changing import review_again
from cases.contributions import note_contribution
from cases.evidence import attach, evidence_of
from cases.models import Case, Decision
from cases.vocabulary import Cause
from cases.work import Work
from effects.records.asking import KEEPER, ask_for, keeper, quoted
from effects.records.lifecycle import Change
from effects.records.models import Record
from effects.records.store import present_state, versions_of
from policies.records import Operation
from policies.signal import EvidenceItem
from policies.terms import Terms
from policies.vocabulary import VOTING_ROLES, CaseType

DISPUTED = "RECORD_DISPUTED"


def _larger(terms: Terms, first: Case, decision: Decision) -> Terms:
    votes = sum(role in VOTING_ROLES for role, _ in first.panel.get("seats", ()))
    people = decision.people + 1 if decision.people else 0
    needed = Terms(terms.risk, people=people, human_panel=people > 0, votes=votes + 1, reasons=(DISPUTED,))
    return terms.and_also(replace(needed, authority=first.terms.authority))


def open_hearing(work: Work, record: Record, *, for_a_person: bool = False) -> None:
    state, versions = present_state(work, record), versions_of(work, record)
    dispute, assertion = versions[-1], [version for version in versions if version.change == Change.ASSERTED][-1]
    first, raised = (Case.objects.get(id=version.case_id) for version in (assertion, dispute))
    case, _ = ask_for(
        work,
        keeper(),
        [record],
        Operation.RETRACT.action,
        {"version": record.version, "reason": dispute.reason or "Its reason was erased.", "dispute": raised.label},
        statement=f"This is false: {quoted(state.wording['statement'])}",
        source=dispute.asked_by,
        case_type=CaseType.EVIDENCE_CONTRADICTION.value,
        editable=False,
    )
    record.case_id = case.id
    # As senders, both sides may add evidence, and neither may sit or approve.
    case.senders = list(dict.fromkeys([*case.senders, dispute.asked_by, record.author]))
    note_contribution(work, case, dispute.asked_by, disputes=first)
    case.barred = sorted({*case.barred, dispute.asked_by, record.author})
    if case.closed_at:
        return
    decision = next(row for row in work.of(first, Decision) if row.version == assertion.decision_version)
    terms = _larger(case.terms, first, decision)
    case.terms = terms.needing_a_person("STALLED") if for_a_person else terms
    # Both sides' evidence, which together may be more than one signal carries.
    rows, added = [row for side in (raised, first) for row in evidence_of(work, side) if not row.erased], []
    for name, own in groupby(rows, key=lambda row: row.added_by):
        items = [EvidenceItem(**row.as_sent(), sensitivity=row.sensitivity) for row in own]
        added += attach(work, case, items, name, revision=case.revision + 1)[1]
    review_again(work, case, Cause.EVIDENCE, KEEPER, added)
