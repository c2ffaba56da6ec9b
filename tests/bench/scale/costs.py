"""What a piece of work costs this process and its PostgreSQL backend. Each run is rolled back, so it can repeat."""

import gc
import time
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

from django.db import connection, transaction

from policies.domains import policy_at
from policies.models import Domain
from tests.support.hub import forget_cached_versions

ROWS_READ = "SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))::bigint FROM pg_stat_xact_user_tables"
MOST_RUNS, ENOUGH_MS = 3, 200


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def never_committed():
    connection.on_commit = lambda call, robust=False: call()  # Or no lane would start its calls.
    with undone():
        connection.cursor().execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield


def forget_undone_policies():
    forget_cached_versions()
    for revision in Domain.objects.values_list("revision_id", flat=True):
        policy_at(revision)


def rows_read():
    with connection.cursor() as cursor:
        cursor.execute(ROWS_READ)
        return cursor.fetchone()[0]


def cpu_ms():
    backend = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat").read_text().split()[0]
    return time.process_time() * 1000 + int(backend) / 1e6


def _run(work):
    statements = []

    def note(execute, statement, *rest):
        statements.append(statement)
        return execute(statement, *rest)

    with undone():
        rows, began = rows_read(), cpu_ms()
        with connection.execute_wrapper(note):
            work()
        cost = {"ms": cpu_ms() - began, "rows": rows_read() - rows}
    if any("policies_policyrevision" in statement and "INSERT" in statement for statement in statements):
        forget_undone_policies()
    return cost | {"queries": sum("SAVEPOINT" not in statement for statement in statements)}


def cost_of(work):
    """The cheapest of a few runs, as the first may fill caches. Memory is traced in a run of its own, which is slow."""
    runs = [_run(work)]
    while len(runs) < MOST_RUNS and runs[-1]["ms"] < ENOUGH_MS * (MOST_RUNS - len(runs)):
        runs.append(_run(work))
    gc.collect(1)
    tracemalloc.start()
    _run(work)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(runs, key=lambda run: run["ms"]) | {"kilobytes": peak / 1000}
