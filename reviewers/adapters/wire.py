"""What the reviewers that live outside this process share: secrets, statuses and the review as JSON."""

from pydantic import ValidationError

from reviewers.exchange import CallFailed, Failure, Review
from reviewhub.core import outbound
from reviewhub.core.secrets import MissingSecret, read_secret

MAX_REPLY_BYTES = 1_000_000

FAILURE_OF_STATUS = {
    408: Failure.TIMEOUT,
    413: Failure.TOO_LONG,
    429: Failure.RATE_LIMITED,
    504: Failure.TIMEOUT,
}
ADVICE_FOR_STATUS = {
    401: "check the key",
    403: "check what the key may do",
    404: "check the address and any model name",
}


def secret(name: str) -> str:
    try:
        value = read_secret(name)
    except MissingSecret as missing:
        raise CallFailed(Failure.NOT_READY, str(missing)) from None
    if not (value.isascii() and value.isprintable()):
        raise CallFailed(Failure.NOT_READY, f"the variable {name} holds characters that a header cannot carry")
    return value


async def post(url: str, body: bytes, headers: dict[str, str]) -> outbound.Reply:
    try:
        return await outbound.post(url, body, headers, max_bytes=MAX_REPLY_BYTES)
    except outbound.Unreachable as unreachable:
        raise CallFailed(Failure.UNREACHABLE, unreachable.detail) from None


def body_of(reply: outbound.Reply) -> bytes:
    if not 200 <= reply.status < 300:
        raise _failed_with_status(reply.status, reply.retry_after)
    if reply.overlong:
        raise reply_too_large()
    return reply.body


def _failed_with_status(status: int, retry_after: float | None) -> CallFailed:
    """The body of an error is never passed on: services echo keys and prompts in it."""
    failure = FAILURE_OF_STATUS.get(status, Failure.SERVER_ERROR if status >= 500 else Failure.REJECTED)
    advice = "redirects are not followed" if 300 <= status < 400 else ADVICE_FOR_STATUS.get(status)
    return CallFailed(failure, f"the service answered {status}" + (f"; {advice}" if advice else ""), retry_after)


def reply_too_large() -> CallFailed:
    return CallFailed(Failure.INVALID, f"the reply is over {MAX_REPLY_BYTES:,} bytes")


def read_review(document: bytes | str) -> Review:
    try:
        return Review.model_validate_json(document)
    except ValidationError as invalid:
        # Pydantic's messages and deeper locations can quote the reply, which can quote the case.
        causes = {" ".join(map(str, (*error["loc"][:1], f"({error['type']})"))) for error in invalid.errors()}
        raise CallFailed(Failure.INVALID, f"the reply is not a review: {', '.join(sorted(causes)[:5])}") from None
