"""CPU, time and storage, counted the same way for ReviewHub and its peers."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from statistics import median

import psutil
import psycopg

from tests.support.programs import CHECKOUT


def compare_sizes(title, sizes, sites, steps, turns):
    """Prints each step's median time on a small site and a large one, timed in turns."""
    print(f"{title:<34}{sizes[0]:>10,}{sizes[1]:>12,}")
    for name, step in steps.items():
        times = [[], []]
        for _ in range(turns):
            for site, taken in zip(sites, times, strict=True):
                began = time.perf_counter()
                step(site)
                taken.append((time.perf_counter() - began) * 1000)
        small, large = map(median, times)
        print(f"{name:<34}{small:>10.1f}{large:>12.1f}{large / small:>8.2f}x", flush=True)


class Client(HTTPConnection):
    """The HTTP client of both sides. It is the standard library's, as its CPU is counted and httpx would add much."""

    def __init__(self, port, token=None):
        super().__init__("127.0.0.1", port, timeout=120)
        self.headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def call(self, method, path, body=None):
        return json.loads(self.fetch(method, path, body))

    def fetch(self, method, path, body=None):
        self.request(method, path, None if body is None else json.dumps(body).encode(), self.headers)
        response = self.getresponse()
        content = response.read()
        assert response.status < 300, content
        return content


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
    """Counts the calling thread too, as the client."""
    reading, started = Reading(), time.perf_counter()
    before = {name: cpu_seconds(process.pid) for name, process in processes.items()}
    own = time.thread_time()
    yield reading
    own = time.thread_time() - own
    reading.seconds = time.perf_counter() - started
    reading.cpu = {name: cpu_seconds(process.pid) - before[name] for name, process in processes.items()}
    reading.cpu["client"] = own


def report(name, reading, count, unit):
    """Prints a reading, and returns its CPU milliseconds for each of `count`."""
    each, rate = reading.cpu_ms_each(count), count / reading.seconds
    print(f"{name}: {each:.2f} CPU ms a {unit} ({reading.shares(count)}), {rate:.0f} {unit}s/s", flush=True)
    return each


def compare(label, theirs, ours, must, goal):
    """Prints how many times less our median cost is than theirs."""
    ratio = median(theirs) / median(ours)
    verdict = "meets the goal" if ratio >= goal else "short of the goal" if ratio >= must else "MISSED"
    print(f"{label}: {ratio:.2f}x (must {must}x, goal {goal}x: {verdict})", flush=True)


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
