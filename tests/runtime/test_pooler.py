import pytest

from tests.support.main_job import Refunds
from tests.support.programs import find
from tests.support.servers import Process, TemporaryServer

pytestmark = pytest.mark.needs("pgbouncer")


class Pooler(TemporaryServer):
    def __init__(self, postgres, mode):
        super().__init__()
        self.url = postgres.create_database().replace(f":{postgres.port}/", f":{self.port}/")
        (self.folder / "pooler.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {mode}\n"
        )
        command = [find("pgbouncer"), self.folder / "pooler.ini"]
        Process.__init__(self, command, self.folder / "log", ready="process up", **self.unprivileged())


def test_the_main_job_runs_through_a_pooler_in_session_mode(embedded, postgres, endpoint):
    with Pooler(postgres, "session") as pooler:
        embedded.env["REVIEWHUB_DATABASE_URL"] = pooler.url
        refunds = Refunds(embedded, endpoint)
        embedded.start()
        refunds.run()
        assert (embedded.server.stop(), len(embedded.server.output().splitlines())) == (0, 1)


def test_a_pooler_in_transaction_mode_is_refused(embedded, postgres):
    with Pooler(postgres, "transaction") as pooler:
        result = embedded.run("user", "ada", "--role=admin", check=False, env={"REVIEWHUB_DATABASE_URL": pooler.url})
    assert (result.returncode, "session mode" in result.stderr) == (1, True)
