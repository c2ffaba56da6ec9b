"""The end of a review: the panel decides where policy lets it, and otherwise a person gets the case and the reason."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cases.deciding import Grounds, bar_to_automation, decide, write_decision
from cases.lifecycle import adjourn, assign_by_name, next_day, park, raise_priority, revise, send_to_person
from cases.models import Case, Decision
from cases.panel.agreement import Tally, tally
from cases.panel.calling import UNAVAILABLE
from cases.panel.disagreement import disagreement_in
from cases.panel.ledger import build_ledger
from cases.panel.opinions import Opinion
from cases.panel.seats import plan_of
from cases.panel.sitting import Sitting
from cases.quarantine import impose_on_case
from cases.rulings import stricter_today
from cases.vocabulary import Agreement, Cause, Decider, Outcome, Status, StopReason, WaitReason, Wake
from cases.work import Work
from policies.vocabulary import Mode, QuarantineScope, Risk
from reviewers.exchange import Failure, Verdict
from reviewhub.core.changes import SYSTEM

PANEL = "panel"
OUTAGES = {UNAVAILABLE, Failure.TIMEOUT, Failure.RATE_LIMITED, Failure.UNREACHABLE, Failure.SERVER_ERROR}
OUTAGES |= {Failure.REJECTED, Failure.NOT_READY, Failure.INVALID}


@dataclass(frozen=True)
class Ending:
    stop: StopReason
    round: int  # The last one that was held, or 0.
    risk: str = ""
    limit: str | None = None
    conservative_action: str | None = None
    has_quorum: bool = True
    failures: Collection[str] = ()
    crashed: bool = False


def conclude(sitting: Sitting, ending: Ending) -> None:
    work, case = sitting.work, sitting.case
    last = [opinion for opinion in sitting.opinions if opinion.round == ending.round]
    counted = tally(sitting.roles, last)
    case.agreement, case.stop_reason = counted.agreement, ending.stop
    unseen = any(len(sitting.shown_to(seat[1], ending.round)) < len(sitting.exhibits) for seat in case.panel["seats"])
    _keep_findings(sitting, ending, counted)
    if ending.risk > case.risk:
        case.terms = replace(case.terms, risk=ending.risk).gated()
        revise(work, case, Cause.RISK, PANEL, review=False)

    why = _bar_to_deciding(work, case, ending, counted, last, unseen=unseen)
    if why is None:
        _decide(work, case, ending, counted, last)
        return
    case.panel = case.panel | {"why": why}
    reason = _wait_reason(case, ending, counted)
    if reason != WaitReason.BUDGET or case.replica_of_id or not _end_as_policy_says(work, case, ending):
        send_to_person(work, case, reason)
    case.wait_reason = reason


def _keep_findings(sitting: Sitting, ending: Ending, counted: Tally) -> None:
    work, case, opinions = sitting.work, sitting.case, sitting.opinions
    final = {opinion.seat: opinion.review.verdict.value for opinion in opinions}
    blind = [call for call in sitting.calls(1) if call.is_review]
    findings: dict[str, Any] = {
        "closed": ending.round if ending.has_quorum else ending.round - 1,
        "marks": [final.get(seat, "failed" if ending.round else "unasked") for seat in range(len(sitting.roles))],
        "blind": [[call.role, call.version, call.verdict] for call in sorted(blind, key=lambda call: call.seat)],
        "limit": ending.limit,
        "outage": not counted.critical and not OUTAGES.isdisjoint(ending.failures),
        "contested": case.panel.get("contested") or bool(counted.critical),
        "quarantine_proposed": any(opinion.review.propose_quarantine for opinion in opinions),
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


def _bar_to_deciding(
    work: Work, case: Case, ending: Ending, counted: Tally, last: Sequence[Opinion], *, unseen: bool
) -> str | None:
    """A code for why the panel may not end this case alone. Agreement never creates permission: only the mode does."""
    conservative = ending.stop == StopReason.ACTIONABLE_DISAGREEMENT
    if case.drawn:
        return "shadow" if case.policy.mode == Mode.SHADOW else "audit"
    if not conservative and ending.stop != StopReason.CONSENSUS_STABLE:
        return "unsettled"
    if bar := bar_to_automation(work, case):
        return bar
    if Mode.highest(case.policy.mode, work.policy_today(case.domain_id).mode).rank >= Mode.RECOMMEND.rank:
        return "mode"
    if unseen:
        return "unseen_evidence"
    if not counted.complete:
        return "missing_seat"
    if case.panel.get("quarantine_proposed"):
        return "quarantine_proposed"
    if conservative:
        return None
    if case.risk > Risk.R1:
        return "risk"
    if ending.round > 1 or case.panel.get("contested"):
        return "debated"
    if counted.leaning == Verdict.SUPPORT and any(opinion.is_critical for opinion in last):
        return "critical"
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
    if ending.stop == StopReason.ACTIONABLE_DISAGREEMENT:
        reason = f"The reviewers differ, but all recommend {ending.conservative_action}."
        decide(work, case, Outcome.NO_CONSENSUS_BUT_ACTIONABLE, replace(grounds, reason=reason))
    elif counted.leaning == Verdict.OPPOSE:
        decide(work, case, Outcome.REJECTED, replace(grounds, qualifications=[]))
    else:
        decide(work, case, Outcome.APPROVED_WITH_QUALIFICATION if qualified else Outcome.APPROVED, grounds)


def _wait_reason(case: Case, ending: Ending, counted: Tally) -> WaitReason:
    if ending.crashed:
        return WaitReason.SYSTEM_FAULT
    # Any other reason would give away what a hidden panel said.
    if case.drawn:
        hidden = WaitReason.MODE if case.policy.mode == Mode.SHADOW else WaitReason.AUDIT
        return WaitReason.HARD_GATE if case.terms.people else hidden
    if counted.agreement == Agreement.MINORITY_CRITICAL:
        return WaitReason.CRITICAL_MINORITY
    if case.terms.people:
        return WaitReason.HARD_GATE
    if not ending.has_quorum:
        return WaitReason.RESTART if set(ending.failures) == {Failure.LOST} else WaitReason.NO_QUORUM
    if ending.stop == StopReason.BUDGET_EXHAUSTED:
        return WaitReason.BUDGET
    if counted.is_settled:
        return WaitReason.MODE
    return WaitReason.DISAGREEMENT if case.panel.get("disagreement") else WaitReason.NO_PROGRESS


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
        case "close":
            decide(work, case, Outcome.NO_CONSENSUS, grounds)
        case _:
            return False
    return True
