"""Lists page by a cursor and counts stop early, so neither costs more as a table grows."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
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


def _from_cursor(request: HttpRequest, rows: "QuerySet[M]", order: Order, parameter: str = "after") -> "QuerySet[M]":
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
    return page_from(request, list(_from_cursor(request, rows, order, parameter)[: size + 1]), order, size, parameter)


@dataclass(frozen=True)
class Stretch:
    """The part of a list that one request searches. A second column of `order` is a rising id."""

    request: HttpRequest
    order: Order
    end: Any = None  # None if it runs to the list's end.
    is_partial: bool = False  # The list is longer than one stretch.

    @classmethod
    def of(cls, request: HttpRequest, among: "QuerySet[Any] | None", order: Order, length: int | None = None) -> Self:
        """`among` holds the rows that the search reads one by one, or is None if an index serves it."""
        if among is None:
            return cls(request, order)
        after = next(iter(request.GET.getlist("after")), None)
        with _reading_cursor():
            end = end_of_stretch(among, order[0], after, length)
        first_end = end_of_stretch(among, order[0], None, length) if after and end is None else end
        return cls(request, order, end, is_partial=first_end is not None)

    def page_of(self, rows: "QuerySet[M]") -> Page[M]:
        found = page_of(self.request, rows.filter(as_far_as(self.order[0], self.end)), self.order)
        if self.end is None or found.next:
            return found
        cursor = [str(self.end), str(LAST_ID)][: len(self.order)]
        return replace(found, stopped_at=self.end, further=_link(self.request, "after", cursor))

    def counted(self, rows: "QuerySet[M]") -> "QuerySet[M]":
        """Those that a count may read: all of a short list, and of a long one this stretch."""
        if not self.is_partial:
            return rows
        return _from_cursor(self.request, rows, self.order).filter(as_far_as(self.order[0], self.end))

    def ids_in(self, column: str) -> Q:
        """For a list by falling id: the rows of another table whose `column` points into this stretch."""
        if not self.is_partial:
            return Q()
        before = max(0, min(int(self.request.GET.getlist("after", [str(LAST_ID)])[0]), LAST_ID))
        return Q(**{f"{column}__lt": before}) & as_far_as(f"-{column}", self.end)

    def is_all_on(self, found: Page[Any]) -> bool:
        """Whether the page holds all that would be counted, so that no second search is needed."""
        return not found.next and (self.is_partial or not found.first)


def count_of(rows: "QuerySet[Any]") -> int:
    """Stops just past MOST_COUNTED, which the `counted` filter shows as 999+."""
    return rows.order_by().values("pk")[: MOST_COUNTED + 1].count()


def count_in_order(rows: "QuerySet[Any]", *order: str) -> int:
    """As `count_of`, along an index. With no order, PostgreSQL may scan the table from its oldest row."""
    return rows.order_by(*order).values("pk")[: MOST_COUNTED + 1].count()
