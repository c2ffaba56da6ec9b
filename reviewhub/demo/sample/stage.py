"""The real intake, lanes and decisions under a clock that is set back. Only the answers from outside are scripted."""

import heapq
import random
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import count
from typing import Any

import orjson
from django.db.models import Min
from django.utils import timezone

from cases.intake.receiving import receive_signals
from cases.models import Case
from cases.panel.lane import PanelLane
from cases.people.decisions import decide_case
from cases.people.request import DecisionRequest
from cases.timers import due_timers, ring_timers
from effects.lane import EffectLane
from effects.models import Effect
from effects.webhooks import Result, Sent
from policies.access import Access
from policies.pack import Destination
from reviewers.exchange import Answer, Brief, CallFailed, Failure, Review, Usage, Verdict
from reviewers.labels import count_labels
from reviewers.spec import ReviewerSpec
from reviewhub.core.errors import Problem
from reviewhub.core.flights import Flight
from reviewhub.core.lanes import CallingLane
from reviewhub.demo.roster import SCRIPTED

# For each reviewer, one line, or one for each round. The last is repeated in later rounds.
Script = dict[str, Any]
TIMES_OUT = "times out"
ANSWERS_OF_DESTINATION = {
    "refuses": Sent(Result.REFUSED, "The scripted destination answered 422.", 422),
    "is silent": Sent(Result.NO_ANSWER, "No answer within 15 s."),
}
DELIVERED = Sent(Result.DELIVERED, http_status=200)
OF_THE_ARGUMENT = ("says", "cites", "type", "answers")


def _review(line: dict[str, Any]) -> Review:
    """A line is such as {oppose: 0.9, says: ..., cites: [E1]}, with any other field of a review."""
    verdict = next(verdict for verdict in Verdict if verdict in line)
    cited = line.get("cites", [])
    argument = {"position": verdict, "claim": line["says"], "evidence_ids": cited, "answers": line.get("answers")}
    rest = {key: value for key, value in line.items() if key not in (verdict, *OF_THE_ARGUMENT)}
    arguments = [argument | {"type": line.get("type", "FACTUAL")}]
    return Review.model_validate(
        {"verdict": verdict, "confidence": line[verdict], "evidence_used": cited, "arguments": arguments, **rest}
    )


class _TimedPanel(PanelLane):
    """A script answers at once, which would leave the charts of latency flat."""

    pass_time: Callable[[float], object]

    def store(self, flights: Sequence[Flight]) -> None:
        for flight in flights:
            answer = flight.result
            flight.seconds = answer.usage.output_tokens / 70 if isinstance(answer, Answer) else flight.timeout
        self.pass_time(max((flight.seconds for flight in flights if isinstance(flight.result, Answer)), default=0))
        super().store(flights)


class Stage:
    def __init__(self, accounts: dict[str, Access], set_clock: Callable[[datetime], object]) -> None:
        self.accounts = accounts
        self.scripts: dict[str, Script] = {}  # By statement.
        self.troubles: dict[str, str] = {}  # What the destination does, by an effect's target.
        self._set_clock = set_clock
        self._planned: list[tuple[datetime, int, Callable[[], object]]] = []
        self._order = count()
        self._panel, self._effects = _TimedPanel(self._ask), EffectLane(self._send)
        self._panel.pass_time = lambda seconds: set_clock(timezone.now() + timedelta(seconds=seconds))

    def at(self, moment: datetime, step: Callable[[], object]) -> None:
        heapq.heappush(self._planned, (moment, next(self._order), step))

    def after(self, minutes: float, step: Callable[[], object]) -> None:
        self.at(timezone.now() + timedelta(minutes=minutes), step)

    def play_until(self, end: datetime) -> None:
        while self._planned and self._planned[0][0] <= end:
            moment, _, step = heapq.heappop(self._planned)
            self._advance_to(moment)
            step()
        self._advance_to(end)
        count_labels()

    def _advance_to(self, moment: datetime) -> None:
        while (deadline := self._next_deadline()) and deadline <= moment:
            self._set_clock(max(deadline, timezone.now()))
            if due_timers().exists():
                ring_timers()
                self.review()
            self.deliver()
        self._set_clock(max(moment, timezone.now()))

    def _next_deadline(self) -> datetime | None:
        timer = Case.objects.filter(timer_at__isnull=False).aggregate(at=Min("timer_at"))["at"]
        retry = Effect.objects.filter(due_at__isnull=False).aggregate(at=Min("due_at"))["at"]
        return min(filter(None, (timer, retry)), default=None)

    def send(self, sender: str, signals: Sequence[dict[str, Any]]) -> list[int]:
        """Returns the case of each signal that has one."""
        case_ids = []
        for answer in receive_signals(self.accounts[sender], signals):
            if isinstance(answer, Problem):
                raise answer
            case_ids += [answer.case_number] if answer.case_number else []
        return case_ids

    def decide(self, person: str, case: Case, decision: str, reason: str, **more: Any) -> None:
        request = {"decision": decision, "revision": case.revision, "reason": reason, **more}
        decide_case(self.accounts[person], case.label, DecisionRequest.model_validate(request))

    def review(self) -> None:
        count_labels()
        self._run(self._panel)

    def deliver(self) -> None:
        self._run(self._effects)

    def deliver_and_crash(self) -> None:
        """A worker sends what is due and never stores the answer. Another takes over when its lease ends."""
        EffectLane(self._send).work()

    def _run(self, lane: CallingLane) -> None:
        while lane.is_due():
            lane.work()
            while len(lane.airspace.landed()) < len(lane.airspace.held):
                time.sleep(0.0002)
            lane.tend()

    async def _ask(self, version: str, spec: ReviewerSpec, brief: Brief) -> Answer:
        lines = self.scripts[brief.statement][spec.id.removeprefix(SCRIPTED)]
        line = lines[: brief.round][-1] if isinstance(lines, list) else lines
        if line == TIMES_OUT:
            raise CallFailed(Failure.TIMEOUT, f"no answer within {spec.seconds_allowed:g} s")
        length = random.Random(f"{brief.statement}{spec.id}{brief.round}").randint(120, 420)
        return Answer(_review(line), Usage(700 + 250 * len(brief.evidence) + 90 * len(brief.arguments), length))

    async def _send(self, destination: Destination, key: str, body: bytes) -> Sent:
        return ANSWERS_OF_DESTINATION.get(self.troubles.get(orjson.loads(body)["data"]["target"], ""), DELIVERED)
