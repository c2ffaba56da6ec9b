"""A lane is one kind of machine work. A wake-up pumps it until the database holds nothing more for it."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence

from django.conf import settings
from django.db import close_old_connections

from reviewhub.core.flights import Airspace, Flight
from reviewhub.core.leases import Leased, renew
from reviewhub.core.races import OUTAGE, together_or_singly

BATCH = 200
# A lane that has been idle works at once. Under a steady stream it keeps to this pace, so that batches form.
PACE_SECONDS = 0.2
BURST = 8

log = logging.getLogger(__name__)


class Lane(ABC):
    def __init__(self) -> None:
        self._woken = False
        self._stopping = False
        self._running = threading.Lock()
        self._stirred = threading.Event()
        self._rested_at = 0.0

    @abstractmethod
    def is_due(self) -> bool:
        """Whether the sweep should wake this lane."""

    @abstractmethod
    def work(self) -> bool:
        """Do one batch of what is due, and say whether there may be more."""

    def tend(self) -> bool:
        """Look after calls in flight, and say whether that may have made more work possible."""
        return False

    @property
    def in_flight(self) -> bool:
        return False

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

    def _paced_work(self) -> bool:
        now = time.monotonic()
        self._rested_at = max(self._rested_at, now) + PACE_SECONDS
        if (pause := self._rested_at - now - BURST * PACE_SECONDS) > 0:
            time.sleep(pause)
        return self.work()

    def _run(self) -> None:
        more = False
        while True:
            self._stirred.clear()
            woken, self._woken = self._woken, False
            try:
                more = (self.tend() or more or woken) and not self._stopping and self._paced_work()
            except Exception as error:
                log.error("%s is interrupted: %s", type(self).__name__, error, exc_info=not isinstance(error, OUTAGE))
                more = False
            if more:
                continue
            close_old_connections()  # Back to the pool: none is held while calls are out.
            if not self.in_flight:
                return
            self._stirred.wait(min(1, settings.LEASE_SECONDS / 6))


class CallingLane(Lane):
    """A lane whose rows each stand for a call to the outside."""

    model: type[Leased] | None = None

    def __init__(self) -> None:
        super().__init__()
        self.airspace = Airspace(self._stirred.set)
        self._renewed_at = time.monotonic()

    @abstractmethod
    def store(self, flights: Sequence[Flight]) -> None:
        """Write the results of finished calls in one transaction."""

    @property
    def in_flight(self) -> bool:
        return bool(self.airspace.held)

    def tend(self) -> bool:
        if landed := self.airspace.landed():
            # A result that cannot be stored is given up. Its lease runs out, as if the worker had died.
            together_or_singly(self.store, landed)
            self.airspace.forget(landed)
        if not self.in_flight:
            self._renewed_at = time.monotonic()
        elif self.model and time.monotonic() - self._renewed_at > settings.LEASE_SECONDS / 3:
            renew(self.model, [(flight.key, flight.lease) for flight in self.airspace.held])
            self._renewed_at = time.monotonic()
        if self.airspace.landed():
            self._stirred.set()
        return bool(landed)
