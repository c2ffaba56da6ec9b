"""CPU, time and storage, counted the same way for ReviewHub and its peers."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import psutil
import psycopg

from tests.support.programs import CHECKOUT


def cpu_seconds(pid):
    """Of a process and its descendants, living or reaped."""
    parent, total = psutil.Process(pid), 0.0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@dataclass
class Reading:
    seconds: float = 0.0
    cpu: dict = field(default_factory=dict)

    def cpu_ms_each(self, count):
        return sum(self.cpu.values()) * 1000 / count

    def shares(self, count):
        return ", ".join(f"{name} {seconds * 1000 / count:.2f}" for name, seconds in self.cpu.items())


@contextmanager
def metered(**processes):
    reading, started = Reading(), time.perf_counter()
    before = {name: cpu_seconds(process.pid) for name, process in processes.items()}
    yield reading
    reading.seconds = time.perf_counter() - started
    reading.cpu = {name: cpu_seconds(process.pid) - before[name] for name, process in processes.items()}


def query(url, statement, *parameters):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement, parameters or None)
        return cursor.fetchone()[0] if cursor.description else None


def stored_bytes(url):
    return int(query(url, "SELECT coalesce(sum(pg_total_relation_size(relid)), 0) FROM pg_stat_user_tables"))


@contextmanager
def driving(command, env):
    """A child that reads a number, puts that many cases through, and answers with a line."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([str(part) for part in command], env=env, cwd=CHECKOUT, text=True, **pipes) as child:

        def do(count):
            print(count, file=child.stdin, flush=True)
            if not (answer := child.stdout.readline()):
                raise RuntimeError(f"{command} stopped")
            return answer.strip()

        child.do = do
        try:
            yield child
        finally:
            child.kill()


def driver(name):
    return sys.executable, CHECKOUT / "tests" / "bench" / "drivers" / f"{name}.py"
