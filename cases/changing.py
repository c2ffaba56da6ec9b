"""New material arriving in a case that exists."""

from collections.abc import Sequence

from cases.domain_state import sound_alarms
from cases.evidence import attach, require_room
from cases.holds import covering
from cases.intake.storms import is_exempt
from cases.lifecycle import can_wait, proceed, raise_priority, revise
from cases.models import Case, Evidence
from cases.quarantine import hold, impose_on_case
from cases.rulings import rule_and_log
from cases.stewards import steward_of
from cases.visibility import View, lock_case, require_sender_or, view_of
from cases.vocabulary import ENDED, PARKED, Cause, Status, Wake
from cases.work import Work, writing
from policies.access import Access
from policies.records import changes_records
from policies.roles import Ability
from policies.ruling import Ruling
from policies.signal import EvidenceItem, require_within_size
from policies.terms import RULE_REJECTS
from policies.vocabulary import QuarantineScope, RuleAction
from reviewhub.core.errors import Conflict
from reviewhub.core.races import retried


def _comes_back(case: Case, added: Sequence[Evidence], *, revised: bool) -> bool:
    """Whether a parked case has what it waited for."""
    match case.wake_on:
        case Wake.INCIDENT:
            return is_exempt(case)
        case Wake.PRIMARY_SOURCE:
            return any(item.primary for item in added)
        case Wake.EVIDENCE:
            return bool(added)
        case Wake.CAPACITY | Wake.BACKLOG:
            return revised or not can_wait(case)
    return revised and case.wake_on != Wake.DATE


def absorb(
    work: Work,
    case: Case,
    ruling: Ruling,
    cause: Cause,
    actor: str,
    added: Sequence[Evidence],
    *,
    changed: bool = False,
) -> None:
    """New evidence, changed effects or stricter terms make a revision. Anything less leaves the case as it is."""
    before = case.terms
    terms = before.and_also(ruling.terms)
    if terms != before:
        case.terms = terms
    case.flagged |= ruling.flagged
    raise_priority(work, case, ruling.priority)
    is_news = bool(added) or changed or terms.risk > before.risk
    if revised := is_news or terms.asks_more_than(before):
        unreviewed = case.panel.get("settled") != case.revision  # A new gate does not skip the panel.
        revise(work, case, cause, actor, added, review=is_news or unreviewed)
    if case.status in PARKED:
        if _comes_back(case, added, revised=revised) or (changed and case.wake_on != Wake.INCIDENT):
            proceed(work, case)
    elif revised and case.status != Status.QUARANTINED:
        proceed(work, case)


def review_again(work: Work, case: Case, cause: Cause, actor: str, added: Sequence[Evidence] = ()) -> None:
    """A new revision under today's rules, which may also hold the case."""
    ruling = rule_and_log(work, case, actor)
    if ruling.verdict == "reject" or case.closed_at:
        # What people or a rule settled once, neither a rule nor the panel undoes alone.
        case.terms = case.terms.needing_a_person("REOPENED" if case.closed_at else RULE_REJECTS)
    absorb(work, case, ruling, cause, actor, added, changed=cause != Cause.EVIDENCE)
    heed_rules(work, case, ruling, added)


def heed_rules(work: Work, case: Case, ruling: Ruling, added: Sequence[Evidence]) -> None:
    """Hold the case and sound alarms, as new material and the ruling on it call for."""
    for quarantine in covering(work, case.domain_id, sources=[item.source for item in added]):
        hold(work, case, quarantine)
    for rule in ruling.matched:
        if rule.action == RuleAction.QUARANTINE and not case.quarantine_id:
            impose_on_case(work, case, QuarantineScope.CASE, f"Rule {rule.id} matched.", f"rule:{rule.id}")
    if added:
        sound_alarms(work, case.domain_id, ruling, case.label)


@retried
def add_evidence(access: Access, label: str, item: EvidenceItem) -> Case:
    require_within_size(item.model_dump(mode="json"), "An evidence item")
    with writing() as work:
        case = lock_case(work, access, label)
        require_sender_or(Ability.DECIDE, access, case)
        if view_of(access, case) == View.STATUS or (case.quarantine_id and case.closed_at):
            raise Conflict(f"{case.label} is quarantined.", code="quarantined")
        if case.status == Status.CANCELLED or (case.status not in ENDED and case.is_expired(work.now)):
            raise Conflict(f"{case.label} was cancelled or has expired. Send a new signal instead.", code="case_ended")
        if case.closed_at and not case.signal_id:
            raise Conflict(f"{case.label} is a notice that has been dealt with.", code="case_ended")
        if case.status == Status.RESOLVED and changes_records(case.effects):
            raise Conflict(f"{case.label} has ended. Dispute or resubmit its record instead.", code="case_ended")
        if case.erased_at:
            raise Conflict(f"The content of {case.label} was erased. Send a new signal instead.", code="erased")
        if steward := steward_of(work, case):
            steward.refuse_change()
        require_room(work, case, [item])
        _, added = attach(work, case, [item], access.name, revision=case.revision + 1)
        if added and case.status == Status.RESOLVED:
            _propose_reopening(work, case, access.name, added)
        elif added:
            review_again(work, case, Cause.EVIDENCE, access.name, added)
    return case


def _propose_reopening(work: Work, case: Case, actor: str, added: list[Evidence]) -> None:
    case.reopen_proposed_at = case.reopen_proposed_at or work.now
    work.record(case, "reopening.proposed", actor, added)
    rule = work.policy_today(case.domain_id).pack.reopen_on
    accepted = rule == "any_evidence" or (rule == "primary_evidence" and added[0].primary)
    held = covering(work, case.domain_id, sources=[added[0].source])
    if held:
        hold(work, case, held[0])
    elif accepted and not case.is_expired(work.now):
        review_again(work, case, Cause.REOPENED, "rule:reopen_on")
