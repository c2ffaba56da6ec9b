"""When the next message may leave: at once while it is calm, as digests in a storm, or on a schedule."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

BURST = 5
PACE = timedelta(minutes=5)
URGENT_PACE = timedelta(seconds=30)


def after_sending(calm_at: datetime | None, now: datetime) -> datetime:
    """Each message uses up some of the allowance, which comes back at one a PACE."""
    return min(max(calm_at or now, now) + PACE, now + BURST * PACE)


def next_turn(calm_at: datetime | None, sent_at: datetime | None, now: datetime, *, urgent: bool) -> datetime:
    if calm_at is None or sent_at is None:
        return now
    turn = calm_at - (BURST - 1) * PACE
    return max(now, min(turn, sent_at + URGENT_PACE) if urgent else turn)


def next_digest(every: float, at: str, zone: str, now: datetime) -> datetime:
    """By the clock on the wall, so that nine o'clock stays nine o'clock when the clocks change."""
    local, step = now.astimezone(ZoneInfo(zone)), timedelta(seconds=every)
    hour, minute = map(int, at.split(":"))
    start = datetime.combine(local.date(), time(hour, minute), local.tzinfo)
    digest = start + (local - start) // step * step
    while digest.astimezone(UTC) <= now:
        digest += step
    return digest.astimezone(UTC)
