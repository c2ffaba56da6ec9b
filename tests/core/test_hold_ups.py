import socket

import psycopg
import pytest
from django.db.utils import ConnectionHandler

from reviewhub.core import leases


@pytest.fixture
def clock(monkeypatch, settings):
    class Clock:
        now = 1000.0

        def monotonic(self):
            return self.now

    settings.LEASE_SECONDS = 10
    monkeypatch.setattr(leases, "time", Clock())
    return leases.time


def test_leases_that_ran_out_in_an_outage_are_left_alone_until_one_lease_after_it(clock):
    hold_ups = leases.HoldUps()
    hold_ups.note_contact()
    clock.now += 1
    assert hold_ups.grace == 0
    clock.now += 59
    assert hold_ups.grace == 60
    for _ in range(9):
        hold_ups.note_contact()
        clock.now += 1
    assert hold_ups.grace == 69
    clock.now += 1
    assert hold_ups.grace == 0


def test_a_worker_that_is_always_slow_still_takes_over_from_a_dead_one(clock):
    hold_ups = leases.HoldUps()
    for _ in range(100):
        clock.now += 8
        hold_ups.note_step(clock.now - 8)
    assert hold_ups.grace == 8


def test_connections_probe_for_a_database_that_has_gone_silent(postgres):
    place = {"NAME": "postgres", "USER": "postgres", "HOST": "127.0.0.1", "PORT": postgres.port}
    database = ConnectionHandler({"default": {"ENGINE": "reviewhub.runtime.postgresql", **place}})["default"]
    with (
        psycopg.connect(**database.get_connection_params()) as connection,
        socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as line,
    ):
        assert line.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 5
