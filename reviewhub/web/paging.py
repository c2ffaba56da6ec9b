"""Lists page by a cursor and counts stop early, so neither costs more as a table grows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from reviewhub.core.errors import Invalid
from reviewhub.core.stretches import as_far_as, end_of_stretch

M = TypeVar("M", bound=Model)
PAGE_SIZE = 50
MOST_COUNTED = 999
LAST_ID = 2**63 - 1
Order = tuple[str] | tuple[str, str]


@dataclass(frozen=True)
class Page(Generic[M]):
    """parts/pager.html shows its links."""

    rows: list[M]
    next: str = ""
    first: str = ""  # Empty on the first page.
    stopped_at: Any = None  # Set if a search ended its stretch before it filled the page: see parts/further.html.
    further: str = ""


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


@contextmanager
def _reading_cursor() -> Iterator[None]:
    try:
        yield
    except (ValueError, ValidationError):
        raise Invalid("This address names a page that does not exist. Start from the first page.") from None


def from_cursor(request: HttpRequest, rows: "QuerySet[M]", order: Order, parameter: str = "after") -> "QuerySet[M]":
    with _reading_cursor():
        cursor = request.GET.getlist(parameter)
        return (_after(rows, order, cursor) if cursor else rows).order_by(*order)


def page_from(
    request: HttpRequest, found: list[M], order: Order, size: int = PAGE_SIZE, parameter: str = "after"
) -> Page[M]:
    """`found` holds one row more than a page, if there is a next one."""
    end = [str(getattr(found[-2], column.lstrip("-"))) for column in order] if len(found) > size else []
    first = _link(request, parameter, []) if parameter in request.GET else ""
    return Page(found[:size], _link(request, parameter, end) if end else "", first)


def page_of(
    request: HttpRequest,
    rows: "QuerySet[M]",
    order: Order = ("-pk",),
    *,
    size: int = PAGE_SIZE,
    parameter: str = "after",
) -> Page[M]:
    """The columns of `order` run the same way, hold no nulls, and together are unique."""
    return page_from(request, list(from_cursor(request, rows, order, parameter)[: size + 1]), order, size, parameter)


def stretch_end(request: HttpRequest, among: "QuerySet[Any]", order: Order, length: int | None = None) -> Any:
    """Where this request's search of `among` stops, or None if it reads them all."""
    with _reading_cursor():
        return end_of_stretch(among, order[0], next(iter(request.GET.getlist("after")), None), length)


def page_up_to(request: HttpRequest, rows: "QuerySet[M]", order: Order, end: Any) -> Page[M]:
    """A page of a search that stops at `end`. A second column of `order` is a rising id."""
    found = page_of(request, rows.filter(as_far_as(order[0], end)), order)
    if end is None or found.next:
        return found
    return replace(found, stopped_at=end, further=_link(request, "after", [str(end), str(LAST_ID)][: len(order)]))


def count_of(rows: "QuerySet[Any]") -> int:
    """Stops just past MOST_COUNTED, which the `counted` filter shows as 999+."""
    return rows.order_by().values("pk")[: MOST_COUNTED + 1].count()


def count_in_order(rows: "QuerySet[Any]", *order: str) -> int:
    """As `count_of`, along an index. With no order, PostgreSQL may scan the table from its oldest row."""
    return rows.order_by(*order).values("pk")[: MOST_COUNTED + 1].count()
