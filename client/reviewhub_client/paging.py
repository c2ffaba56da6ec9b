"""One page of a list."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

from reviewhub_client.shapes import Item, Page
from reviewhub_client.steps import Request, Steps


def _query_after(page: Page[Item]) -> Mapping[str, Any]:
    """Only the query of `next` is used, so the token never goes to an address that a reply names."""
    return parse_qs(urlsplit(page.next or "").query)


def get_page(
    shape: type[Page[Item]], route: str, after: Page[Item] | None, filters: Mapping[str, Any]
) -> Steps[Page[Item]]:
    if after and not after.next:
        return shape(results=[], next=None)
    query = _query_after(after) if after else filters
    page = shape.model_validate((yield Request("GET", route, query=query)))
    while page.next and not page.results:  # A search reads a stretch at a time, and empty must mean that none is left.
        page = shape.model_validate((yield Request("GET", route, query=_query_after(page))))
    return page
