from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.priority import WEIGHTS, prioritise, raised, rank
from policies.vocabulary import Priority, Risk

shares = st.floats(0, 1)
parts = st.dictionaries(st.sampled_from(sorted(WEIGHTS)), shares, min_size=1)
risks, priorities = st.sampled_from(Risk), st.sampled_from(Priority)
below_p0 = st.sampled_from(list(Priority)[1:])
moments = st.datetimes(datetime(2020, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001


@pytest.mark.parametrize(("level", "expected"), [(0.1, "P4"), (0.3, "P3"), (0.5, "P2"), (0.7, "P1"), (0.88, "P0")])
def test_six_equal_parts_give_each_level(level, expected):
    assert prioritise(dict.fromkeys(WEIGHTS, level), None, Risk.R1) == expected


@given(parts, risks, st.data())
def test_raising_a_part_never_lowers_the_priority(given_parts, risk, data):
    name = data.draw(st.sampled_from(sorted(given_parts)))
    higher = given_parts | {name: data.draw(st.floats(given_parts[name], 1))}
    assert prioritise(higher, None, risk) <= prioritise(given_parts, None, risk)


@given(parts, st.sampled_from(sorted(WEIGHTS.keys() - {"uncertainty"})), st.none() | priorities, risks)
def test_a_hard_part_is_never_averaged_away(given_parts, hard, stated, risk):
    assert prioritise(given_parts | {hard: 0.95}, stated, risk) <= Priority.P1


@given(parts)
def test_the_gravest_risk_is_never_averaged_away(given_parts):
    assert prioritise(given_parts, None, Risk.R4) <= Priority.P1


@given(below_p0, moments, moments, st.booleans(), st.booleans())
def test_no_wait_puts_a_case_above_a_p0(priority, opened, p0_opened, awaited, p0_awaited):
    assert rank("P0", p0_opened, p0_awaited) < rank(priority, opened, awaited)


@given(below_p0, below_p0, moments, st.booleans())
def test_a_week_of_waiting_overtakes_every_new_case_below_p0(old, new, opened, awaited):
    assert rank(old, opened, False) < rank(new, opened + timedelta(days=7), awaited)


@given(moments)
def test_an_awaited_grant_goes_first_within_its_priority_and_no_further(opened):
    ranks = [rank(priority, opened, awaited) for priority in Priority for awaited in (True, False)]
    assert ranks == sorted(set(ranks))


def test_escalation_raises_a_case_one_level_but_never_to_p0():
    assert [raised(priority) for priority in Priority] == ["P0", "P1", "P1", "P2", "P3"]
