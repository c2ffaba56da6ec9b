"""Frees the old versions of rows that change at every step, so that a burst of cases reuses their space.

Autovacuum comes by once a minute at best, and until then every draw from a queue steps over what was drawn before.
"""

import time

from django.db import connection

from cases.models import Call, Case
from effects.models import Attempt, Effect
from reviewers.models import Label
from reviewhub.core.lanes import Lane
from reviewhub.metrics.models import CaseFigures

CHANGING = [model._meta.db_table for model in (Case, Call, Effect, Attempt, Label, CaseFigures)]
CLUTTERED = "SELECT name FROM unnest(%s::text[]) name WHERE pg_stat_get_dead_tuples(name::regclass) >= %s"
WORTH_FREEING = 1000
SHORTEST_REST = 2
# A large table takes longer, and is then left to autovacuum for longer.
RESTS_FOR_EACH_SECOND = 30


class TidyingLane(Lane):
    def __init__(self) -> None:
        super().__init__()
        self._next_at = 0.0

    def _cluttered(self) -> list[str]:
        if connection.vendor != "postgresql" or time.monotonic() < self._next_at:
            return []
        with connection.cursor() as cursor:
            cursor.execute(CLUTTERED, [CHANGING, WORTH_FREEING])
            return [name for (name,) in cursor.fetchall()]

    def is_due(self) -> bool:
        return bool(self._cluttered())

    def work(self) -> bool:
        if tables := self._cluttered():
            began = time.monotonic()
            try:
                with connection.cursor() as cursor:
                    # Truncating would lock writers out, and the space is about to be used again.
                    cursor.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {', '.join(tables)}")
            finally:
                ended = time.monotonic()
                self._next_at = ended + max(SHORTEST_REST, RESTS_FOR_EACH_SECOND * (ended - began))
        return False
