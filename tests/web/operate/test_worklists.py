"""These lists must not read the open cases that they leave out."""

import pytest
from django.db import connection, transaction


def work_for(pages, path):
    """A measure of the database's work that, unlike a time, is the same in every run."""
    if connection.vendor == "postgresql":
        return _tuples_read(pages, path)
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 1)
    try:
        pages.read(path)
    finally:
        connection.connection.set_progress_handler(None, 1)
    return len(steps)


def _tuples_read(pages, path):
    def so_far():
        cursor.execute("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'cases_case'")
        return cursor.fetchone()[0]

    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("ANALYZE cases_case")
        before = so_far()
        pages.read(path)
        return so_far() - before


@pytest.mark.parametrize("path", ["/operations/sla-misses", "/operations/set-aside"])
@pytest.mark.parametrize("domains", [(), ("work",)])
def test_a_list_costs_no_more_among_many_open_cases(hub, pages_of, path, domains):
    hub.configure()
    operator, costs = pages_of(hub.account("watcher", "operator", domains=domains)), []
    for count in (2, 30):
        for number in range(count):
            hub.submitter.send(statement=f"Claim {count}.{number}")
        hub.run()
        operator.read(path)
        costs.append(work_for(operator, path))
    assert costs[1] <= costs[0]
