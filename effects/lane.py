"""The effects' machine work: empty the outbox, deliver what is due, and store what the destinations say."""

import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from functools import partial

import orjson
from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from cases.batches import run_batch
from cases.lifecycle import set_disposition
from cases.models import Case
from cases.vocabulary import Disposition
from cases.work import Work, writing
from effects.models import GRANT_QUEUE, Attempt, Effect
from effects.outcomes import State, approved_form, conclude_case, set_status
from effects.release import load_for_gate, pass_gate, release
from effects.webhooks import Result, Sent, send_webhook, sent_by, wait_after
from policies.models import DestinationEntry
from policies.pack import Destination
from reviewhub.core.changes import SYSTEM
from reviewhub.core.flights import Flight
from reviewhub.core.lanes import BATCH, CallingLane
from reviewhub.core.races import retried

Send = Callable[[Destination, str, bytes], Awaitable[Sent]]
DOUBT = {Result.ERROR: Effect.Doubt.ERROR, Result.NO_ANSWER: Effect.Doubt.SILENCE}


def _outbox() -> QuerySet[Case]:
    return Case.objects.filter(outbox_at__isnull=False)


def _due_effects() -> QuerySet[Effect]:
    return Effect.objects.filter(due_at__lte=timezone.now())


def _slots() -> dict[str, int]:
    """For each queue that has something due."""
    due = DestinationEntry.objects.filter(Exists(_due_effects().filter(queue=OuterRef("id"))))
    slots = {entry.id: Destination.model_validate(entry.document).concurrency for entry in due}
    return slots | {GRANT_QUEUE: BATCH} if _due_effects().filter(queue=GRANT_QUEUE).exists() else slots


def _is_under_way(attempt: Attempt, effect: Effect) -> bool:
    return (attempt.effect_id, attempt.number) == (effect.key, effect.attempts) and not attempt.finished_at


def _finish_attempt(work: Work, case: Case, effect: Effect, sent: Sent) -> None:
    attempt = next(row for row in work.of(case, Attempt) if _is_under_way(row, effect))
    attempt.finished_at, attempt.result = work.now, sent.result.value
    attempt.http_status, attempt.detail = sent.http_status, sent.detail
    effect.doubt = max(effect.doubt, DOUBT.get(sent.result, Effect.Doubt.NONE))
    destination = work.policy_today(case.domain_id).destinations.get(effect.via)
    tries = effect.attempts - effect.attempts_before_retry
    if sent.result == Result.DELIVERED:
        set_status(work, case, effect, State.COMMITTED, covers=[attempt])
    elif sent.result == Result.REFUSED:
        # A refusal now does not tell what became of an attempt that was never answered.
        unsure = effect.doubt == Effect.Doubt.SILENCE
        set_status(work, case, effect, State.UNKNOWN if unsure else State.FAILED, sent.detail, covers=[attempt])
    elif destination and tries >= destination.max_attempts:
        set_status(work, case, effect, State.UNKNOWN, f"Gave up after {tries} tries. {sent.detail}", covers=[attempt])
    else:
        effect.reason, effect.updated_at = sent.detail, work.now
        effect.let_go(work.now + timedelta(seconds=wait_after(tries, sent.retry_after)))
        work.record(case, "effect.attempted", SYSTEM, [attempt], key=effect.key, result=attempt.result)


class EffectLane(CallingLane):
    model = Effect

    def __init__(self, send: Send = send_webhook) -> None:
        super().__init__()
        self._send = send

    def is_due(self) -> bool:
        return _outbox().exists() or _due_effects().exists()

    def work(self) -> bool:
        claimed = run_batch(lambda: self.draw_rows(_due_effects(), _slots()), self._claim, set_aside)
        if self.puts_off_cases(claimed):
            return True
        return run_batch(lambda: self.draw_cases(_outbox()), self._release, set_aside) or claimed

    def _release(self, work: Work, case_ids: Sequence[int]) -> None:
        cases = work.lock(case_ids)
        release(work, cases)
        starting: Counter[str] = Counter()

        def can_start(effect: Effect) -> bool:
            destination = work.policy_today(effect.domain_id).destinations.get(effect.via)
            if destination is None or not effect._state.adding:
                return False
            return self.takes_at_once(effect.queue, effect.domain_id, destination.concurrency, starting)

        self._launch(work, cases, can_start)

    def _claim(self, work: Work, case_ids: Sequence[int]) -> None:
        cases = work.lock(case_ids)
        load_for_gate(work, cases)
        self._launch(work, cases, lambda effect: effect.key in self.drawn)

    def _launch(self, work: Work, cases: Sequence[Case], chosen: Callable[[Effect], bool]) -> None:
        flights = []
        for case in cases:
            for effect in work.of(case, Effect):
                if effect.due_at and effect.due_at <= work.now and chosen(effect):
                    flights += self._start(work, case, effect)
            conclude_case(work, case)
        transaction.on_commit(partial(self.airspace.launch, flights))

    def _start(self, work: Work, case: Case, effect: Effect) -> list[Flight]:
        if effect.redeemed_by:
            set_status(work, case, effect, State.UNKNOWN, "Its grant was redeemed, and no result was reported.")
        elif effect.lease:
            _finish_attempt(work, case, effect, Sent(Result.NO_ANSWER, "The worker stopped during the delivery."))
        elif pass_gate(work, case, effect) and not effect.is_grant:
            destination = work.policy_today(case.domain_id).destinations[effect.via]
            effect.take(work.now)
            effect.attempts += 1
            place = {"effect_id": effect.key, "case_id": case.id, "number": effect.attempts}
            work.add(Attempt(**place, kind="delivery", actor=SYSTEM, started_at=work.now))
            send = partial(self._send_if_fresh, time.monotonic(), destination, effect.key, _payload(work, case, effect))
            return [Flight(effect.lease, effect.queue, case.id, send, destination.timeout)]
        return []

    async def _send_if_fresh(self, passed_at: float, destination: Destination, key: str, body: bytes) -> Sent:
        """A worker that stood still after the gate must not act on what the gate said then."""
        if time.monotonic() - passed_at > settings.LEASE_SECONDS:
            return Sent(Result.NOT_TAKEN, "The worker was held up, so nothing was sent.")
        return await self._send(destination, key, body)

    @retried
    def store(self, flights: Sequence[Flight]) -> None:
        with writing() as work:
            cases = work.lock([flight.case_id for flight in flights])
            load_for_gate(work, cases)
            work.load_of(cases, Attempt)
            for flight in flights:
                case = work.cases[flight.case_id]
                # If another worker has taken the lease, it sends again under the same key.
                for effect in [effect for effect in work.of(case, Effect) if effect.lease == flight.lease]:
                    _finish_attempt(work, case, effect, sent_by(flight))
            for case in cases:
                conclude_case(work, case)


def _payload(work: Work, case: Case, effect: Effect) -> bytes:
    """The same bytes on every attempt."""
    approved = approved_form(work, case, effect)
    data = {"key": effect.key, "case_id": case.label, "decision_version": effect.decision_version}
    data |= {name: approved[name] for name in ("action", "target", "params", "undoes") if name in approved}
    return orjson.dumps(
        {"type": "effect.commit", "timestamp": effect.created_at, "data": data}, option=orjson.OPT_UTC_Z
    )


@retried
def set_aside(case_id: int) -> None:
    """A case that makes a step fail runs nothing more until an operator has looked."""
    with writing() as work:
        (case,) = work.lock([case_id])
        for effect in work.of(case, Effect):
            if effect.is_live:
                status = State.UNKNOWN if effect.attempts else State.FAILED
                effect.doubt = Effect.Doubt.SILENCE if effect.is_out else effect.doubt
                set_status(work, case, effect, status, "A fault in ReviewHub stopped this. The log has the cause.")
        set_disposition(work, case, Disposition.UNKNOWN_RECONCILE, "a fault in the effect gate", "operator")
        case.outbox_at = None
