"""Moving a panel on: ask the seats, close the round when all have finished, then stop or go round again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cases import once
from cases.evidence import MOST_IN_A_CASE, attach, evidence_of
from cases.holds import covering
from cases.models import Call, Case
from cases.panel import calling, lookups, stopping
from cases.panel.agreement import shared_conservative_action, tally
from cases.panel.concluding import Ending, conclude
from cases.panel.convening import convene
from cases.panel.layout import strategy_of
from cases.panel.ledger import build_ledger, novel_in
from cases.panel.opinions import Opinion
from cases.panel.seats import Bench, plan_of
from cases.panel.sitting import Sitting
from cases.quarantine import hold
from cases.vocabulary import IN_SESSION, Status, StopReason
from cases.work import Work
from policies.signal import EvidenceItem
from policies.vocabulary import Sensitivity
from reviewers.exchange import Failure
from reviewers.registry import spec_at
from reviewers.spec import Kind
from reviewhub.core.changes import SYSTEM

UNMOVED_BY_ARGUMENT = (Kind.LOCAL, Kind.CHECK)


def advance(work: Work, cases: Sequence[Case]) -> None:
    """Take each locked case as far as it can go without waiting. Its calls and evidence are already loaded."""
    cases = [case for case in cases if case.status == Status.OPEN or case.status in IN_SESSION]
    once.load_keys(work, (effect for case in cases if not case.terms_document.get("people") for effect in case.effects))
    for case in cases:
        if case.is_expired(work.now):
            continue  # Its timer cancels it.
        if case.status == Status.OPEN:
            convene(work, case)
        sitting = Sitting(work, case)
        while case.status in IN_SESSION and not any(call.is_open for call in sitting.calls()):
            _step(sitting)
        if case.status in IN_SESSION:
            waiting = [call for call in sitting.calls() if call.is_open]
            outside = all(call.seat >= 0 and spec_at(call.version).kind == Kind.EXTERNAL for call in waiting)
            case.move(Status.ASSIGNED if outside else Status.REVIEWING)


def _step(sitting: Sitting) -> None:
    number = sitting.case.panel["round"]
    begun = any(call.seat >= 0 and call.state != Call.State.DROPPED for call in sitting.calls(number))
    if begun or any(call.failure for call in _this_sitting(sitting, number)):
        if not _ask_again(sitting, number):
            _close(sitting, number)
    elif limit := calling.ask(sitting, number, dict.fromkeys(range(len(sitting.roles)), 0.0)):
        conclude(sitting, Ending(StopReason.BUDGET_EXHAUSTED, number - 1, limit=limit))


def _this_sitting(sitting: Sitting, number: int) -> list[Call]:
    return [call for call in sitting.calls(number) if call.sitting == sitting.case.panel["sitting"] and call.seat >= 0]


def _ask_again(sitting: Sitting, number: int) -> bool:
    """Only once the others have finished, and in seat order, so that who gets the last of a budget is not a race."""
    case = sitting.case
    answered = {call.seat for call in sitting.calls(number) if call.is_review}
    tries: dict[int, list[Call]] = defaultdict(list)
    for call in _this_sitting(sitting, number):
        if call.failure:
            tries[call.seat].append(call)
    asked = False
    for seat in range(len(sitting.roles)):
        if seat not in answered:
            failed = sorted(tries[seat], key=lambda call: call.attempt)
            wait = calling.wait_before_retry(failed, case.id) if failed else 0.0
            if failed and failed[-1].failure == calling.UNAVAILABLE and _replace(sitting, number, seat):
                wait = 0.0
            if wait is not None:
                asked |= calling.ask(sitting, number, {seat: wait}) is None
    return asked


def _replace(sitting: Sitting, number: int, seat: int) -> bool:
    """Give the seat to its reviewer's newer version, or in the blind round to another reviewer, if there is one."""
    case, bench = sitting.case, Bench.of(sitting.work)
    others = {index: version for index, (_, version) in enumerate(case.panel["seats"]) if index != seat}
    if number > 1:
        if (same := bench.current(case, case.panel["seats"][seat][1])) is None:
            return False
        others[seat] = same.version
    versions = bench.fill(case, sitting.roles, others)
    if versions is None:
        return False
    seats = [[role.value, version] for role, version in zip(sitting.roles, versions, strict=True)]
    case.panel = case.panel | {"seats": seats}
    sitting.work.record(case, "review.started", SYSTEM, revision=case.revision, seats=seats)
    return True


def _share_findings(sitting: Sitting, number: int) -> None:
    """Evidence that reviewers and look-ups found joins the case now, and not while another seat could learn of it."""
    work, case = sitting.work, sitting.case
    added = []
    for call in sorted(sitting.calls(number), key=lambda call: (call.seat < 0, abs(call.seat))):
        items = [EvidenceItem.model_validate(item) for item in call.body.get("new_evidence", ())]
        # A reviewer may be quoting what it was shown.
        floor = Sensitivity(call.saw) if call.seat >= 0 else Sensitivity.PUBLIC
        items = [
            item.model_copy(update={"sensitivity": Sensitivity.highest(item.sensitivity, floor)}) for item in items
        ]
        known = {item.text for item in evidence_of(work, case)} if items else set()
        items = [item for item in items if item.text not in known][: max(MOST_IN_A_CASE - case.evidence_count, 0)]
        by = f"{'reviewer' if call.seat >= 0 else 'search'}:{call.version}"
        added += attach(work, case, items, by, revision=case.revision, in_round=number)[1]
        for item in evidence_of(work, case) if "flagged_evidence" in call.body else ():
            if item.label in call.body["flagged_evidence"]:
                item.flagged = case.flagged = True
    if added:
        work.record(case, "evidence.found", SYSTEM, added, round=number, numbers=[item.number for item in added])
        sitting.forget()
        for quarantine in covering(work, case.domain_id, sources=[item.source for item in added]):
            hold(work, case, quarantine)


def _has_quorum(sitting: Sitting, opinions: Sequence[Opinion]) -> bool:
    case = sitting.case
    return len(opinions) >= max(plan_of(case).quorum or len(sitting.roles), case.policy.limits.quorum or 1)


def _close(sitting: Sitting, number: int) -> None:
    work, case, plan = sitting.work, sitting.case, plan_of(sitting.case)
    opinions = [opinion for opinion in sitting.opinions if opinion.round == number]
    has_quorum = _has_quorum(sitting, opinions)
    if has_quorum:  # Otherwise the round may yet be resumed, and must still be blind then.
        _share_findings(sitting, number)
    if case.status not in IN_SESSION:
        return
    novel = [entry.id for entry in novel_in(build_ledger(sitting.opinions), number)] if number > 1 else []
    found = [item.shown.id for item in sitting.exhibits if item.from_round == number + 1]
    conservative = shared_conservative_action(opinions, case.policy.pack.conservative_actions)
    closed = stopping.Closed(number, tally(sitting.roles, opinions), has_quorum, len(found), len(novel), conservative)
    risk = max([case.risk, *(opinion.review.risk for opinion in sitting.opinions if opinion.review.risk)])
    outgrew = stopping.risk_outgrew(strategy_of(plan, sitting.roles), case.risk, risk)

    stop, limit = stopping.on_its_result(closed, risk_too_high=outgrew, confirm=plan.confirm), None
    if stop is None:
        limit = calling.limit_against_round(sitting, number + 1)
        looked_up = any(call.seat < 0 for call in sitting.calls(number))
        if not limit and not looked_up and lookups.look_up(sitting, number, opinions):
            return
        scores = [tally(sitting.roles, [o for o in sitting.opinions if o.round == n + 1]).score for n in range(number)]
        listens = any(spec_at(version).kind not in UNMOVED_BY_ARGUMENT for _, version in case.panel["seats"])
        stop = stopping.on_its_progress(closed, scores, can_be_persuaded=listens or plan.confirm)
        stop = stop or (StopReason.BUDGET_EXHAUSTED if limit else None)

    added = {key: value for key, value in (("novel_arguments", novel), ("new_evidence", found)) if value}
    facts: dict[str, Any] = {"round": number, "agreement": closed.tally.agreement, "score": closed.tally.score, **added}
    work.record(case, "round.closed", SYSTEM, **facts, stop=stop)
    if stop is None:
        case.panel = case.panel | {"round": number + 1, "closed": number, "contested": True}
        return
    failures = {call.failure for call in _this_sitting(sitting, number) if call.failure} if not has_quorum else set()
    crashed = sum(call.failure == Failure.LOST for call in _this_sitting(sitting, number)) >= calling.TRIES["lost"]
    limit = limit if stop == StopReason.BUDGET_EXHAUSTED else None
    conclude(sitting, Ending(stop, number, risk, limit, conservative, has_quorum, failures, crashed and not has_quorum))
