"""ReviewHub as its users run it: real processes, reached by commands and HTTP. Benchmarks use it too."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.programs import CHECKOUT
from tests.support.servers import Process, free_port

MANAGE = (sys.executable, CHECKOUT / "manage.py")


class Deployment:
    """On SQLite unless given a started Postgres, and with separate workers if given a started Redis.

    `env` may be changed until a process starts. `server` and each of `workers` can be killed and started again.
    Their logs are printed at the end, unless it is `quiet`.
    """

    def __init__(self, folder, *, postgres=None, redis=None, workers=1, env=None, program=MANAGE, quiet=False):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data = self.folder / "data"
        self.postgres, self.redis, self.program = postgres, redis, program
        self.quiet = quiet
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("REVIEWHUB_", "DJANGO_"))}
        # Without cached bytecode, each command takes seconds to start.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env["REVIEWHUB_DATA"] = str(self.data)
        if postgres:
            self.env["REVIEWHUB_DATABASE_URL"] = postgres.create_database()
        if redis:
            self.env["REVIEWHUB_REDIS_URL"] = redis.url
        self.env.update(env or {})
        self.processes = []
        self.server = self.process("serve", "--port", self.port, ready="is serving")
        self.workers = [self.process("worker", ready="is working") for _ in range(workers if redis else 0)]
        self._clients = []

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.close()
        for process in self.processes:
            process.kill()
            if process.child and not self.quiet:
                print(f"--- {process.log.name}\n{process.log.read_text()}", file=sys.stderr)

    @property
    def worker(self):
        """The process that reviews and delivers."""
        return self.workers[0] if self.workers else self.server

    def process(self, *arguments, ready):
        """A long-running command, not yet started. It is ready once it has printed `ready`."""
        log = self.folder / f"{arguments[0]}-{len(self.processes)}.log"
        self.processes.append(Process([*self.program, *arguments], log, ready, env=self.env, cwd=self.folder))
        return self.processes[-1]

    def start(self):
        for process in (self.server, *self.workers):
            process.launch()
        for process in (self.server, *self.workers):
            process.wait_until_ready()
        return self

    def run(self, *arguments, check=True, env=None, input="", timeout=150):
        command = [str(part) for part in (*self.program, *arguments)]
        options = {"env": self.env | (env or {}), "cwd": self.folder, "input": input, "timeout": timeout}
        result = subprocess.run(command, capture_output=True, text=True, **options)
        if check and result.returncode:
            raise RuntimeError(f"{arguments} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
        return result

    def apply(self, configuration):
        """Loads YAML text, or the same as a dict."""
        file = self.folder / "configuration.yaml"
        file.write_text(configuration if isinstance(configuration, str) else json.dumps(configuration))
        return self.run("apply", file)

    def account(self, name, role, *domains):
        """Creates the account and returns a token for it."""
        self.run("user", name, "--role", role, *(f"--domain={domain}" for domain in domains))
        return self.run("token", name).stdout.splitlines()[-1]

    def client(self, token=None):
        """An HTTP client whose paths start after /api/v1."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._clients.append(httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=90, trust_env=False))
        return self._clients[-1]

    def client_for(self, role, *domains, name=None):
        return self.client(self.account(name or role, role, *domains))
