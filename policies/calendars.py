"""Working hours, for SLAs that should not run at night."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from reviewhub.core.shapes import Shape

Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


def _check_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone such as Europe/Berlin") from None
    return name


Zone = Annotated[str, AfterValidator(_check_zone)]


class WorkingHours(Shape):
    zone: Zone = "UTC"
    days: list[Weekday] = Field(["mon", "tue", "wed", "thu", "fri"], min_length=1)
    start: time = time(9)
    end: time = time(17)
    holidays: list[date] = []

    @model_validator(mode="after")
    def _has_a_day(self) -> Self:
        if self.start.tzinfo or self.end.tzinfo or self.start >= self.end:
            raise ValueError("start and end are local times such as '09:00', and start comes first")
        return self

    def after(self, moment: datetime, allowed: timedelta) -> datetime:
        """When `allowed` of working time will have passed since `moment`."""
        zone = ZoneInfo(self.zone)
        day = moment.astimezone(zone).date()
        while True:
            if get_args(Weekday)[day.weekday()] in self.days and day not in self.holidays:
                opens, closes = (datetime.combine(day, at, zone).astimezone(UTC) for at in (self.start, self.end))
                opens = max(opens, moment)
                if closes - opens >= allowed:
                    return opens + allowed
                allowed -= max(closes - opens, timedelta(0))
            day += timedelta(days=1)
