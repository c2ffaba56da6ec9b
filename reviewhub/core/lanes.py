"""A lane is one kind of machine work. A wake-up pumps it until the database holds nothing more for it."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.conf import settings
from django.db import close_old_connections
from django.db.models import QuerySet

from reviewhub.core.flights import Airspace, Flight
from reviewhub.core.leases import HoldUps, Leased, Turns, claimable, outages, renew
from reviewhub.core.races import OUTAGE, together_or_singly

BATCH = 100
CASES = ":cases"
QUICK_ANSWER_SECONDS = 0.02
# A lane that has been idle works at once. Under a steady stream it keeps to this pace, so that batches form.
PACE_SECONDS = 0.2
BURST = 8
MOST_PUT_OFF = 3

log = logging.getLogger(__name__)


class Lane(ABC):
    def __init__(self) -> None:
        self._woken = False
        self._stopping = False
        self._running = threading.Lock()
        self._stirred = threading.Event()
        self._rested_at = 0.0
        self._hold_ups = HoldUps()

    @abstractmethod
    def is_due(self) -> bool:
        """Whether the sweep should wake this lane."""

    @abstractmethod
    def work(self) -> bool:
        """Do one batch of what is due, and say whether there was any."""

    def tend(self) -> bool:
        """Look after calls in flight, and say whether any has ended."""
        return False

    @property
    def in_flight(self) -> bool:
        return False

    @property
    def is_behind(self) -> bool:
        """Whether the last batch may have left some of what was due."""
        return True

    def pump(self) -> None:
        self._woken = True
        self._stirred.set()
        while self._woken and not self._stopping and self._running.acquire(blocking=False):
            try:
                self._run()
            finally:
                self._running.release()

    def stop(self) -> None:
        self._stopping = True
        self._stirred.set()

    def _keep_pace(self) -> None:
        now = time.monotonic()
        self._rested_at = max(self._rested_at, now) + PACE_SECONDS
        time.sleep(max(self._rested_at - now - BURST * PACE_SECONDS, 0))

    def _run(self) -> None:
        more = False
        while True:
            self._stirred.clear()
            began = time.monotonic()
            try:
                more = (self.tend() and self.is_behind) or more
                if self._woken and not more:
                    self._keep_pace()
                woken, self._woken = self._woken, False
                more = (more or woken) and not self._stopping and self.work() and self.is_behind
            except Exception as error:
                log.error("%s is interrupted: %s", type(self).__name__, error, exc_info=not isinstance(error, OUTAGE))
                more = self._woken = False
            self._hold_ups.note_step(began)
            if more and not self.in_flight:
                continue
            close_old_connections()  # Back to the pool: none is held while calls are out.
            if not self.in_flight:
                return
            # With more to do, wait only for answers that come at once, as storing them frees their slots.
            self._stirred.wait(QUICK_ANSWER_SECONDS if more else min(1, settings.LEASE_SECONDS / 6))


class CallingLane(Lane):
    """A lane whose rows each stand for a call to the outside."""

    model: type[Leased] | None = None

    def __init__(self) -> None:
        super().__init__()
        self.airspace = Airspace(self._stirred.set)
        self.drawn: set[Any] = set()
        self.crowded: set[str] = set()  # The queues with rows that are due and may have found no slot.
        self._turns: dict[str, Turns] = defaultdict(Turns)
        self._renewed_at = time.monotonic()
        self._put_off = 0

    @abstractmethod
    def store(self, flights: Sequence[Flight]) -> None:
        """Write the results of finished calls in one transaction."""

    @property
    def in_flight(self) -> bool:
        return bool(self.airspace.held)

    @property
    def is_behind(self) -> bool:
        return bool(self.crowded)

    def puts_off_cases(self, claimed: bool) -> bool:
        """With the slots just filled, new rows could not start at once, and would each be read and written twice."""
        self._put_off = self._put_off + 1 if claimed and self.crowded and self._put_off < MOST_PUT_OFF else 0
        return bool(self._put_off)

    def draw_cases(self, waiting: QuerySet[Any]) -> list[int]:
        """Lock a batch of the cases that have no rows to call yet."""
        case_ids = [case_id for _, case_id in self._turns[CASES].draw(waiting, BATCH, "id")]
        if len(case_ids) == BATCH:
            self.crowded.add(CASES)
        return case_ids

    def draw_rows(self, due: QuerySet[Any], slots: Mapping[str, int]) -> list[int]:
        """Lock as many due rows of each queue as it has free slots. Returns their cases; `drawn` has their keys."""
        self.drawn, self.crowded, case_ids = set(), set(), []
        due = claimable(due, max(outages.grace, self._hold_ups.grace))
        for queue, most in slots.items():
            free = min(most - self.airspace.in_queue[queue], BATCH)
            # Naming a column of the case locks the case too, so a row never changes without its case.
            columns = ("pk", "case_id", "case__status")
            drawn = self._turns[queue].draw(due.filter(queue=queue), free, *columns) if free > 0 else []
            if len(drawn) >= free:
                self.crowded.add(queue)
            self.drawn.update(row[1] for row in drawn)
            case_ids += [row[2] for row in drawn]
        return case_ids

    def takes_at_once(self, queue: str, domain: str, slots: int, starting: Counter[str]) -> bool:
        """Whether a new row may start in the transaction that makes it: it has a slot, and jumps no queue."""
        if queue in self.crowded or self.airspace.in_queue[queue] + starting[queue] >= slots:
            self.crowded.add(queue)
            return False
        starting[queue] += 1
        self._turns[queue].count_turn(domain)
        return True

    def tend(self) -> bool:
        if landed := self.airspace.landed():
            # A result that cannot be stored is given up. Its lease runs out, as if the worker had died.
            together_or_singly(self.store, landed)
            self.airspace.forget(landed)
        if not self.in_flight:
            self._renewed_at = time.monotonic()
        elif self.model and time.monotonic() - self._renewed_at > settings.LEASE_SECONDS / 3:
            renew(self.model, [(flight.case_id, flight.lease) for flight in self.airspace.held])
            self._renewed_at = time.monotonic()
        if self.airspace.landed():
            self._stirred.set()
        return bool(landed)
