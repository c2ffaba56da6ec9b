"""A reviewer that is the user's own service."""

from reviewers.adapters import wire
from reviewers.exchange import Answer, Brief, CallFailed, Failure
from reviewers.spec import ReviewerSpec
from reviewhub.core import outbound


class HttpReviewer:
    def __init__(self, spec: ReviewerSpec) -> None:
        self._url = spec.url or ""
        self._secret_name = spec.secret_env

    async def ask(self, brief: Brief) -> Answer:
        headers = {"Authorization": f"Bearer {wire.secret(self._secret_name)}"} if self._secret_name else {}
        body = brief.model_dump_json().encode()
        try:
            reply = await outbound.post(self._url, body, headers, max_bytes=wire.MAX_REPLY_BYTES)
        except outbound.Unreachable as unreachable:
            raise CallFailed(Failure.UNREACHABLE, unreachable.detail) from None
        if not 200 <= reply.status < 300:
            raise wire.failed_with_status(reply.status, reply.retry_after)
        if reply.overlong:
            raise wire.reply_too_large()
        return Answer(wire.read_review(reply.body))
