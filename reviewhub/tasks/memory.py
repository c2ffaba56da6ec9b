"""Kombu's in-memory transport, waiting for a message where the original polls: no delay, and no CPU when idle."""

from typing import Any

from kombu.transport import memory

WAIT_SECONDS = 0.5


class Channel(memory.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        return self._queue_for(queue).get(timeout=WAIT_SECONDS)


class Transport(memory.Transport):
    Channel = Channel
    polling_interval = None
