"""Seats that have no review yet: which are asked again, after how long, and of whom."""

from collections.abc import Sequence

from cases.models import Call
from cases.panel import calling
from cases.panel.seats import Bench
from cases.panel.sitting import Sitting
from reviewers.exchange import Failure
from reviewhub.core.changes import SYSTEM

LONGEST_WAIT = 300
# How often one seat may fail in each way before the panel gives up on it. A time-out has already used its time.
TRIES: dict[str, int] = {
    Failure.RATE_LIMITED: 3,
    Failure.LOST: 5,
    Failure.UNREACHABLE: 2,
    Failure.SERVER_ERROR: 2,
    Failure.INVALID: 2,
}


def unanswered(sitting: Sitting, number: int) -> dict[int, list[Call]]:
    """Each seat without a review in this round, and its failed calls since the panel was last convened."""
    calls = sitting.calls(number)
    answered = {call.seat for call in calls if call.is_review}
    failed = [call for call in calls if call.failure and call.sitting == sitting.case.panel["sitting"]]
    return {
        seat: sorted((call for call in failed if call.seat == seat), key=lambda call: call.attempt)
        for seat in range(len(sitting.case.panel["seats"]))
        if seat not in answered
    }


def is_given_up(failed: Sequence[Call]) -> bool:
    return sum(call.failure == failed[-1].failure for call in failed) >= TRIES.get(failed[-1].failure, 0)


def wait_before_retry(failed: Sequence[Call]) -> float | None:
    """None if it should not be tried again."""
    if not failed:
        return 0.0
    if is_given_up(failed):
        return None
    last = failed[-1]
    if last.failure == Failure.LOST:
        # Spread out, so that a case which kills its worker does not keep taking the same others down with it.
        return (len(failed) - 1) * (1 + last.case_id % 20)
    wait: float = last.body.get("retry_after", 0.5 * len(failed))
    return wait if wait <= LONGEST_WAIT else None


def ask_again(sitting: Sitting, number: int, only: Sequence[int] | None = None) -> str | None:
    """Only once the others have finished, and in seat order, so that who gets the last of a budget is not a race.

    Seats that were lost twice are asked one at a time, so that a further crash costs the budget only one call.
    Returns the limit that cut a seat's call short or kept it from being asked, if one did.
    """
    limit = None
    for seat, failed in unanswered(sitting, number).items():
        if only is not None and seat not in only:
            continue
        replaced = failed and failed[-1].failure == calling.UNAVAILABLE and _replace(sitting, number, seat)
        if (wait := 0.0 if replaced else wait_before_retry(failed)) is not None:
            singly = sum(call.failure == Failure.LOST for call in failed) > 1
            if singly and (lost_at := failed[-1].finished_at):
                wait = max(wait - (sitting.work.now - lost_at).total_seconds(), 0.0)
            limit = calling.ask(sitting, number, {seat: wait}) or limit
            if singly and sitting.open_calls:
                break
        elif failed[-1].failure == Failure.TIMEOUT:
            limit = limit or calling.room_for(sitting).limit_on_time
    return limit


def _replace(sitting: Sitting, number: int, seat: int) -> bool:
    """Give the seat to its reviewer's newer version, or in the blind round to another reviewer, if there is one."""
    case, bench = sitting.case, Bench.of(sitting.work)
    kept = {index: version for index, (_, version) in enumerate(case.panel["seats"])}
    leaving = kept.pop(seat)
    if number > 1:
        same = bench.current(case, leaving)
        if same is None or sitting.roles[seat] not in same.spec.roles:
            return False
        kept[seat] = same.version
    if (versions := bench.fill(case, sitting.roles, kept)) is None:
        return False
    seats = [[role.value, version] for role, version in zip(sitting.roles, versions, strict=True)]
    case.panel = case.panel | {"seats": seats}
    sitting.work.record(case, "review.started", SYSTEM, revision=case.revision, seats=seats)
    return True
