"""The short form of the faults benchmark, and proof that each of its checks can fail."""

import sqlite3
from contextlib import closing
from copy import deepcopy
from dataclasses import replace

import pytest

from tests.support.drill import Drill, checks
from tests.support.drill.record import CALLS_A_CASE

CASES, SEED = 90, 1

pytestmark = pytest.mark.timeout(600)


def assert_it_held(record):
    assert checks.broken_promises(record) == {}
    assert len(record.decided) == len(record.cases) == CASES
    assert record.redemptions
    assert any(len(deliveries) > 1 for deliveries in record.deliveries.values())


@pytest.mark.needs("postgres", "redis-server")
def test_nothing_is_lost_or_repeated_while_web_workers_redis_and_postgresql_are_killed(tmp_path):
    faults = ("web", "worker", "redis", "postgres", "pause", "worker")
    with Drill(tmp_path, production=True, cases=CASES, faults=faults, seed=SEED) as drill:
        record = drill.run()
    assert_it_held(record)
    assert [record.counts[f"killed {part}"] for part in ("web", "worker", "redis", "postgres")] == [1, 2, 1, 1]


def test_nothing_is_lost_or_repeated_while_the_one_process_is_killed_and_each_check_can_fail(tmp_path):
    with Drill(tmp_path, production=False, cases=CASES, faults=("web", "pause", "web"), seed=SEED) as drill:
        record = drill.run()
        assert_it_held(record)
        assert (record.counts["killed web"], record.counts["paused past the lease"]) == (2, 1)

        noticed = {checks.the_audit_trail_verifies}
        for check, spoil in spoilers(record):
            spoil(spoilt := deepcopy(record))
            assert list(check(spoilt)), check.__name__
            noticed.add(check)
        assert noticed == set(checks.CHECKS)

        with closing(sqlite3.connect(drill.hub.data / "reviewhub.sqlite3")) as database, database:
            database.execute("UPDATE cases_case SET trail_length = trail_length + 1 WHERE id = 1")
        drill.verify_audit()
        assert list(checks.broken_promises(record)) == ["the_audit_trail_verifies"]


def spoilers(record):
    """Each makes the record what it would be if the product had broken one promise."""
    paid, other, *_ = (
        o.number for o in record.orders if (o.kind, o.action, o.decision) == ("plain", "refund", "APPROVE")
    )
    rejected = next(order for order in record.orders if order.decision == "REJECT")
    capped = [order.number for order in record.orders if order.kind == "capped"]
    granted, delivery = next(iter(record.redemptions)), record.deliveries[paid][0]

    def delivered(number=paid, **changes):
        return lambda r: r.deliveries[number].append(replace(delivery, **changes))

    def case_has(**changes):
        return lambda r: r.cases[paid][0].update(changes)

    yield checks.no_signal_is_lost_or_doubled, lambda r: r.cases.pop(paid)
    yield checks.no_signal_is_lost_or_doubled, case_has(signal_count=2)
    yield checks.no_decision_is_lost_or_doubled, case_has(human_decisions=[])
    yield checks.no_effect_has_two_keys, delivered(key="another")
    yield checks.no_effect_has_two_keys, delivered(other)
    yield checks.only_what_was_approved_runs, delivered(data=delivery.data | {"params": {"amount": 1}})
    yield checks.only_what_was_approved_runs, delivered(at=record.deciding_since[paid] - 1)
    yield checks.only_what_was_approved_runs, lambda r: r.redemptions[rejected.number].append(rejected.effect())
    yield checks.no_grant_is_redeemed_twice, lambda r: r.redemptions[granted].append(r.redemptions[granted][0])
    yield checks.no_budget_is_overspent, lambda r: r.calls.extend([paid] * CALLS_A_CASE)
    yield checks.no_budget_is_overspent, lambda r: r.calls.extend(capped * 3)
    yield checks.every_case_settles, case_has(status="EFFECT_PENDING")
    yield checks.every_case_settles, lambda r: r.ran.remove(paid)
    yield checks.every_panel_finishes_unaided, case_has(reviews=[])
    yield checks.nothing_else_goes_wrong, lambda r: r.surprises.append("A worker ended by itself.")
