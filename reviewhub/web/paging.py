"""Lists page by a cursor and counts stop early, so neither costs more as a table grows."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from reviewhub.core.errors import Invalid

M = TypeVar("M", bound=Model)
PAGE_SIZE = 50
MOST_COUNTED = 999


@dataclass(frozen=True)
class Page(Generic[M]):
    """parts/pager.html shows its links."""

    rows: list[M]
    next: str = ""
    first: str = ""  # Empty on the first page.


def _link(request: HttpRequest, parameter: str, cursor: list[str]) -> str:
    query = request.GET.copy()
    query.setlist(parameter, cursor)
    return f"{request.path}?{query.urlencode()}"


def _after(rows: "QuerySet[M]", order: tuple[str, ...], cursor: list[str]) -> "QuerySet[M]":
    *leading, (last, value) = zip(order, cursor, strict=True)
    sign = "lt" if last.startswith("-") else "gt"
    tied = {column.lstrip("-"): held for column, held in leading}
    if not tied:
        return rows.filter(**{f"{last.lstrip('-')}__{sign}": value})
    # A range and an exclusion, because an OR would keep the database from seeking in its index.
    reached = rows.filter(**{f"{column}__{sign}e": held for column, held in tied.items()})
    return reached.exclude(**tied, **{f"{last.lstrip('-')}__{'gte' if sign == 'lt' else 'lte'}": value})


def page_of(
    request: HttpRequest,
    rows: "QuerySet[M]",
    order: tuple[str] | tuple[str, str] = ("-pk",),
    *,
    size: int = PAGE_SIZE,
    parameter: str = "after",
) -> Page[M]:
    """The columns of `order` run the same way, hold no nulls, and together are unique."""
    if cursor := request.GET.getlist(parameter):
        try:
            rows = _after(rows, order, cursor)
        except (ValueError, ValidationError):
            raise Invalid("This address names a page that does not exist. Start from the first page.") from None
    found = list(rows.order_by(*order)[: size + 1])
    end = [str(getattr(found[-2], column.lstrip("-"))) for column in order] if len(found) > size else []
    return Page(
        found[:size], _link(request, parameter, end) if end else "", _link(request, parameter, []) if cursor else ""
    )


def count_of(rows: "QuerySet[Any]") -> int:
    """Stops just past MOST_COUNTED, which the `counted` filter shows as 999+."""
    return rows.order_by().values("pk")[: MOST_COUNTED + 1].count()


def count_in_order(rows: "QuerySet[Any]", *order: str) -> int:
    """As `count_of`, along an index. With no order, PostgreSQL may scan the table from its oldest row."""
    return rows.order_by(*order).values("pk")[: MOST_COUNTED + 1].count()
