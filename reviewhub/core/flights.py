"""Calls to the outside, each with its own time-out, on one event loop so that hundreds can wait at once."""

import asyncio
import threading
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any


@asynccontextmanager
async def _time_limit(seconds: float) -> AsyncIterator[None]:
    """If this process stood still at the deadline, the answer may be waiting unread. It gets the delay once more."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds
    async with asyncio.timeout(None) as limit:
        alarm = loop.call_at(deadline, lambda: limit.reschedule(loop.time() + min(loop.time() - deadline, seconds)))
        try:
            yield
        finally:
            alarm.cancel()


@dataclass(eq=False, slots=True)
class Flight:
    lease: str
    queue: str
    case_id: int
    call: Callable[[], Awaitable[Any]]
    timeout: float
    result: Any = None  # What the call returned, or the exception that it raised.
    seconds: float = 0.0

    async def fly(self) -> None:
        started = time.monotonic()
        try:
            async with _time_limit(self.timeout):
                self.result = await self.call()
        except Exception as error:
            self.result = error
        self.seconds = time.monotonic() - started


@cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="flights", daemon=True).start()
    return loop


_starting = threading.Lock()


def shared_loop() -> asyncio.AbstractEventLoop:
    with _starting:
        return _start_loop()


def fly_now(flights: Sequence[Flight]) -> None:
    """Make the calls and wait for them, for the few callers that are not lanes."""
    for future in [asyncio.run_coroutine_threadsafe(flight.fly(), shared_loop()) for flight in flights]:
        future.result()


class Airspace:
    """One lane's calls, from their start until their results are stored. Only the lane's thread uses it."""

    def __init__(self, on_landing: Callable[[], None]) -> None:
        self.held: set[Flight] = set()
        self.in_queue: Counter[str] = Counter()
        self._on_landing = on_landing
        self._landed: deque[Flight] = deque()
        self._tasks: set[asyncio.Task[None]] = set()

    def launch(self, flights: Sequence[Flight]) -> None:
        if flights:
            self.held.update(flights)
            self.in_queue.update(flight.queue for flight in flights)
            shared_loop().call_soon_threadsafe(self._start, flights)

    def _start(self, flights: Sequence[Flight]) -> None:
        for flight in flights:
            task = asyncio.ensure_future(self._fly(flight))
            self._tasks.add(task)  # The loop itself holds tasks only weakly.
            task.add_done_callback(self._tasks.discard)

    async def _fly(self, flight: Flight) -> None:
        await flight.fly()
        self._landed.append(flight)
        # Deferred, so that answers which are ready together are stored together.
        if len(self._landed) == 1:
            asyncio.get_running_loop().call_soon(self._on_landing)

    def landed(self) -> list[Flight]:
        """They stay here until `forget`, so that an outage of the database loses no answer."""
        return list(self._landed.copy())

    def forget(self, flights: Sequence[Flight]) -> None:
        for flight in flights:
            self._landed.popleft()
            self.held.remove(flight)
            self.in_queue[flight.queue] -= 1
