from reviewhub.tasks.tidying import WORTH_FREEING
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
