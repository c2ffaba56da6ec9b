"""One signed delivery, and what its answer means."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Protocol

from standardwebhooks import Webhook

from reviewhub.core import outbound
from reviewhub.core.flights import Flight
from reviewhub.core.secrets import MissingSecret, read_secret

TRY_LATER = (408, 425, 429)
FIRST_WAIT = 1
LONGEST_WAIT = 3600


class Receiver(Protocol):
    """A destination of effects, or a subscriber to events."""

    @property
    def id(self) -> str: ...
    @property
    def url(self) -> str: ...
    @property
    def secret_env(self) -> str: ...


class Result(StrEnum):
    DELIVERED = "delivered"
    REFUSED = "refused"
    NOT_TAKEN = "not_taken"  # It surely did not run, and may be tried again.
    ERROR = "error"
    NO_ANSWER = "no_answer"


@dataclass(frozen=True)
class Sent:
    result: Result
    detail: str = ""
    http_status: int | None = None
    retry_after: float | None = None


async def send_webhook(receiver: Receiver, key: str, body: bytes) -> Sent:
    now = datetime.now(UTC)
    try:
        signature = Webhook(read_secret(receiver.secret_env)).sign(key, now, body)
    except MissingSecret as missing:
        return Sent(Result.REFUSED, f"Nothing was sent, as {missing}.")
    except Exception:
        return Sent(Result.REFUSED, f"Nothing was sent, as {receiver.secret_env} is not a base64 secret.")
    headers = {"webhook-id": key, "webhook-timestamp": str(int(now.timestamp())), "webhook-signature": signature}
    try:
        reply = await outbound.post(receiver.url, body, headers, max_bytes=10_000)
    except outbound.Unreachable as error:
        return Sent(Result.NO_ANSWER if error.sent else Result.NOT_TAKEN, f"{error.detail.capitalize()}.")
    if 200 <= reply.status < 300:
        return Sent(Result.DELIVERED, "", reply.status)
    result = Result.ERROR if reply.status >= 500 else Result.NOT_TAKEN if reply.status in TRY_LATER else Result.REFUSED
    return Sent(result, f"{receiver.id} answered {reply.status}.", reply.status, reply.retry_after)


def wait_after(attempts: int, retry_after: float | None) -> float:
    return float(min(max(FIRST_WAIT * 2 ** (attempts - 1), retry_after or 0), LONGEST_WAIT))


def sent_by(flight: Flight) -> Sent:
    if isinstance(flight.result, Sent):
        return flight.result
    return Sent(Result.NO_ANSWER, f"No answer within {flight.timeout:g} s.")
