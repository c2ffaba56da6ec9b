import psycopg
import pytest
from django.db import connection

from reviewhub.tasks import tidying
from reviewhub.tasks.tidying import CLUTTERED, WORTH_FREEING
from tests.bench.meter import query
from tests.support.servers import eventually

VACUUMS = "SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = '{}'"


def test_a_worker_frees_the_old_versions_of_a_burst_of_cases_and_leaves_quiet_tables_alone(production):
    sender, url = production.client_for("submitter"), production.env["REVIEWHUB_DATABASE_URL"]
    query(url, "ALTER TABLE cases_case SET (autovacuum_enabled = false)")
    production.start()
    for batch in range(4):
        claims = [{"statement": "A claim.", "source": f"{batch}/{n}"} for n in range(WORTH_FREEING // 2)]
        sender.post("/signals", json=claims).raise_for_status()
    eventually(lambda: query(url, VACUUMS.format("cases_case")), 120)
    assert query(url, VACUUMS.format("effects_effect")) == 0


def test_a_table_that_the_role_may_not_vacuum_is_left_alone(postgres):
    with psycopg.connect(postgres.create_database()) as database:
        database.execute("CREATE TABLE anothers (); CREATE ROLE guest")
        assert database.execute(CLUTTERED, [["anothers"], 0]).fetchall() == [("anothers",)]
        database.execute("SET ROLE guest")
        assert database.execute(CLUTTERED, [["anothers"], 0]).fetchall() == []
        database.rollback()


@pytest.mark.django_db(transaction=True)
def test_a_slow_vacuum_is_given_up_and_its_limit_binds_no_later_statement(monkeypatch):
    monkeypatch.setattr(tidying, "CHANGING", ["slow"])
    monkeypatch.setattr(tidying, "WORTH_FREEING", 0)
    monkeypatch.setattr(tidying, "MOST_MILLISECONDS", 300)
    lane = tidying.TidyingLane()
    assert connection.vendor == "postgresql" or not lane.is_due()
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMPORARY TABLE slow AS SELECT generate_series(1, 20000)")
        cursor.execute("SET vacuum_cost_delay = 100; SET vacuum_cost_limit = 1")  # A tenth of a second a page.
        try:
            assert lane.is_due()
            lane.work()
            cursor.execute("SELECT relpages, current_setting('statement_timeout') FROM pg_class WHERE relname = 'slow'")
            assert (cursor.fetchone(), lane.is_due()) == ((0, "0"), False)
        finally:
            cursor.execute("DROP TABLE slow; RESET vacuum_cost_delay; RESET vacuum_cost_limit")
