"""Real servers as child processes, on free loopback ports."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg

from tests.support.programs import find


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(check, timeout=60, interval=0.05):
    """The first true value that `check` returns."""
    deadline = time.monotonic() + timeout
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still {value!r} after {timeout} s")
        time.sleep(interval)
    return value


class Process:
    """A child that can be stopped, killed and started again, with its output in one log."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, log, ready=None, **options):
        self.command = [str(part) for part in command]
        self.log = Path(log)
        self.child = None
        self._ready = ready
        self._options = options
        self._log_start = 0

    @property
    def pid(self):
        return self.child.pid

    @property
    def running(self):
        return self.child is not None and self.child.poll() is None

    def output(self):
        """What the latest run has printed."""
        if self.child is None:
            return ""
        with self.log.open("rb") as log:
            log.seek(self._log_start)
            return log.read().decode(errors="replace")

    def ready(self):
        return self._ready in self.output()

    def launch(self):
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )

    def wait_until_ready(self):
        eventually(lambda: not self.running or self.ready(), timeout=120)
        if not self.running:
            raise RuntimeError(f"{' '.join(self.command)} exited with {self.child.returncode}:\n{self.output()}")

    def start(self):
        self.launch()
        self.wait_until_ready()
        return self

    def stop(self, signal_number=None):
        """Returns the exit code."""
        if self.child is None:
            return None
        self.child.send_signal(signal_number or self.stop_signal)
        try:
            return self.child.wait(40)
        except subprocess.TimeoutExpired:
            self.kill()
            raise

    def kill(self):
        return self.stop(signal.SIGKILL)


class TemporaryServer(Process):
    """Used in a `with` block, which removes its folder."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="reviewhub-server-"))
        self.port = free_port()

    def unprivileged(self):
        """The options for a program that refuses to run as root."""
        if os.geteuid() != 0:
            return {"cwd": self.folder}
        shutil.chown(self.folder, "nobody")
        return {"cwd": self.folder, "user": "nobody"}

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)


class Redis(TemporaryServer):
    def __init__(self, certificate=None):
        super().__init__()
        self.url = f"{'rediss' if certificate else 'redis'}://127.0.0.1:{self.port}/0"
        command = [find("redis-server"), "--bind", "127.0.0.1", "--port", 0 if certificate else self.port, "--save", ""]
        if certificate:
            command += ["--tls-port", self.port, "--tls-auth-clients", "no"]
            command += ["--tls-cert-file", certificate.file, "--tls-key-file", certificate.key]
        Process.__init__(self, command, self.folder / "log", ready="Ready to accept connections", cwd=self.folder)


class Postgres(TemporaryServer):
    # SIGTERM would wait for every client to leave.
    stop_signal = signal.SIGINT

    def __init__(self, durable=True):
        super().__init__()
        options = self.unprivileged()
        programs = Path(find("postgres")).resolve().parent
        initdb = [programs / "initdb", "data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        subprocess.run([*initdb, "--no-sync"], check=True, stdout=subprocess.DEVNULL, **options)
        command = [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", ""]
        command += [] if durable else ["-F"]
        Process.__init__(self, command, self.folder / "log", ready="ready to accept connections", **options)

    def kill(self):
        """With every backend, as left alone they would finish their statements."""
        if self.running:
            self.child.send_signal(signal.SIGSTOP)
            for backend in psutil.Process(self.pid).children():
                with suppress(psutil.NoSuchProcess):
                    backend.kill()
        return super().kill()

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def create_database(self, options=""):
        """Returns the address of a new, empty database."""
        name = f"hub_{secrets.token_hex(4)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)
