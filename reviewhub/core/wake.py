"""Tell workers that the database holds work. A wake-up may be lost: the sweep finds the same work a moment later."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import transaction

# The first wake-up leaves at once. Those that follow within this time leave as one, so that work forms batches.
QUIET_SECONDS = 0.1

log = logging.getLogger(__name__)


class _Waker:
    def __init__(self) -> None:
        self.send: Callable[[str], None] | None = None
        self._lanes: set[str] = set()
        self._sent_at: dict[str, float] = {}
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def note(self, lane: str) -> None:
        if self.send is None or lane in self._lanes:
            return
        with self._changed:
            self._lanes.add(lane)
            self._changed.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="waker", daemon=True)
                self._thread.start()

    def _next_lane(self) -> str:
        with self._changed:
            while True:
                self._changed.wait_for(lambda: self._lanes)
                lane = min(self._lanes, key=lambda name: self._sent_at.get(name, 0))
                pause = self._sent_at.get(lane, 0) + QUIET_SECONDS - time.monotonic()
                if pause <= 0:
                    self._lanes.remove(lane)
                    self._sent_at[lane] = time.monotonic()
                    return lane
                self._changed.wait(pause)

    def _run(self) -> None:
        while lane := self._next_lane():
            try:
                if self.send:
                    self.send(lane)
            except Exception as error:
                log.warning("Could not wake the %s lane: %s", lane, error)


_waker = _Waker()


def connect(send: Callable[[str], None] | None) -> None:
    _waker.send = send


def wake(lane: str) -> None:
    transaction.on_commit(partial(_waker.note, lane))
