"""Refusals that a caller can act on. Pages, the API and commands each show them in their own way."""

from typing import Any


class Problem(Exception):
    status = 400
    code = "invalid"
    title = "The request is not valid"

    def __init__(self, detail: str, *, code: str | None = None, **facts: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.facts = facts

    def document(self) -> dict[str, Any]:
        """The RFC 9457 form."""
        head = {"type": f"urn:reviewhub:problem:{self.code}", "title": self.title, "status": self.status}
        return {**head, "code": self.code, "detail": self.detail, **self.facts}


class Invalid(Problem):
    pass


class Unauthenticated(Problem):
    status = 401
    code = "unauthenticated"
    title = "A valid token is needed"


class Denied(Problem):
    """One operation is refused. That says nothing about the merits of a case."""

    def document(self) -> dict[str, Any]:
        return {"disposition": "negative_list_denied", "decision_owner": "policy", **super().document()}


class Forbidden(Denied):
    status = 403
    code = "forbidden"
    title = "This account may not do that"


class NotFound(Problem):
    status = 404
    code = "not_found"
    title = "Not found"


class Conflict(Denied):
    status = 409
    code = "conflict"
    title = "The request is stale or conflicts with another"


class TooLarge(Problem):
    status = 413
    code = "too_large"
    title = "The request is past a limit"


class RateLimited(Denied):
    status = 429
    code = "rate_limited"
    title = "This account must wait"


class Overloaded(Problem):
    status = 503
    code = "overloaded"
    title = "Too much work is waiting"
    retry_after = 30
