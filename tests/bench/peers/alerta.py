"""Alerta under gunicorn, with its default settings: it asks for no key, and keeps no audit log of alerts."""

import os
import shutil
from contextlib import contextmanager

from tests.bench import peers
from tests.bench.meter import Client
from tests.support.programs import find
from tests.support.servers import Process, TemporaryServer, free_port


def alert(signal):
    """The same content as the signal. No two are duplicates, on either side."""
    return {
        "environment": "Production",
        "service": [signal["domain"]],
        "resource": signal["subject"],
        "event": signal["type"],
        "origin": signal["source"],
        "severity": "major",
        "text": signal["statement"],
        "attributes": signal["attributes"] | {"request": signal["id"], "effects": signal["effects"]},
    }


@contextmanager
def serving(log, database_url):
    """Gives the server and a client. Threads let gunicorn keep the client's connection open, as ReviewHub does."""
    port = free_port()
    options = [f"--bind=127.0.0.1:{port}", "--threads=4", "--keep-alive=600"]
    command = [peers.python_of("alerta"), "-m", "gunicorn", *options, "alerta.app:create_app()"]
    env = peers.environment(DATABASE_URL=database_url, HOME=str(log.parent))
    server = Process(command, log, ready="Booting worker", env=env, cwd=log.parent).start()
    try:
        with Client(port) as client:
            client.call("GET", "/alerts")
            yield server, client
    finally:
        server.stop()


class PgBouncer(TemporaryServer):
    """Alerta opens a database connection for each request. This makes that cheap."""

    def __init__(self, postgres):
        super().__init__()
        self.postgres = postgres
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\nlog_connections = 0\nlog_disconnections = 0\n"
        )
        command = [find("pgbouncer"), "pgbouncer.ini", *self.not_as_root()]
        Process.__init__(self, command, self.folder / "log", ready="process up", cwd=self.folder)

    def not_as_root(self):
        if os.geteuid():
            return []
        shutil.chown(self.folder, "nobody")
        return ["--user=nobody"]

    def create_database(self):
        return self.postgres.create_database().replace(f":{self.postgres.port}/", f":{self.port}/")
