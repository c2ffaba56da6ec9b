"""Frees the old versions of rows that change at every step, so that a burst of cases reuses their space.

Autovacuum comes by once a minute at best, and until then every draw from a queue steps over what was drawn before.
"""

import time

from django.db import OperationalError, connection

from cases.models import Call, Case
from effects.models import Attempt, Effect
from reviewers.models import Label
from reviewhub.core.lanes import Lane
from reviewhub.metrics.models import CaseFigures

CHANGING = [model._meta.db_table for model in (Case, Call, Effect, Attempt, Label, CaseFigures)]
# Only its owner may vacuum a table. The smallest come first, as the time may not suffice for all.
CLUTTERED = """
SELECT relname FROM pg_class
WHERE oid = ANY(%s::text[]::regclass[]) AND pg_stat_get_dead_tuples(oid) >= %s AND pg_has_role(relowner, 'USAGE')
ORDER BY relpages
"""
# Unlike autovacuum it gives way to nobody, so a stop or a migration would wait for as long as it took.
MOST_MILLISECONDS = 5000
TIMED_OUT = "57014"
WORTH_FREEING = 500
SHORTEST_REST = 0.5
# A large table takes longer, and is then left to autovacuum for longer.
RESTS_FOR_EACH_SECOND = 20


def _vacuum(tables: list[str]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SET statement_timeout = {MOST_MILLISECONDS}")
        try:
            # Truncating would lock writers out, and the space is about to be used again.
            cursor.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE false) {', '.join(tables)}")
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", None) != TIMED_OUT:
                raise
        finally:
            cursor.execute("RESET statement_timeout")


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
                _vacuum(tables)
            finally:
                ended = time.monotonic()
                self._next_at = ended + max(SHORTEST_REST, RESTS_FOR_EACH_SECOND * (ended - began))
        return False
