"""A person decides a case, in one of seven ways."""

from typing import Any

from cases.deciding import Grounds, write_decision
from cases.lifecycle import park
from cases.locks import lock_subjects
from cases.models import Case, HumanDecision
from cases.people.acts import record_act, require_reason, require_undecided
from cases.people.request import DecisionRequest
from cases.people.verdicts import RECORDED, bar_to_answering, bar_to_approving, give_verdict
from cases.quarantine import impose_on_case
from cases.stewards import steward_of
from cases.visibility import lock_case
from cases.vocabulary import ACTIVE, VERDICTS, Choice, Decider, Outcome, Status, Wake
from cases.work import Work, writing
from policies.access import Access
from policies.roles import Ability
from policies.vocabulary import QuarantineScope, Risk
from reviewhub.core.digests import digest
from reviewhub.core.documents import by_value
from reviewhub.core.errors import Conflict, Invalid, Problem
from reviewhub.core.races import retried


@retried
def decide_case(access: Access, label: str, request: DecisionRequest, *, evidence_opened: bool | None = None) -> Case:
    with writing() as work:
        case = lock_case(work, access, label, Ability.DECIDE)
        refusal = apply_decision(work, case, access, request, evidence_opened=evidence_opened)
    if refusal:
        raise refusal
    return case


def _request_digest(access: Access, request: DecisionRequest) -> str:
    """A retry is the same person making the same decision on the same revision, however they word the reason."""
    what = request.model_dump(mode="json", exclude={"reason", "reason_code", "confirm_repeat"})
    return digest([access.name, by_value(what)])


def _is_retry(work: Work, case: Case, access: Access, request: DecisionRequest, request_digest: str) -> bool:
    """Only a decision that still stands: one that was overtaken did not win, and must not look as if it had."""
    if case.status in ACTIVE and case.revision == request.revision and not case.answers:
        return False
    acts = [act for act in work.of(case, HumanDecision) if act.revision == case.revision and act.request_digest]
    if request.decision not in VERDICTS:
        waits = case.status not in ACTIVE and not case.closed_at
        return waits and bool(acts) and acts[-1].request_digest == request_digest
    own = [act.request_digest for act in acts if act.person == access.name and act.choice in VERDICTS]
    if own[-1:] != [request_digest] or case.status in (Status.CANCELLED, Status.QUARANTINED):
        return False
    return not case.closed_at or access.name in case.decided_by.split(", ")


def require_revision(case: Case, seen: int) -> None:
    if seen != case.revision:
        detail = f"{case.label} has changed: you saw revision {seen}, and it is now at {case.revision}."
        raise Conflict(detail, code="stale_revision", revision=case.revision)


def apply_decision(work: Work, case: Case, access: Access, request: DecisionRequest, **columns: Any) -> Problem | None:
    """Raises a refusal that leaves no trace, and returns one whose policy decision must be kept."""
    choice, request_digest = request.decision, _request_digest(access, request)
    steward = steward_of(work, case)
    if _is_retry(work, case, access, request, request_digest) or (steward and steward.has_taken(access, request)):
        return None
    require_undecided(work, case)
    require_revision(case, request.revision)
    if choice in VERDICTS:
        if bar := (bar_to_answering if choice == Choice.REJECT else bar_to_approving)(access, case):
            raise bar
        answered = any(answer["name"] == access.name for answer in case.answers)
        if answered and (choice == Choice.APPROVE or (case.terms.human_panel and choice != Choice.EDIT)):
            raise Conflict("You have already answered. It now needs someone else.", code="already_answered")
    if choice != Choice.APPROVE or case.risk >= Risk.R3:
        require_reason(request.reason)
    if steward and steward.take_request(access, request):
        return None

    columns |= {"reason_code": request.reason_code, "request_digest": request_digest}
    if choice in VERDICTS:
        return give_verdict(work, case, access, request, **columns)
    if request.until and request.until <= work.now:
        raise Invalid("until: that time has passed.", field="until")
    chosen = request.model_dump(mode="json", include={"until", "wake_on", "scope"}, exclude_defaults=True)
    record_act(work, case, access, choice, request.reason, event=RECORDED, detail=chosen, **columns)
    # Once a person has taken a case up, it comes back to a person.
    case.terms = case.terms.needing_a_person("TAKEN_UP")
    if choice == Choice.QUARANTINE:
        impose_on_case(work, case, QuarantineScope(request.scope), request.reason, access.name)
    elif choice == Choice.LOCK:
        lock_subjects(work, case, request.reason, access.name)
    elif choice == Choice.REQUEST_EVIDENCE:
        park(case, Status.WAITING_EVIDENCE, Wake.EVIDENCE)
        case.outcome = case.decided_by = ""
    else:
        park(case, Status.DEFERRED, Wake(request.wake_on or ("date" if request.until else "evidence")), request.until)
        write_decision(work, case, Outcome.DEFERRED, Grounds(Decider.PEOPLE, access.name, request.reason, people=1))
    return None
