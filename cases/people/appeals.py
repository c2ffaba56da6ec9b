"""Bringing an ended case back: by appeal, or by accepting a proposal that new evidence made."""

from cases.changing import review_again
from cases.holds import quarantine_over
from cases.lifecycle import proceed, revise
from cases.models import Case, HumanDecision
from cases.people.acts import record_act, require_reason
from cases.rulings import rule_and_log
from cases.visibility import lock_case, require_sender_or
from cases.vocabulary import Cause, Status, WaitReason
from cases.work import Work, writing
from policies.access import Access
from policies.records import changes_records
from policies.roles import Ability
from policies.vocabulary import CaseType
from reviewhub.core.errors import Conflict
from reviewhub.core.races import retried

APPEAL = "APPEAL"


def require_resolved(work: Work, case: Case) -> None:
    if case.quarantine_id or quarantine_over(work, case):
        raise Conflict(f"{case.label}, its subject or its source is quarantined.", code="quarantined")
    if case.status != Status.RESOLVED or not case.signal_id:
        raise Conflict("Only a case that a signal opened and a decision ended can come back.", code="not_resolved")
    if case.erased_at:
        raise Conflict(f"The content of {case.label} was erased.", code="erased")


def _require_unexpired(work: Work, case: Case) -> None:
    if case.is_expired(work.now):
        raise Conflict(f"{case.label} has expired. Send a new signal instead.", code="expired")


@retried
def appeal_case(access: Access, label: str, reason: str) -> Case:
    with writing() as work:
        case = lock_case(work, access, label)
        require_sender_or(Ability.DECIDE, access, case)
        require_resolved(work, case)
        _require_unexpired(work, case)
        if changes_records(case.effects):  # An appeal would be a way round the limits on both.
            raise Conflict(f"{case.label} is about a record. Dispute or resubmit that instead.", code="record_case")
        require_reason(reason)
        acts = work.of(case, HumanDecision)
        if any(act.choice == APPEAL and act.person == access.name for act in acts):
            raise Conflict("You have already appealed this case once.", code="already_appealed")
        record_act(work, case, access, APPEAL, reason, event="appeal.made")
        barred = [answer["name"] for answer in case.answers]
        ruling = rule_and_log(work, case, access.name)
        case.terms = case.terms.and_also(ruling.terms).needing_a_person(CaseType.HUMAN_APPEAL.value)
        revise(work, case, Cause.APPEAL, access.name, review=False)
        case.barred, case.wait_reason = barred, WaitReason.HARD_GATE
        proceed(work, case)
    return case


@retried
def answer_reopening(access: Access, label: str, reason: str, *, accept: bool) -> Case:
    with writing() as work:
        case = lock_case(work, access, label, Ability.DECIDE)
        require_resolved(work, case)
        require_reason(reason)
        if not case.reopen_proposed_at:
            raise Conflict(f"No new evidence proposes reopening {case.label}. Appeal it instead.", code="no_proposal")
        if accept:
            _require_unexpired(work, case)
        kind = "reopening.accepted" if accept else "reopening.declined"
        record_act(work, case, access, "REOPEN" if accept else "KEEP_CLOSED", reason, event=kind)
        case.reopen_proposed_at = None
        if accept:
            review_again(work, case, Cause.REOPENED, access.name)
    return case
