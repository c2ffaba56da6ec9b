"""Times in the reader's zone, and lengths of time in the fewest words."""

from datetime import datetime, timedelta

from django import template
from django.utils import dateformat, timezone
from django.utils.safestring import SafeString

register = template.Library()

SOON = timedelta(minutes=15)
IMMINENT = timedelta(minutes=5)


@register.filter
def duration(span: timedelta | float | None) -> str:
    if span is None:
        return ""
    seconds = abs(span.total_seconds() if isinstance(span, timedelta) else span)
    if seconds < 60:
        return f"{seconds:.1f} s".replace(".0", "") if seconds < 10 else f"{int(seconds)} s"
    hours, minutes = divmod(int(seconds // 60), 60)
    if hours >= 48:
        return f"{hours // 24:,} days"
    if hours >= 10 or (hours and not minutes):
        return f"{hours} h"
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def _time(moment: datetime, text: str, classes: str = "") -> SafeString:
    """Holds only figures and ReviewHub's own words."""
    local = moment.astimezone(timezone.get_current_timezone())
    whole = f"{local.day} {local:%b %Y, %H:%M:%S %Z}"
    return SafeString(f'<time class="{classes}" datetime="{moment.isoformat()}" title="{whole}">{text}</time>')


@register.filter
def when(moment: datetime | None) -> str:
    """Leaves out the day if it is today, and the year if it is this one."""
    if not moment:
        return ""
    local, today = timezone.localtime(moment), timezone.localdate()
    pattern = "H:i" if local.date() == today else "j M, H:i" if local.year == today.year else "j M Y, H:i"
    return _time(moment, dateformat.format(local, pattern))


@register.filter
def exactly(moment: datetime) -> str:
    """To the second, for logs."""
    return _time(moment, dateformat.format(timezone.localtime(moment), "j M Y, H:i:s"))


@register.filter
def ago(moment: datetime | None) -> str:
    if not moment:
        return ""
    span = timezone.now() - moment
    if span < timedelta(0):
        return _time(moment, f"in {duration(span)}")
    return _time(moment, "just now" if span < timedelta(minutes=1) else f"{duration(span)} ago")


@register.filter
def due(deadline: datetime | None) -> str:
    if not deadline:
        return ""
    left = deadline - timezone.now()
    if left < timedelta(0):
        return _time(deadline, f"{duration(left)} over", "badge bad")
    classes = "badge bad" if left <= IMMINENT else "badge warn" if left <= SOON else "muted"
    return _time(deadline, f"{duration(left)} left", classes)
