"""Reserving budget for calls by writing their rows, and settling it when they end."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from cases.evidence import evidence_of
from cases.lifecycle import is_past
from cases.models import Call, Case, DailyLoad
from cases.panel.briefs import visible
from cases.panel.budget import Room, Spent
from cases.panel.sitting import Sitting, budget_of, exhibits_of, parsed_reviews, spent_on
from cases.work import Work
from reviewers import adapters
from reviewers.breaker import Mark
from reviewers.citations import without_unseen_citations
from reviewers.exchange import Answer, CallFailed, Failure, Usage
from reviewers.registry import spec_at
from reviewers.spec import Kind
from reviewhub.core.changes import SYSTEM, log_change

WARN_AT = 0.8
UNAVAILABLE = "unavailable"
MOST_TOKENS = 10**12  # So that no count, however absurd, overflows its column.
NOT_THE_REVIEWERS_FAULT = (Failure.LOST, Failure.TOO_LONG)


def _load(work: Work, case: Case) -> DailyLoad:
    return work.lock_loads([case.domain_id])[0]


def room_for(sitting: Sitting) -> Room:
    work, case = sitting.work, sitting.case
    daily, load = work.policy_today(case.domain_id).pack.daily, _load(work, case)
    return Room(
        budget_of(case),
        spent_on(sitting.calls()),
        spent_on(sitting.all_calls),
        daily.calls - load.calls,
        None if daily.cost is None else daily.cost - load.cost,
    )


def _charge_the_day(work: Work, case: Case, calls: int, cost: float) -> None:
    daily, load = work.policy_today(case.domain_id).pack.daily, _load(work, case)
    load.calls, load.cost = max(load.calls + calls, 0), max(load.cost + cost, 0.0)
    if not load.warned and (load.calls >= WARN_AT * daily.calls or (daily.cost and load.cost >= WARN_AT * daily.cost)):
        load.warned = True
        log_change(SYSTEM, "daily_cap.near", case.domain_id, domain=case.domain_id, calls=load.calls, cost=load.cost)


def new_call(sitting: Sitting, round_number: int, seat: int, wait: float, **columns: Any) -> Call:
    case, now = sitting.case, sitting.work.now
    attempt = 1 + sum(call.seat == seat for call in sitting.calls(round_number))
    return Call(
        **columns,
        due_at=now + timedelta(seconds=wait),
        case_id=case.id,
        domain_id=case.domain_id,
        rank=case.rank,
        revision=case.revision,
        round=round_number,
        seat=seat,
        attempt=attempt,
        sitting=case.panel["sitting"],
        created_at=now,
    )


def _seat_call(sitting: Sitting, round_number: int, seat: int, wait: float, seconds_left: float) -> Call:
    role, version = sitting.case.panel["seats"][seat]
    spec = spec_at(version)
    usage = adapters.reserve(spec, sitting.brief(role, version, round_number)) if spec.kind == Kind.LLM else Usage()
    # Waiting for an external agent is free, and its deadline is when its row falls due.
    external = spec.kind == Kind.EXTERNAL
    return new_call(
        sitting,
        round_number,
        seat,
        spec.seconds_allowed if external else wait,
        queue=spec.id,
        role=role,
        version=version,
        saw=sitting.most_restricted(version, round_number).value,
        tokens=usage.input_tokens + usage.output_tokens,
        cost=spec.price.of(usage),
        timeout=spec.seconds_allowed if external else min(spec.seconds_allowed, seconds_left),
    )


def _priced(sitting: Sitting, round_number: int, waits: dict[int, float]) -> tuple[list[Call], str | None]:
    room = room_for(sitting)
    calls = [_seat_call(sitting, round_number, seat, wait, room.seconds) for seat, wait in waits.items()]
    asked = Spent(len(calls), sum(call.tokens for call in calls), sum(call.cost for call in calls))
    most = 1 if is_past(sitting.case) else room.budget.max_rounds  # Only blind reviews are learnt from.
    return calls, "max_rounds" if round_number > most else room.limit_against(asked)


def limit_against_round(sitting: Sitting, round_number: int) -> str | None:
    return _priced(sitting, round_number, dict.fromkeys(range(len(sitting.roles)), 0.0))[1]


def ask(sitting: Sitting, round_number: int, waits: dict[int, float]) -> str | None:
    """Call these seats, each after its wait: all of them, or none and return the limit that forbids it."""
    calls, limit = _priced(sitting, round_number, waits)
    if limit is None:
        for call in calls:
            sitting.work.add(call)
        _charge_the_day(sitting.work, sitting.case, len(calls), sum(call.cost for call in calls))
    return limit


def _end(work: Work, case: Case, call: Call, state: Call.State, usage: Usage | None) -> None:
    call.state, call.finished_at = state, work.now
    call.let_go()
    reserved = call.cost
    if state == Call.State.DROPPED:
        call.tokens, call.cost = 0, 0.0
    elif usage and (usage.input_tokens > 0 or usage.output_tokens > 0):
        # What the provider counted is what it bills, even above the reservation.
        used = Usage(*(min(max(count, 0), MOST_TOKENS) for count in (usage.input_tokens, usage.output_tokens)))
        call.tokens, call.cost = used.input_tokens + used.output_tokens, spec_at(call.version).price.of(used)
    refunded = state == Call.State.DROPPED and call.seat >= 0
    if (refunded or call.cost != reserved) and call.created_at.date() == work.now.date():
        _charge_the_day(work, case, -refunded, call.cost - reserved)


def drop(work: Work, case: Case, call: Call, why: str = "") -> None:
    call.failure = why
    _end(work, case, call, Call.State.DROPPED, None)


def fail(work: Work, case: Case, call: Call, failed: CallFailed) -> Mark | None:
    """Returns what the breaker should make of it."""
    call.failure, call.body = failed.failure.value, call.body | {"detail": failed.detail[:500]}
    if failed.retry_after is not None:
        call.body["retry_after"] = failed.retry_after
    _end(work, case, call, Call.State.FAILED, failed.usage)
    if call.seat < 0 or failed.failure in NOT_THE_REVIEWERS_FAULT:
        return None
    if failed.failure != Failure.TIMEOUT:
        return Mark.FAILED
    # It is not slow for failing to answer in the last scraps of a review's time.
    fair = min(spec_at(call.version).seconds_allowed, budget_of(case).max_wall_time / 2)
    return Mark.TIMED_OUT if call.timeout >= fair else None


def answer(work: Work, case: Case, call: Call, given: Answer) -> Mark:
    spec = spec_at(call.version)
    shown = visible(exhibits_of(evidence_of(work, case), call.revision), call.round, spec.cleared_for)
    review, unsupported = without_unseen_citations(given.review, {item.shown.id for item in shown})
    if review.new_evidence and spec.kind not in (Kind.HTTP, Kind.EXTERNAL):
        review = review.model_copy(update={"new_evidence": []})
    parsed_reviews(work)[call.id] = review
    call.verdict, call.confidence = review.verdict.value, float(review.confidence)
    call.body = review.model_dump(mode="json", exclude_defaults=True, exclude={"verdict", "confidence"})
    if unsupported:
        call.body["unsupported_citations"] = unsupported
    _end(work, case, call, Call.State.ANSWERED, given.usage)
    return Mark.BAD_CITATION if unsupported else Mark.GOOD


def found(work: Work, case: Case, call: Call, results: list[dict[str, Any]]) -> None:
    call.body = call.body | {"new_evidence": results}
    _end(work, case, call, Call.State.ANSWERED, None)


def abandon(work: Work, case: Case, calls: Sequence[Call]) -> None:
    """End open calls. One that is under way stays charged, and its answer is not stored."""
    for call in calls:
        if call.state == Call.State.RUNNING:
            fail(work, case, call, CallFailed(Failure.LOST, "the case was set aside during the call"))
        else:
            drop(work, case, call)
    if calls:
        record_calls(work, case, calls)


def record_calls(work: Work, case: Case, calls: Sequence[Call]) -> None:
    """The trail says that seats finished, never what they said, so it gives nothing away during a blind round."""
    answered = sum(call.state == Call.State.ANSWERED for call in calls)
    failed = sum(call.state == Call.State.FAILED for call in calls)
    kind = "review.completed" if answered else "review.failed"
    counts = {"dropped": len(calls) - answered - failed, "look_ups": sum(call.seat < 0 for call in calls)}
    rare = {name: count for name, count in counts.items() if count}
    work.record(case, kind, SYSTEM, calls, round=calls[0].round, answered=answered, failed=failed, **rare)
