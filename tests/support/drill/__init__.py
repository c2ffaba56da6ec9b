"""A drill: cases go through a real deployment while its parts are killed, and only outsiders keep the record."""

import time
from contextlib import ExitStack

from tests.support.deployment import Deployment
from tests.support.drill.mischief import Mischief
from tests.support.drill.record import Record, orders_for
from tests.support.drill.services import configure
from tests.support.drill.users import Users
from tests.support.endpoints import Endpoint
from tests.support.servers import Postgres, Redis, free_port

# Each is used in turn, in a shuffled order.
PRODUCTION = ("web", "worker", "redis", "postgres", "pause", "worker", "web")
EMBEDDED = ("web", "web", "web", "pause")


class Drill(ExitStack):
    """`faults` names the victim of each fault. With `production`, there are two web processes and three workers."""

    def __init__(self, folder, *, production, cases, faults, seed, lease=4, patience=120):
        super().__init__()
        self.folder, self.production, self.faults = folder, production, faults
        self.seed, self.lease, self.patience = seed, lease, patience
        self.record = Record(orders_for(cases, seed))

    def prepare(self):
        servers = {"postgres": Postgres(), "redis": Redis()} if self.production else {}
        for server in servers.values():
            self.enter_context(server)
        env = {"REVIEWHUB_LEASE_SECONDS": str(self.lease)}
        self.hub = hub = self.enter_context(Deployment(self.folder, **servers, workers=3, env=env, quiet=True))
        configure(hub, self.enter_context(Endpoint()), self.record, self.seed)
        ports, webs = [hub.port], [hub.server]
        if self.production:
            ports.append(free_port())
            webs.append(hub.process("serve", "--port", ports[1], ready="is serving"))
        tokens = {role: hub.account(role, role) for role in ("submitter", "authority")}
        self.users = Users(self.record, ports, tokens)
        self.parts = {"web": webs, "worker": hub.workers, **{name: [server] for name, server in servers.items()}}
        for process in hub.processes:
            process.launch()
        for process in hub.processes:
            process.wait_until_ready()

    def run(self, say=lambda line: None):
        """Returns the record, also when the deployment has stopped making progress."""
        self.prepare()
        began = time.monotonic()
        with self.users, Mischief(self.parts, self.record, self.seed, self.lease, self.patience) as mischief:
            for number, fault in enumerate(mischief.shuffled(self.faults), 1):
                if not mischief.wait_until_up(fault):
                    break
                allowed = len(self.record.orders) * number // len(self.faults)
                self.users.allow(allowed)
                mischief.strike(fault)
                if not mischief.wait(lambda allowed=allowed: self.users.have_caught_up(allowed)):
                    break
                say(f"{time.monotonic() - began:.0f} s: {number} faults, {len(self.record.decided)} cases decided")
            else:
                mischief.wait(self.users.are_done)
            if mischief.wait(mischief.all_up):
                mischief.wait(self.users.see_nothing_open, interval=0.5)
                self.users.read_cases()
        self.record.seconds = time.monotonic() - began
        self.verify_audit()
        return self.record

    def verify_audit(self):
        result = self.hub.run("audit", "verify", check=False, timeout=1800)
        self.record.audit = result.returncode, result.stdout + result.stderr
