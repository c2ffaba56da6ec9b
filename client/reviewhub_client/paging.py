"""One page of a list."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs, urlsplit

from reviewhub_client.shapes import Item, Page
from reviewhub_client.steps import Request, Steps


def get_page(
    shape: type[Page[Item]], route: str, after: Page[Item] | None, filters: Mapping[str, Any]
) -> Steps[Page[Item]]:
    """Only the query of `next` is used, so the token never goes to an address that a reply names."""
    if after and not after.next:
        return shape(results=[], next=None)
    query = parse_qs(urlsplit(after.next or "").query) if after else filters
    return shape.model_validate((yield Request("GET", route, query=query)))
