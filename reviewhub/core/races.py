"""Losing a race is normal: constraints decide it, and the loser starts again and sees the winner's rows."""

import logging
import random
import time
from collections.abc import Callable, Sequence
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import DatabaseError, IntegrityError, InterfaceError, OperationalError, connection

P = ParamSpec("P")
T = TypeVar("T")

TRIES = 8
DEADLOCK = "40P01"
OUTAGE = (OperationalError, InterfaceError)

log = logging.getLogger(__name__)


def _lost_a_race(error: DatabaseError) -> bool:
    return isinstance(error, IntegrityError) or getattr(error.__cause__, "sqlstate", None) == DEADLOCK


def retried(action: Callable[P, T]) -> Callable[P, T]:
    """For a function that is one whole transaction."""

    @wraps(action)
    def attempt(*args: P.args, **kwargs: P.kwargs) -> T:
        for tries in range(1, TRIES):
            try:
                return action(*args, **kwargs)
            except DatabaseError as error:
                if not _lost_a_race(error) or connection.in_atomic_block:
                    raise
                time.sleep(random.uniform(0, 0.005 * tries))
        return action(*args, **kwargs)

    return attempt


def together_or_singly(step: Callable[[Sequence[T]], object], items: Sequence[T]) -> list[T]:
    """Run a step on a batch, and if that fails on each item alone. Returns the items that fail by themselves."""
    try:
        step(items)
    except OUTAGE:
        raise
    except Exception:
        if len(items) == 1:
            case_id = items[0] if isinstance(items[0], int) else getattr(items[0], "case_id", None)
            log.exception("A step failed for one item.", extra={"case_id": case_id})
            return list(items)
        return [failed for item in items for failed in together_or_singly(step, [item])]
    return []
