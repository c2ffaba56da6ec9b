"""The two clients. They differ only in whether their methods are awaited."""

from typing import Any, Self

from reviewhub_client.cases import Cases
from reviewhub_client.goals import Goals
from reviewhub_client.records import Records
from reviewhub_client.signals import Signals
from reviewhub_client.steps import Namespace, Request, Steps, T, operation
from reviewhub_client.transport import Awaiting, Blocking, Server


class Hub(Namespace[T]):
    _kind: Any

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 30, retry_for: float = 60
    ) -> None:
        """`url` and `token` default to REVIEWHUB_URL and REVIEWHUB_TOKEN.

        Each request has `timeout` seconds. One that is safe to repeat is tried again for `retry_for` seconds.
        """
        super().__init__(self._kind(Server(url, token, timeout, retry_for)))
        self.signals: Signals[T] = Signals(self._transport)
        self.cases: Cases[T] = Cases(self._transport)
        self.goals: Goals[T] = Goals(self._transport)
        self.records: Records[T] = Records(self._transport)

    @operation
    def request(self, /, method: str, path: str, body: Any = None, **query: Any) -> Steps[Any]:
        """Any other route, by its path after /api/v1. Returns the reply's JSON."""
        return (yield Request(method.upper(), path.lstrip("/"), body, query))


class ReviewHub(Hub[Blocking]):
    """Threads and forked processes may share one."""

    _kind = Blocking

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncReviewHub(Hub[Awaiting]):
    """It needs no closing. Within `async with`, it keeps connections open between calls."""

    _kind = Awaiting

    async def __aenter__(self) -> Self:
        self._transport.pool = self._transport.new_pool()
        return self

    async def __aexit__(self, *exception: object) -> None:
        pool, self._transport.pool = self._transport.pool, None
        if pool:
            await pool.aclose()
