"""No index serves a search for part of a text, so one request reads a stretch of rows and says where it stopped."""

from typing import Any

from django.db.models import Q, QuerySet

SEARCHED_AT_ONCE = 10_000


def end_of_stretch(rows: "QuerySet[Any]", order: str, after: object = None, length: int | None = None) -> Any:
    """The column's value in the stretch's last row, or None if no row lies beyond it. An index must serve `order`."""
    column, length = order.lstrip("-"), length or SEARCHED_AT_ONCE
    if after is not None:
        rows = rows.filter(**{f"{column}__{'lt' if order.startswith('-') else 'gt'}": after})
    last_and_next = list(rows.order_by(order).values_list(column, flat=True)[length - 1 : length + 1])
    return last_and_next[0] if len(last_and_next) == 2 else None


def as_far_as(order: str, end: object) -> Q:
    return Q() if end is None else Q(**{f"{order.lstrip('-')}__{'gte' if order.startswith('-') else 'lte'}": end})
