"""The panel's machine work: seat open cases, claim their calls, and store what comes back."""

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from cases.batches import run_batch
from cases.models import Call, Case
from cases.panel import calling, lookups
from cases.panel.convening import is_obstructed, without_a_panel
from cases.panel.rounds import advance
from cases.panel.seats import Bench
from cases.panel.sitting import Sitting, load_sittings
from cases.vocabulary import IN_SESSION, Status, WaitReason
from cases.work import Work, writing
from reviewers.breaker import Health, Mark
from reviewers.exchange import Answer, CallFailed, Failure
from reviewers.health import note_calls
from reviewers.models import Reviewer
from reviewers.registry import Ask, ask_reviewer, spec_at
from reviewers.spec import Kind
from reviewhub.core.flights import Flight
from reviewhub.core.lanes import BATCH, CallingLane
from reviewhub.core.races import retried


def _unseated() -> QuerySet[Case]:
    return Case.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()), status=Status.OPEN)


def _due_calls() -> QuerySet[Call]:
    return Call.objects.filter(due_at__lte=timezone.now())


def _slots() -> dict[str, int]:
    """For each queue that has something due. The slots of one reviewer or search endpoint are never another's."""
    if not _due_calls().exists():
        return {}
    due = Reviewer.objects.filter(Exists(_due_calls().filter(queue=OuterRef("id"))))
    slots = {}
    for name, version, health in due.values_list("id", "version_id", "health"):
        spec = spec_at(version)
        # Nothing will be sent for these, so they need no slot.
        unsent = Health(health).cut_off or spec.kind == Kind.EXTERNAL or not spec.enabled
        slots[name] = spec.slots + BATCH * unsent
    return slots | dict.fromkeys(lookups.queues_of(_due_calls()), lookups.SLOTS)


def settle(work: Work, results: Sequence[tuple[Call, Any]]) -> None:
    """Store results for calls whose cases are locked and loaded, tell the breakers, and move those panels on."""
    marks: list[tuple[str, Mark]] = []
    by_case: dict[int, list[Call]] = defaultdict(list)
    for call, result in results:
        by_case[call.case_id].append(call)
        if mark := _settle_call(work, work.cases[call.case_id], call, result):
            marks.append((call.queue, mark))
    for case_id, calls in by_case.items():
        calling.record_calls(work, work.cases[case_id], calls)
    advance(work, [case for case_id in by_case if (case := work.cases[case_id]).status in IN_SESSION])
    work.after_writing.append(partial(note_calls, marks, work.now))


def _settle_call(work: Work, case: Case, call: Call, result: Any) -> Mark | None:
    match result:
        case Answer():
            return calling.answer(work, case, call, result)
        case list():
            calling.found(work, case, call, result)
        case str():
            calling.drop(work, case, call, result)
        case CallFailed():
            return calling.fail(work, case, call, result)
        case TimeoutError():
            return calling.fail(work, case, call, CallFailed(Failure.TIMEOUT, f"no answer within {call.timeout:g} s"))
        case _:
            detail = f"the call ended with an unexpected {type(result).__name__}"
            return calling.fail(work, case, call, CallFailed(Failure.INVALID, detail))
    return None


class PanelLane(CallingLane):
    model = Call

    def __init__(self, ask: Ask = ask_reviewer) -> None:
        super().__init__()
        self._ask = ask

    def is_due(self) -> bool:
        return _unseated().exists() or _due_calls().exists()

    def work(self) -> bool:
        claimed = run_batch(lambda: self.draw_rows(_due_calls(), _slots()), self._claim, set_aside)
        if self.puts_off_cases(claimed):
            return True
        return run_batch(lambda: self.draw_cases(_unseated()), self._seat, set_aside) or claimed

    def _seat(self, work: Work, case_ids: Sequence[int]) -> None:
        cases = work.lock(case_ids)
        load_sittings(work, cases)
        work.lock_loads(case.domain_id for case in cases)
        advance(work, cases)
        starting: Counter[str] = Counter()

        def can_start(call: Call) -> bool:
            is_new = call._state.adding and call.seat >= 0
            return is_new and self.takes_at_once(call.queue, call.domain_id, spec_at(call.version).slots, starting)

        self._launch(work, cases, can_start)

    def _claim(self, work: Work, case_ids: Sequence[int]) -> None:
        cases = work.lock(case_ids)
        load_sittings(work, cases)
        self._launch(work, cases, lambda call: call.id in self.drawn)

    def _launch(self, work: Work, cases: Sequence[Case], chosen: Callable[[Call], bool]) -> None:
        flights, ended = [], []
        for case in cases:
            sitting = Sitting(work, case)
            for call in sitting.all_calls:
                if call.due_at and call.due_at <= work.now and chosen(call):
                    flight = self._start(sitting, call)
                    if isinstance(flight, Flight):
                        flights.append(flight)
                    else:
                        ended.append((call, flight))
        if ended:
            settle(work, ended)
        transaction.on_commit(partial(self.airspace.launch, flights))

    def _start(self, sitting: Sitting, call: Call) -> Flight | CallFailed | str:
        """The call's flight; or its failure; or if it is not to be made at all, why not."""
        work, case = sitting.work, sitting.case
        if call.lease:
            return CallFailed(Failure.LOST, "the worker stopped during the call")
        if case.status not in IN_SESSION or call.revision != case.revision or case.is_expired(work.now):
            return ""
        if is_obstructed(work, case):
            return ""
        send: Callable[[], Awaitable[Any]]
        if call.seat < 0:
            if (endpoint := lookups.endpoint_for(sitting, call)) is None:
                return calling.UNAVAILABLE
            send = partial(lookups.search, endpoint, case.label, call.body["query"])
        else:
            spec, today = spec_at(call.version), Bench.of(work).current(case, call.version)
            if today is None or not today.can_answer_for(call.version, spec):
                return calling.UNAVAILABLE
            if spec.kind == Kind.EXTERNAL:
                return CallFailed(Failure.TIMEOUT, "no review was posted before the deadline")
            brief = sitting.brief(call.role, call.version, call.round)
            if spec.max_input_chars and (size := len(brief.model_dump_json())) > spec.max_input_chars:
                return CallFailed(Failure.TOO_LONG, f"the brief has {size:,} characters, and it is never cut")
            send = partial(self._ask, call.version, spec, brief)
        call.take(work.now)
        call.state = Call.State.RUNNING
        return Flight(call.lease, call.queue, case.id, send, call.timeout)

    @retried
    def store(self, flights: Sequence[Flight]) -> None:
        with writing() as work:
            cases = work.lock([flight.case_id for flight in flights])
            load_sittings(work, cases)
            calls = {call.lease: call for case in cases for call in work.of(case, Call)}
            # A call whose lease another worker has taken is already counted as lost.
            own = [(calls[flight.lease], flight) for flight in flights if flight.lease in calls]
            for call, flight in own:
                call.seconds = round(min(flight.seconds, call.timeout), 3)
            settle(work, [(call, flight.result) for call, flight in own])


@retried
def set_aside(case_id: int) -> None:
    """A case that makes a step fail goes to people, so that it blocks no other."""
    with writing() as work:
        (case,) = work.lock([case_id])
        calling.abandon(work, case, [call for call in work.of(case, Call) if call.is_open])
        if case.status == Status.OPEN or case.status in IN_SESSION:
            without_a_panel(work, case, WaitReason.SYSTEM_FAULT, "fault")
