"""A Celery worker and its beat, as threads. `worker` and a `serve` without Redis both run this."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import beat
from celery.worker import WorkController, state
from django.db import close_old_connections

from reviewhub.core import leases, wake
from reviewhub.core.errors import Problem
from reviewhub.tasks import lanes
from reviewhub.tasks.app import PUMP, SWEEP, app, publish
from reviewhub.tasks.outage import Outage

logger = logging.getLogger(__name__)

_outages = {name: Outage(logger, f"The {name} lane") for name in lanes.LANES}
_sweeping = Outage(logger, "Looking for due work")


@contextmanager
def _using_database(outage: Outage) -> Iterator[None]:
    with outage.tolerated():
        try:
            yield
        finally:
            close_old_connections()


@app.task(name=PUMP)
def pump(lane: str) -> None:
    with _using_database(_outages[lane]):
        lanes.LANES[lane].pump()


@app.task(name=SWEEP)
def sweep() -> None:
    with _using_database(_sweeping):
        lanes.sweep()
        leases.outages.note_contact()


class LocalScheduler(beat.Scheduler):
    """Runs a periodic task where it falls due. Sent through Redis, sweeps would pile up behind a busy worker."""

    producer: Any = None

    def apply_entry(self, entry: beat.ScheduleEntry, producer: Any = None) -> None:
        app.tasks[str(entry.task)].run()


@contextmanager
def working(on_failure: Callable[[], object]) -> Iterator[None]:
    """Works until the block ends, then finishes what is in flight. `on_failure` is called if Celery gives up first."""
    wake.connect(publish)
    leases.outages.note_contact()
    worker = WorkController(
        app=app,
        pool_cls="threads",
        # The spare threads take the wake-ups for lanes that are already running.
        concurrency=len(lanes.LANES) + 2,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    clock = beat.Service(app, max_interval=1, scheduler_cls=LocalScheduler)
    ending, failed = threading.Event(), threading.Event()

    def run(service: Callable[[], object]) -> None:
        try:
            service()
        finally:
            if not ending.is_set():
                failed.set()
                on_failure()

    consuming = threading.Thread(target=run, args=[worker.start], name="celery", daemon=True)
    consuming.start()
    threading.Thread(target=run, args=[clock.start], name="beat", daemon=True).start()
    try:
        yield
    finally:
        ending.set()
        clock.stop()
        for lane in lanes.LANES.values():
            lane.stop()
        state.should_stop = 0  # type: ignore[assignment]
        # The consumer looks at that flag only between messages.
        for name in lanes.LANES:
            publish(name)
        consuming.join()
    if failed.is_set():
        raise Problem("The Celery worker stopped by itself; the log above says why.")
