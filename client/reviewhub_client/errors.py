"""Everything that the client raises."""

from typing import Any


class ReviewHubError(Exception):
    def __reduce__(self) -> tuple[Any, ...]:
        """Task queues and process pools pickle exceptions, by default through a constructor that takes only `args`."""
        return type(self).__new__, (type(self), *self.args), self.__dict__


class NotConfigured(ReviewHubError):
    """The address or the token is missing or malformed."""


class NotJson(ReviewHubError, TypeError):
    """A value cannot be sent as it is, so nothing was sent."""


class Unavailable(ReviewHubError):
    """ReviewHub did not answer, however often it was safe to ask. The request may still have been carried out."""


class Problem(ReviewHubError):
    """ReviewHub refused a request. `code` is stable, and `document` is the whole RFC 9457 problem."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.status: int = document["status"]
        self.code: str = document["code"]
        self.detail: str = document["detail"]
        self.field: str | None = document.get("field")
        super().__init__(f"{self.detail} ({self.status} {self.code})")
