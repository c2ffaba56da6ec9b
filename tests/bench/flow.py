"""Signal, three reviews, a person's approval and one effect, beside LangGraph. CPU counts every process involved."""

import os
import subprocess
from statistics import median

from tests.bench import workload
from tests.bench.meter import driver, driving, metered, query, stored_bytes
from tests.support.deployment import Deployment
from tests.support.programs import CHECKOUT

ROUNDS = 3
OURS, THEIRS, WARM_UP, SINGLY = 2000, 400, 100, 30
PEER = ("langgraph==1.3.6", "langgraph-checkpoint-postgres==3.3.1", "psycopg[binary]")
NO_TRACING = {"LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}


def peer_python():
    folder, uv = CHECKOUT / ".tools" / "peers" / "langgraph", os.environ.get("UV", "uv")
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder / "bin" / "python", *PEER], check=True)
    return folder / "bin" / "python"


def prepare_instant(hub, **pack):
    """A deployment whose worker has instant reviewers. It is not yet started."""
    hub.apply(workload.configuration(**pack))
    hub.worker.command = [str(part) for part in (*driver("instant_worker"), "worker")]
    query(hub.env["REVIEWHUB_DATABASE_URL"], "CREATE TABLE delivered (key text PRIMARY KEY, action text)")


def run(folder, postgres, redis):
    their_url = postgres.create_database()
    query(their_url, "CREATE TABLE delivered (key text PRIMARY KEY, action text)")
    peer = (peer_python(), CHECKOUT / "tests" / "bench" / "peers" / "langgraph_flow.py", their_url)
    with Deployment(folder, postgres=postgres, redis=redis) as hub:
        our_url = hub.env["REVIEWHUB_DATABASE_URL"]
        prepare_instant(hub)
        for role in ("submitter", "reviewer"):
            hub.account(role, role, workload.DOMAIN)
        with driving(driver("flow"), hub.env) as ours, driving(peer, os.environ | NO_TRACING) as theirs:
            theirs.do(WARM_UP)
            our_costs, their_costs = [], []
            for _ in range(ROUNDS):
                with metered(graph=theirs, postgres=postgres) as reading:
                    theirs.do(THEIRS)
                their_costs.append(report("langgraph", reading, THEIRS))
                # Stopped in between, so that our idle sweeps are not charged to the peer's database.
                hub.worker.start()
                ours.do(WARM_UP)
                with metered(people=ours, worker=hub.worker, postgres=postgres, redis=redis) as reading:
                    ours.do(OURS)
                our_costs.append(report("reviewhub", reading, OURS))
                hub.worker.stop()
            hub.worker.start()
            ours.do(1)
            with metered(people=ours, worker=hub.worker, postgres=postgres, redis=redis) as reading:
                for _ in range(SINGLY):
                    ours.do(1)
            singly = report("reviewhub, one case at a time", reading, SINGLY)

        our_total, their_total = ROUNDS * (OURS + WARM_UP) + SINGLY + 1, ROUNDS * THEIRS + WARM_UP
        assert query(our_url, "SELECT count(*) FROM delivered") == our_total
        assert query(our_url, "SELECT count(*) FROM cases_call WHERE state = 'answered'") == 3 * our_total
        assert query(their_url, "SELECT count(*) FROM delivered") == their_total
        hub.run("audit", "verify")
        sizes = stored_bytes(our_url) / our_total / 1000, stored_bytes(their_url) / their_total / 1000
    print(f"storage a case: {sizes[0]:.1f} KB, langgraph {sizes[1]:.1f} KB")
    print(f"one case at a time vs langgraph: {median(their_costs) / singly:.2f}x")
    print(f"flow vs langgraph: {median(their_costs) / median(our_costs):.2f}x")


def report(name, reading, cases):
    each = reading.cpu_ms_each(cases)
    print(
        f"{name}: {each:.2f} CPU ms a case ({reading.shares(cases)}), {cases / reading.seconds:.0f} cases/s", flush=True
    )
    return each
