"""Moving a panel on: ask the seats, close the round when all have finished, then stop or go round again."""

from collections.abc import Sequence
from typing import Any

from cases import once
from cases.autonomy.applying import Step, next_step, note_audit
from cases.evidence import MOST_IN_A_CASE, attach, evidence_of
from cases.holds import covering, quarantines_in
from cases.lifecycle import is_past
from cases.models import Call, Case
from cases.panel import calling, lookups, retries, stopping
from cases.panel.agreement import shared_conservative_action
from cases.panel.concluding import Ending, conclude
from cases.panel.convening import convene, halt, is_obstructed
from cases.panel.layout import strategy_of
from cases.panel.ledger import build_ledger, novel_in
from cases.panel.seats import plan_of
from cases.panel.sitting import Sitting
from cases.panel.weighing import weigh_votes
from cases.quarantine import hold
from cases.rulings import load_inputs, policy_has_moved
from cases.vocabulary import IN_SESSION, Status, StopReason
from cases.work import Work
from policies.signal import EvidenceItem
from policies.vocabulary import QuarantineScope, Sensitivity
from reviewers.registry import spec_at
from reviewers.spec import Kind
from reviewhub.core.changes import SYSTEM

UNMOVED_BY_ARGUMENT = (Kind.LOCAL, Kind.CHECK)


def advance(work: Work, cases: Sequence[Case]) -> None:
    """Take each locked case as far as it can go without waiting. Its calls and evidence are already loaded."""
    # An expired case is left for its timer to cancel.
    cases = [c for c in cases if (c.status == Status.OPEN or c.status in IN_SESSION) and not c.is_expired(work.now)]
    ungated = [case for case in cases if case.status in IN_SESSION and not case.terms_document.get("people")]
    once.load_keys(work, (effect for case in ungated for effect in case.effects))
    load_inputs(work, [case for case in ungated if policy_has_moved(work, case)])
    for case in cases:
        if is_obstructed(work, case):
            halt(work, case)
        elif case.status == Status.OPEN:
            convene(work, case)
        sitting = Sitting(work, case)
        while case.status in IN_SESSION and not sitting.open_calls:
            _step(sitting)
        if case.status in IN_SESSION:
            outside = all(call.seat >= 0 and spec_at(call.version).kind == Kind.EXTERNAL for call in sitting.open_calls)
            case.move(Status.ASSIGNED if outside else Status.REVIEWING)


def _step(sitting: Sitting) -> None:
    """Opens calls, ends the session or starts the next round, which is why `advance` comes to an end."""
    number = sitting.case.panel["round"]
    begun = any(call.state != Call.State.DROPPED for call in sitting.calls(number))
    if not sitting.steward and (step := next_step(sitting)):
        _follow_rule(sitting, step)
    elif begun or any(retries.unanswered(sitting, number).values()):
        limit = retries.ask_again(sitting, number)
        if not sitting.open_calls:
            _close(sitting, number, limit)
    elif limit := calling.ask(sitting, number, dict.fromkeys(range(len(sitting.roles)), 0.0)):
        conclude(sitting, Ending(StopReason.BUDGET_EXHAUSTED, max(number - 1, 0), limit))


def _follow_rule(sitting: Sitting, step: Step) -> None:
    """A certified rule holds one blind round, of only the seats that it needs."""
    work, case = sitting.work, sitting.case
    limit = retries.ask_again(sitting, 1, step.seats)
    if sitting.open_calls:
        return
    answered = not step.seats
    _heed_warnings(sitting)
    if answered and case.status in IN_SESSION:
        _share_findings(sitting, 1)
    if case.status not in IN_SESSION:
        return
    certificate, asked = step.certificate, len(sitting.said_in(1))
    stop = StopReason.CERTIFIED_RULE if answered else StopReason.HUMAN_REQUIRED
    if limit and not any(retries.unanswered(sitting, 1).values()):
        stop = StopReason.BUDGET_EXHAUSTED
    terms: dict[str, Any] = {"max_error": certificate.max_error, "audits": certificate.tested_on, "asked": asked}
    work.record(case, "certificate.applied", SYSTEM, certificate=certificate.pk, rung=certificate.rung, **terms)
    work.record(case, "round.closed", SYSTEM, round=1, stop=stop)
    case.panel = case.panel | {"certificate": certificate.pk}
    conclude(sitting, Ending(stop, 1, limit, has_quorum=stop != StopReason.HUMAN_REQUIRED, step=step))


def _share_findings(sitting: Sitting, number: int) -> None:
    """Evidence that reviewers and look-ups found joins the case now, and not while another seat could learn of it."""
    work, case = sitting.work, sitting.case
    added = []
    finders = [call for call in sitting.calls(number) if call.body.get("new_evidence")]
    for call in sorted(finders, key=lambda call: (call.seat < 0, abs(call.seat))):
        known = {(item.text or item.url) for item in evidence_of(work, case)}
        # A reviewer may quote what it was shown, and a search endpoint the query that it was sent.
        items = [
            item.model_copy(update={"sensitivity": Sensitivity.highest(item.sensitivity, Sensitivity(call.saw))})
            for item in map(EvidenceItem.model_validate, call.body["new_evidence"])
            if (item.text or item.url) not in known
        ]
        room = max(MOST_IN_A_CASE - case.evidence_count, 0)
        by = f"{'reviewer' if call.seat >= 0 else 'search'}:{call.version}"
        added += attach(work, case, items[:room], by, revision=case.revision, in_round=number)[1]
    if added:
        work.record(case, "evidence.found", SYSTEM, added, round=number, numbers=[item.number for item in added])
        sitting.forget_evidence()
        for quarantine in covering(work, case.domain_id, sources=[item.source for item in added]):
            hold(work, case, quarantine)


def _heed_warnings(sitting: Sitting) -> None:
    work, case = sitting.work, sitting.case
    flagged = sitting.flagged_evidence
    for item in evidence_of(work, case) if flagged else ():
        if item.label in flagged:
            item.flagged = case.flagged = True
    # A reviewer may have been quarantined while its call was out.
    for quarantine in quarantines_in(work, case.domain_id):
        if quarantine.scope == QuarantineScope.REVIEWER and quarantine.value in {o.reviewer for o in sitting.opinions}:
            hold(work, case, quarantine)


def _close(sitting: Sitting, number: int, limit: str | None) -> None:
    """`limit` is the one that left a seat without its review."""
    work, case, plan, roles = sitting.work, sitting.case, plan_of(sitting.case), sitting.roles
    opinions = sitting.said_in(number)
    has_quorum = len(opinions) >= max(plan.quorum or len(roles), case.policy.limits.quorum or 1)
    if case.drawn and number == 1 and not sitting.steward:
        note_audit(sitting)
    _heed_warnings(sitting)
    if sitting.steward and case.status in IN_SESSION:
        sitting.steward.close_round(sitting, number, limit)
        return
    if has_quorum and case.status in IN_SESSION:  # Without one the round may yet be resumed, and must still be blind.
        _share_findings(sitting, number)
    if case.status not in IN_SESSION:
        return
    novel = [entry.id for entry in novel_in(build_ledger(sitting.opinions), number)] if number > 1 else []
    found = [item.shown.id for item in sitting.exhibits if item.from_round == number + 1]
    conservative = shared_conservative_action(opinions, case.policy.pack.conservative_actions)
    weights = weigh_votes(sitting) if number == 1 and has_quorum else {}
    closed = stopping.Closed(number, sitting.tally(number), has_quorum, len(found), len(novel), conservative)
    outgrew = stopping.risk_outgrew(strategy_of(plan, roles), case.risk, sitting.risk)

    stop = stopping.on_its_result(closed, risk_too_high=outgrew, confirm=plan.confirm)
    if "weighed" in weights and stop in (None, StopReason.CONSENSUS_STABLE):
        stop = StopReason.WEIGHTED_VOTE
    if stop is None:
        limit = calling.limit_against_round(sitting, number + 1)
        if not limit and lookups.look_up(sitting, number):
            return  # The round is closed again when they are back.
        scores = [sitting.tally(held).score for held in range(1, number + 1)]
        listens = any(spec_at(version).kind not in UNMOVED_BY_ARGUMENT for _, version in case.panel["seats"])
        is_worth_debating = (listens or plan.confirm) and not is_past(case)
        stop = stopping.on_its_progress(closed, scores, can_be_persuaded=is_worth_debating)
        stop = stop or (StopReason.BUDGET_EXHAUSTED if limit else None)

    added = {key: value for key, value in (("novel_arguments", novel), ("new_evidence", found)) if value}
    facts: dict[str, Any] = {"round": number, "agreement": closed.tally.agreement, "score": closed.tally.score, **added}
    work.record(case, "round.closed", SYSTEM, **facts, **weights, stop=stop)
    if stop is None:
        case.panel = case.panel | {"round": number + 1, "closed": number, "contested": True}
    else:
        to_blame = limit if stop == StopReason.BUDGET_EXHAUSTED or not has_quorum else None
        conclude(sitting, Ending(stop, number, to_blame, conservative, has_quorum))
