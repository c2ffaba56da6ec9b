from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from reviewhub.outreach.notifications import pacing

START = datetime(2030, 3, 30, 12, tzinfo=UTC)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 900), max_size=40))
def test_no_news_waits_longer_than_the_pace_and_no_span_holds_more_than_the_allowance(pauses):
    now, calm_at, sent = START, None, []
    for pause in pauses:
        now += timedelta(seconds=pause)
        turn = pacing.next_turn(calm_at, sent[-1] if sent else None, now, urgent=False)
        assert now <= turn <= now + pacing.PACE
        now, calm_at = turn, pacing.after_sending(calm_at, turn)
        sent.append(turn)
    assert all(len(sent) - at <= pacing.BURST + (now - first) / pacing.PACE for at, first in enumerate(sent))


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 365 * 86400), st.sampled_from([60, 900, 3600, 86400]), st.sampled_from(["UTC", "Europe/Paris"]))
def test_the_next_digest_is_ahead_by_no_more_than_its_interval_and_a_change_of_the_clocks(seconds, every, zone):
    now = START + timedelta(seconds=seconds)
    assert 0 < (pacing.next_digest(every, "2:30", zone, now) - now).total_seconds() <= every + 3600


def test_nine_o_clock_stays_nine_o_clock_when_the_clocks_change():
    assert pacing.next_digest(86400, "09:00", "Europe/Paris", START) == datetime(2030, 3, 31, 7, tzinfo=UTC)
