from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policies.calendars import WorkingHours

BERLIN = WorkingHours(zone="Europe/Berlin", holidays=["2030-01-01"])
spans = st.timedeltas(timedelta(seconds=1), timedelta(days=10))


@pytest.mark.parametrize(
    ("start", "hours", "due"),
    [
        ("2030-01-02T10:00+01:00", 2, "2030-01-02T12:00+01:00"),
        ("2030-01-04T16:00+01:00", 2, "2030-01-07T10:00+01:00"),  # Over a weekend.
        ("2029-12-31T20:00+01:00", 1, "2030-01-02T10:00+01:00"),  # Over a night and a holiday.
        ("2030-03-29T16:00+01:00", 2, "2030-04-01T10:00+02:00"),  # Over a change of the clocks.
    ],
)
def test_only_working_time_counts(start, hours, due):
    assert BERLIN.after(datetime.fromisoformat(start), timedelta(hours=hours)) == datetime.fromisoformat(due)


@given(st.integers(0, 400 * 86400), spans, spans)
def test_two_spans_in_a_row_end_when_their_sum_does(offset, one, other):
    start = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=offset)
    assert BERLIN.after(BERLIN.after(start, one), other) == BERLIN.after(start, one + other) >= start + one + other
