"""What keeps generated input from leaving the machine, or spoiling the next example."""

import socket
from contextlib import contextmanager

import pytest
from django.db import transaction

from tests.support.hub import forget_cached_versions


@pytest.fixture
def offline(monkeypatch):
    """For generated input, which may hold any address: nothing may be looked up or called."""

    def refuse(*arguments, **keywords):
        pytest.fail(f"A request tried to reach the network: {arguments}")

    def only_loopback(host, *more, look_up=socket.getaddrinfo, **keywords):
        # PostgreSQL's driver looks up the tests' own server here, then connects in C.
        return look_up(host, *more, **keywords) if host == "127.0.0.1" else refuse(host)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    for name in ("connect", "connect_ex"):
        monkeypatch.setattr(socket.socket, name, refuse)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    forget_cached_versions()
