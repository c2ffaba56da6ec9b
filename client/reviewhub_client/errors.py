"""Everything that the client raises."""

from typing import Any

from reviewhub_client.shapes import Case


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


class NotRun(ReviewHubError):
    """This invocation has no grant, so it did not run the call. `reason` says why, in the reviewer's words if any."""

    summary = "was not run"

    def __init__(self, action: str, case: Case, reason: str = "") -> None:
        self.action, self.case, self.case_id, self.reason = action, case, case.id, reason
        super().__init__(f"{action} {self.summary} ({case.id}). {reason}".strip())


class Rejected(NotRun):
    """A person, the panel or policy refused it, it was withdrawn, or it was edited into something that cannot run."""

    summary = "was not approved"


class Expired(NotRun):
    summary = "expired before it could run"


class StillPending(NotRun):
    """The case stays open, so waiting can be resumed."""

    summary = "is still waiting for approval"


class AlreadyRedeemed(NotRun):
    """Another invocation took the grant: this one is a replay."""

    summary = "was already run by an earlier invocation, and was not run again"
