"""A reviewer that is the user's own service."""

from reviewers.adapters import wire
from reviewers.exchange import Answer, Brief
from reviewers.spec import ReviewerSpec


class HttpReviewer:
    def __init__(self, spec: ReviewerSpec) -> None:
        self._url = spec.url or ""
        self._secret_name = spec.secret_env

    async def ask(self, brief: Brief) -> Answer:
        headers = {"Authorization": f"Bearer {wire.secret(self._secret_name)}"} if self._secret_name else {}
        reply = await wire.post(self._url, brief.model_dump_json().encode(), headers)
        return Answer(wire.read_review(wire.body_of(reply)))
