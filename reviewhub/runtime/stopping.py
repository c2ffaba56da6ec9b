"""SIGTERM and Ctrl+C ask a process to finish what it is doing. Leases make it safe not to wait for long."""

import logging
import os
import signal
import threading
from collections.abc import Callable

logger = logging.getLogger(__name__)

GRACE_SECONDS = 25


def on_stop_signal(stop: Callable[[], object]) -> None:
    def ask_to_stop(*_: object) -> None:
        _handle_signals(_leave_now)
        deadline = threading.Timer(GRACE_SECONDS, _leave_now)
        deadline.daemon = True
        deadline.start()
        stop()

    _handle_signals(ask_to_stop)


def _handle_signals(handler: Callable[..., None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)


def _leave_now(*_: object) -> None:
    logger.warning("Stopped without waiting. Unfinished work is taken up again when its lease ends.")
    os._exit(0)
