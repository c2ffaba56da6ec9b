"""The two clients. They differ only in whether their methods are awaited."""

import inspect
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import Any, ParamSpec, Self, TypeVar, Unpack

from reviewhub_client.asking import Options, PerCall, require_known
from reviewhub_client.cases import Cases
from reviewhub_client.goals import Goals
from reviewhub_client.protecting import Protected
from reviewhub_client.records import Records
from reviewhub_client.signals import Signals
from reviewhub_client.steps import Namespace, Request, Steps, T, operation
from reviewhub_client.transport import Awaiting, Blocking, Server

P = ParamSpec("P")
R = TypeVar("R")


class Hub(Namespace[T]):
    _transport_of: Callable[[Server], Any]

    def __init__(
        self, url: str | None = None, token: str | None = None, *, timeout: float = 30, retry_for: float = 60
    ) -> None:
        """`url` and `token` default to REVIEWHUB_URL and REVIEWHUB_TOKEN.

        Each request has `timeout` seconds. One that is safe to repeat is tried again for `retry_for` seconds.
        """
        self.server = Server(url, token, timeout, retry_for)
        super().__init__(self._transport_of(self.server))
        self.signals: Signals[T] = Signals(self._transport)
        self.cases: Cases[T] = Cases(self._transport)
        self.goals: Goals[T] = Goals(self._transport)
        self.records: Records[T] = Records(self._transport)

    def requires_approval(
        self,
        *,
        action: str | None = None,
        key: PerCall[str] | None = None,
        editable: bool = True,
        leave_out: Collection[str] = (),
        describe_result: Callable[[Any], str] | None = None,
        **options: Unpack[Options],
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """Each call becomes a case, and runs only once its grant is redeemed. Otherwise it raises a `NotRun`.

        Either client protects both plain and async functions.
        """
        require_known(options)

        def protect(function: Callable[P, R]) -> Callable[P, R]:
            return Protected(
                self.server,
                function,
                action=action,
                key=key,
                editable=editable,
                leave_out=leave_out,
                describe_result=describe_result,
                options=options,
            ).wrapper()

        return protect

    def resume(self, case_id: str, function: Callable[..., R], /, **left_out: Any) -> R:
        """Go on waiting for a case that a protected function opened, then run it with the case's arguments."""
        protected: Protected | None = getattr(function, "_reviewhub_protected", None)
        if protected is None:
            raise TypeError(f"{function!r} is not decorated with requires_approval.")
        instance = (function.__self__,) if inspect.ismethod(function) else ()
        return protected.resume(case_id, instance, left_out)  # type: ignore[no-any-return]

    @operation
    def request(self, /, method: str, path: str, body: Any = None, **query: Any) -> Steps[Any]:
        """Any other route, by its path after /api/v1. Returns the reply's JSON."""
        return (yield Request(method.upper(), path.lstrip("/"), body, query))


class ReviewHub(Hub[Blocking]):
    """Threads and forked processes may share one."""

    _transport_of = attrgetter("blocking")

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncReviewHub(Hub[Awaiting]):
    """It needs no closing. Within `async with`, it keeps connections open between calls."""

    _transport_of = attrgetter("awaiting")

    async def __aenter__(self) -> Self:
        self._transport.pool = self._transport.new_pool()
        return self

    async def __aexit__(self, *exception: object) -> None:
        pool, self._transport.pool = self._transport.pool, None
        if pool:
            await pool.aclose()
