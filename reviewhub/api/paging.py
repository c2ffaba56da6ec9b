"""Lists page by a cursor on a unique, unchanging column, so items that change meanwhile neither repeat nor vanish."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from pydantic import BaseModel, Field

from reviewhub.core.errors import Invalid
from reviewhub.core.shapes import Name, Shape
from reviewhub.core.stretches import as_far_as, end_of_stretch

M = TypeVar("M", bound=Model)
T = TypeVar("T", bound=BaseModel)


class PageQuery(Shape):
    cursor: Name | None = Field(None, description="Taken from `next`.")
    limit: int = Field(50, ge=1, le=1000)


class Page(BaseModel, Generic[T]):
    results: list[T]
    next: str | None

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        """OpenAPI allows no brackets in the name of a component."""
        return f"{params[0].__name__}Page"


def next_link(request: HttpRequest, cursor: object) -> str:
    query = request.GET.copy()
    query["cursor"] = str(cursor)
    return request.build_absolute_uri(f"{request.path}?{query.urlencode()}")


def page_of(
    request: HttpRequest,
    query: PageQuery,
    rows: "QuerySet[M]",
    present: Callable[[M], T],
    order: str = "-pk",
    among: "QuerySet[M] | None" = None,
) -> Page[Any]:
    """A search that must read each row of `among` stops after a stretch of them, and `next` goes on from there."""
    column = order.lstrip("-")
    if query.cursor:
        try:
            rows = rows.filter(**{f"{column}__{'lt' if order.startswith('-') else 'gt'}": query.cursor})
        except (ValueError, ValidationError):
            raise Invalid("cursor: use the one in `next`", field="cursor") from None
    end = None if among is None else end_of_stretch(among, order, query.cursor or None)
    found = list(rows.filter(as_far_as(order, end)).order_by(order)[: query.limit + 1])
    return page_from(request, query, found, present, column, end)


def page_from(
    request: HttpRequest, query: PageQuery, found: list[M], present: Callable[[M], T], column: str, end: object = None
) -> Page[Any]:
    """`found` holds one row more than a page, if there is a next one."""
    cursor = getattr(found[-2], column) if len(found) > query.limit else end
    more = None if cursor is None else next_link(request, cursor)
    return Page[Any](results=[present(row) for row in found[: query.limit]], next=more)
