"""The end of a review: the panel decides where policy lets it, and otherwise a person gets the case and the reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cases.autonomy.applying import Step, bar_to_unanimity
from cases.deciding import Grounds, bar_to_automation, decide, write_decision
from cases.lifecycle import adjourn, assign_by_name, next_day, park, raise_priority, revise, send_to_person
from cases.models import Call, Case, Decision
from cases.models.case import votes_of
from cases.panel.agreement import Tally
from cases.panel.calling import UNAVAILABLE
from cases.panel.disagreement import disagreement_in
from cases.panel.ledger import build_ledger
from cases.panel.opinions import Opinion
from cases.panel.retries import is_given_up, unanswered
from cases.panel.seats import plan_of
from cases.panel.sitting import Sitting
from cases.quarantine import impose_on_case
from cases.rulings import stricter_today
from cases.vocabulary import Agreement, Cause, Decider, Outcome, Status, StopReason, WaitReason, Wake
from cases.work import Work
from policies.vocabulary import Mode, QuarantineScope, Risk
from reviewers.exchange import Failure, Verdict
from reviewers.standing.rules.weighing import Weighed
from reviewhub.core.changes import SYSTEM

PANEL = "panel"
CRITICAL, DEBATED = "critical", "debated"
OUTAGES = {UNAVAILABLE, Failure.TIMEOUT, Failure.RATE_LIMITED, Failure.UNREACHABLE, Failure.SERVER_ERROR}
OUTAGES |= {Failure.REJECTED, Failure.NOT_READY, Failure.INVALID}


@dataclass(frozen=True)
class Ending:
    stop: StopReason
    round: int  # The last one that was held, or 0.
    limit: str | None = None
    conservative_action: str | None = None
    has_quorum: bool = True
    step: Step | None = None  # The last of a certified rule, if one ran the review.


def conclude(sitting: Sitting, ending: Ending) -> None:
    work, case = sitting.work, sitting.case
    last = sitting.said_in(ending.round)
    counted = sitting.tally(ending.round)
    # The failed calls of each seat that the quorum lacks.
    gaps = [] if ending.has_quorum else [failed for failed in unanswered(sitting, ending.round).values() if failed]
    case.agreement, case.stop_reason = counted.agreement, ending.stop
    if ending.step and not counted.complete and not counted.critical:
        case.agreement = ""  # Seats that were not asked neither agree nor differ.
    _keep_findings(sitting, ending, counted, gaps)
    doubt = _doubt_in(sitting, ending, counted)
    if sitting.risk > case.risk:
        case.terms = replace(case.terms, risk=sitting.risk).gated()
        revise(work, case, Cause.RISK, PANEL, review=False)

    why = _bar_to_deciding(sitting, ending, doubt)
    if why is None:
        _decide(work, case, ending, counted, last)
        return
    case.panel = case.panel | {"why": why}
    reason = _wait_reason(case, ending, counted, gaps)
    for_people = case.drawn or case.replica_of_id or case.terms.people or doubt == CRITICAL
    if ending.stop != StopReason.BUDGET_EXHAUSTED or for_people or not _end_as_policy_says(work, case, ending):
        send_to_person(work, case, reason)
    case.wait_reason = reason


def _keep_findings(sitting: Sitting, ending: Ending, counted: Tally, gaps: Sequence[Sequence[Call]]) -> None:
    work, case, opinions = sitting.work, sitting.case, sitting.opinions
    final = {opinion.seat: opinion.review.verdict.value for opinion in opinions}
    first = sorted((call for call in sitting.calls(1) if call.is_review), key=lambda call: call.seat)
    blind = [[call.role, call.version, call.verdict] for call in first]
    asked = {call.seat for call in sitting.calls() if call.failure} if ending.step else range(len(sitting.roles))
    silent = ["failed" if ending.round and seat in asked else "unasked" for seat in range(len(sitting.roles))]
    marks = [final.get(seat, mark) for seat, mark in enumerate(silent)]
    findings: dict[str, Any] = {
        "closed": ending.round if ending.has_quorum else ending.round - 1,
        "marks": marks,
        "blind": bool(blind) if blind == votes_of(case.panel["seats"], marks) else blind,
        "limit": ending.limit,
        "outage": not counted.critical and any(failed[-1].failure in OUTAGES for failed in gaps),
        "contested": bool(counted.critical) or sitting.was_critical_before,
        "quarantine_proposed": sitting.quarantine_proposed,
    }
    if not (counted.is_settled and ending.round == 1):
        findings["disagreement"] = disagreement_in(opinions, build_ledger(opinions), case.case_type)
    case.panel = case.panel | {key: value for key, value in findings.items() if value}
    adjourn(case)
    if disagreement := findings.get("disagreement"):
        work.record(case, "disagreement.detected", PANEL, revision=case.revision, **disagreement)
        for kind in () if disagreement["resolved"] or case.drawn else disagreement["types"]:
            if route := case.policy.pack.on_disagreement.get(kind):
                raise_priority(work, case, route.priority or case.priority)
                case.terms = replace(case.terms, authority=case.terms.authority or route.authority).gated()
                if route.assign:
                    assign_by_name(work, case, route.assign)


def _doubt_in(sitting: Sitting, ending: Ending, counted: Tally) -> str | None:
    """What in the review itself keeps its result from standing alone, whatever the mode."""
    panel = sitting.case.panel
    supported = counted.leaning == Verdict.SUPPORT
    if sitting.was_critical_before or (supported and any(o.is_critical for o in sitting.said_in(ending.round))):
        return CRITICAL
    if any(len(sitting.shown_to(version, ending.round)) < len(sitting.exhibits) for _, version in panel["seats"]):
        return "unseen_evidence"
    if not counted.complete and not ending.step:
        return "missing_seat"
    if panel.get("quarantine_proposed"):
        return "quarantine_proposed"
    debated = ending.round > 1 or panel.get("contested")
    return DEBATED if debated and ending.stop != StopReason.ACTIONABLE_DISAGREEMENT else None


def _bar_to_deciding(sitting: Sitting, ending: Ending, doubt: str | None) -> str | None:
    """A code for why the panel may not end this case alone. Agreement never creates permission: only the mode does."""
    work, case = sitting.work, sitting.case
    if step := ending.step:
        unsettled = "missing_seat" if step.seats else step.why
        stricter = stricter_today(work, case, Decision(decider=Decider.PANEL, decided_by=str(step.certificate)))
        return bar_to_automation(work, case) or doubt or unsettled or ("policy_changed" if stricter else None)
    conservative = ending.stop == StopReason.ACTIONABLE_DISAGREEMENT
    if case.drawn:
        return "shadow" if case.policy.mode == Mode.SHADOW else "audit"
    if ending.stop == StopReason.WEIGHTED_VOTE:
        doubt = doubt or case.panel["weighed"]["why"]
    elif not conservative and ending.stop != StopReason.CONSENSUS_STABLE:
        return "unsettled"
    if bar := bar_to_mode(work, case):
        return bar
    if (doubt := doubt or bar_to_unanimity(sitting)) or conservative:
        return doubt
    return bar_to_low_risk(work, case)


def bar_to_mode(work: Work, case: Case) -> str | None:
    mode = Mode.highest(case.policy.mode, work.policy_today(case.domain_id).mode)
    return bar_to_automation(work, case) or ("mode" if mode.rank >= Mode.RECOMMEND.rank else None)


def bar_to_low_risk(work: Work, case: Case) -> str | None:
    if case.risk > Risk.R1:
        return "risk"
    return "policy_changed" if stricter_today(work, case, Decision(decider=Decider.PANEL)) else None


def _decide(work: Work, case: Case, ending: Ending, counted: Tally, last: Sequence[Opinion]) -> None:
    qualified = [opinion.review for opinion in last if opinion.review.verdict == Verdict.QUALIFY]
    codes = [code for opinion in last for code in opinion.review.reason_codes]
    grounds = Grounds(
        Decider.PANEL,
        PANEL,
        reason_codes=list(dict.fromkeys(code for code in codes if code.isidentifier() and code.isupper()))[:20],
        qualifications=[argument.claim for review in qualified for argument in review.arguments],
        open_questions=list(dict.fromkeys(text for opinion in last for text in opinion.review.unknowns)),
        confidence=abs(counted.score),
    )
    leaning = counted.leaning
    if step := ending.step:
        grounds, leaning = replace(grounds, by=str(step.certificate), confidence=step.confidence), step.verdict
    if ending.stop == StopReason.WEIGHTED_VOTE:
        weighed = Weighed(**{name: case.panel["weighed"][name] for name in Weighed._fields})
        grounds, leaning = replace(grounds, reason=weighed.in_words, confidence=weighed.confidence), weighed.verdict
    if ending.stop == StopReason.ACTIONABLE_DISAGREEMENT:
        reason = f"The reviewers differ, but all recommend {ending.conservative_action}."
        decide(work, case, Outcome.NO_CONSENSUS_BUT_ACTIONABLE, replace(grounds, reason=reason))
    elif leaning == Verdict.OPPOSE:
        decide(work, case, Outcome.REJECTED, replace(grounds, qualifications=[]))
    else:
        decide(work, case, Outcome.APPROVED_WITH_QUALIFICATION if qualified else Outcome.APPROVED, grounds)


def _wait_reason(case: Case, ending: Ending, counted: Tally, gaps: Sequence[Sequence[Call]]) -> WaitReason:
    lost = [failed for failed in gaps if failed[-1].failure == Failure.LOST]
    if any(map(is_given_up, lost)):
        return WaitReason.SYSTEM_FAULT
    # Any other reason would give away what a hidden panel said.
    if case.drawn:
        hidden = WaitReason.MODE if case.policy.mode == Mode.SHADOW else WaitReason.AUDIT
        return WaitReason.HARD_GATE if case.terms.people else hidden
    if counted.agreement == Agreement.MINORITY_CRITICAL or case.panel["why"] == CRITICAL:
        return WaitReason.CRITICAL_MINORITY
    if case.terms.people:
        return WaitReason.HARD_GATE
    if not ending.has_quorum:
        return WaitReason.RESTART if lost and lost == gaps else WaitReason.NO_QUORUM
    disputed = case.panel.get("disagreement") and (not counted.is_settled or case.panel["why"] == DEBATED)
    # A panel that held all of its rounds lacked agreement, not budget.
    if ending.stop == StopReason.BUDGET_EXHAUSTED and not (disputed and ending.limit == "max_rounds"):
        return WaitReason.BUDGET
    if disputed:
        return WaitReason.DISAGREEMENT
    return WaitReason.MODE if counted.is_settled else WaitReason.NO_PROGRESS


def _end_as_policy_says(work: Work, case: Case, ending: Ending) -> bool:
    """An exhausted budget never approves or rejects."""
    grounds = Grounds(Decider.RULE, "rule:on_budget_end", reason_codes=[StopReason.BUDGET_EXHAUSTED.value])
    match plan_of(case).on_budget_end:
        case "defer" if ending.limit == "daily":
            case.panel = case.panel | {"settled": None}
            park(case, Status.DEFERRED, Wake.BUDGET, next_day(work))
            work.record(case, "review_case.deferred", SYSTEM, until=Wake.BUDGET)
        case "defer":
            park(case, Status.DEFERRED, Wake.EVIDENCE)
            write_decision(work, case, Outcome.DEFERRED, grounds)
        case "quarantine":
            impose_on_case(work, case, QuarantineScope.CASE, "Its review ran out of budget.", grounds.by)
            case.stop_reason = ending.stop  # The quarantine followed the stop, and did not cause it.
        case "close" if not bar_to_automation(work, case):
            decide(work, case, Outcome.NO_CONSENSUS, grounds)
        case _:
            return False
    return True
