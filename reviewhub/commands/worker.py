import gc
from queue import SimpleQueue
from typing import Any

from django.conf import settings

from reviewhub.commands.base import HubCommand
from reviewhub.core.errors import Invalid
from reviewhub.runtime.stopping import on_stop_signal


class Command(HubCommand):
    help = "Run workers and timers, with Redis. Any number may run."

    def handle(self, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise Invalid("REVIEWHUB_REDIS_URL is not set. Without Redis, `reviewhub serve` runs the workers itself.")

        from reviewhub.tasks.app import why_redis_is_unreachable
        from reviewhub.tasks.worker import working

        if reason := why_redis_is_unreachable():
            raise Invalid(reason)
        # Unlike an Event, this queue is safe to use from a signal handler.
        stops: SimpleQueue[None] = SimpleQueue()
        on_stop_signal(lambda: stops.put(None))
        with working(on_failure=lambda: stops.put(None)):
            gc.freeze()
            print("ReviewHub is working (Ctrl+C stops it)", flush=True)
            stops.get()
