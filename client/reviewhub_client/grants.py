"""From a case to its grant: waiting, redeeming, and reporting. Every way to protect a call goes through here."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar
from uuid import uuid4

from reviewhub_client.asking import Options, for_call
from reviewhub_client.cases import act_on, get_case
from reviewhub_client.errors import (
    AlreadyRedeemed,
    Expired,
    Problem,
    Rejected,
    ReviewHubError,
    StillPending,
    Unavailable,
)
from reviewhub_client.shapes import Case, Effect
from reviewhub_client.steps import Pause, Request, Steps, path

A = TypeVar("A")
LONGEST_POLL = 50  # Many proxies drop a connection that is silent for a minute.
SHORTEST_ROUND = 0.5
LONGEST_DETAIL = 2000

log = logging.getLogger("reviewhub_client")


class Unusable(Exception):
    """What was approved cannot be run. The message says why."""


@dataclass(frozen=True)
class Grant(Generic[A]):
    case: Case
    attempt: str
    arguments: A


def deadline_after(wait: float | None) -> float:
    return math.inf if wait is None else time.monotonic() + wait


def require_target(effect: Effect, options: Options, arguments: Mapping[str, Any]) -> None:
    """The call is never given its target, so one that was edited apart from the arguments would approve another act."""
    if effect.target != (implied := str(for_call(options.get("target", ""), arguments))):
        raise Unusable(f"its target is {effect.target!r}, but its arguments make that {implied!r}.")


def withdraw(case_id: str, reason: str) -> Steps[None]:
    """Spares people a case that nobody waits for. If it fails, the grant lapses unused all the same."""
    try:
        yield from act_on(case_id, "cancel", {"reason": _storable(reason)})
    except ReviewHubError as error:
        log.warning("%s could not be withdrawn: %s", case_id, error)


def _give_up(action: str, case: Case, reason: str) -> Steps[NoReturn]:
    yield from withdraw(case.id, reason)
    raise Rejected(action, case, reason)


def _why_refused(case: Case, effects: list[Effect]) -> str:
    if case.end_reason:
        return f"It was {case.end_reason}."
    if effects and effects[0].reason:
        return effects[0].reason
    if not effects:
        return "A reviewer took this call out of the case."
    words = [decision.reason or ", ".join(decision.reason_codes) for decision in case.decisions]
    return (words[-1] if words else "") or ", ".join(case.reason_codes)


def _approved_effect(action: str, case: Case) -> Steps[Effect | None]:
    """None while waiting may still bring an approval."""
    effects = [effect for effect in case.effects if effect.action == action]
    if case.status == "QUARANTINED":
        raise StillPending(action, case, "It is quarantined until an authority releases it.")
    if taken := next((effect for effect in effects if effect.redeemed), None):
        raise AlreadyRedeemed(action, case, f"Its result: {taken.status.replace('released', 'not yet reported')}.")
    if case.end_reason == "expired" or any(effect.status == "expired" for effect in effects):
        raise Expired(action, case)
    if effects and effects[0].via != "grant":
        reason = f"This domain has ReviewHub deliver {action} to {effects[0].via}. Declare it with `via: grant`."
        yield from _give_up(action, case, reason)
    if case.status in ("RESOLVED", "CANCELLED") or any(effect.status == "blocked" for effect in effects):
        raise Rejected(action, case, _why_refused(case, effects))
    if case.status == "WAITING_EVIDENCE":
        asked = [act["reason"] for act in case.human_decisions if act["decision"] == "REQUEST_EVIDENCE"]
        raise StillPending(action, case, f"More evidence is needed{f': {asked[-1]}' if asked else '.'}")
    if case.status not in ("DECIDED", "EFFECT_PENDING"):
        return None
    if len(effects) != 1:
        yield from _give_up(action, case, f"It was edited to hold {len(effects)} calls to {action}, not one.")
    return effects[0] if case.status == "DECIDED" or effects[0].status == "released" else None


def _look_again(action: str, case: Case, deadline: float) -> Steps[Case]:
    started = time.monotonic()
    if started >= deadline:
        raise StillPending(action, case, next((effect.reason for effect in case.effects if effect.reason), ""))
    latest = case
    with suppress(Unavailable):  # The case outlasts an outage, and so does the wait.
        latest = yield from get_case(case.id, round(min(LONGEST_POLL, deadline - started), 3))
    if latest == case and (rest := min(started + SHORTEST_ROUND, deadline) - time.monotonic()) > 0:
        yield Pause(rest)
    return latest


def until_approved(action: str, case: Case, deadline: float, read: Callable[[Effect], A]) -> Steps[tuple[Case, A]]:
    """`read` gives the arguments to run with, or raises `Unusable`."""
    log.info("%s waits for approval as %s.", action, case.id)
    while not (effect := (yield from _approved_effect(action, case))):
        case = yield from _look_again(action, case, deadline)
    try:
        return case, read(effect)
    except Unusable as error:
        return (yield from _give_up(action, case, f"The edit cannot be run: {error}"))


def until_granted(action: str, case: Case, deadline: float, read: Callable[[Effect], A]) -> Steps[Grant[A]]:
    """The only way to a `Grant`: ReviewHub said yes to this very attempt."""
    attempt = uuid4().hex
    while True:
        case, arguments = yield from until_approved(action, case, deadline, read)
        (effect,) = (effect for effect in case.effects if effect.action == action)
        body = {"action": action, "target": effect.target, "params": effect.params, "attempt": attempt}
        try:
            reply = yield Request("POST", path("review-cases", case.id, "redeem"), body, repeatable=True)
        except Problem as problem:
            if problem.status != 409:
                raise
        else:
            if not isinstance(reply, dict) or reply.get("attempt") != attempt:
                raise Unavailable(f"Something other than ReviewHub answered for the grant of {case.id}.")
            return Grant(case, attempt, arguments)
        case = yield from get_case(case.id)
        yield from _approved_effect(action, case)
        case = yield from _look_again(action, case, deadline)


def _storable(text: str) -> str:
    return text[:LONGEST_DETAIL].replace("\x00", "").encode(errors="replace").decode()


def failure_of(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def report(grant: Grant[Any], *, failed: bool = False, detail: str = "") -> Steps[None]:
    """Never raises, as the call has run and its caller must get what came of it."""
    body = {"status": "failed" if failed else "committed", "attempt": grant.attempt, "detail": _storable(detail)}
    try:
        yield from act_on(grant.case.id, "result", body)
    except ReviewHubError as error:
        log.warning("The result of %s was not reported, so an operator will be asked: %s", grant.case.id, error)


def report_nothing(grant: Grant[Any]) -> None:
    """A result that was not seen is never guessed. Its effect becomes `unknown`."""
    log.warning("The result of %s was not seen, so an operator will be asked.", grant.case.id)
