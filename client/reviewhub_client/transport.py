"""Carries out an operation's steps over HTTP, and tries a request again only where that is safe."""

import json
import os
import random
import re
import time
from collections.abc import Generator
from contextlib import AsyncExitStack
from datetime import date
from functools import cached_property
from itertools import count
from typing import Any, TypeAlias

import anyio
import httpx2

from reviewhub_client.errors import NotConfigured, NotJson, Problem, ReviewHubError, Unavailable
from reviewhub_client.steps import Pause, R, Request, Steps

Traffic: TypeAlias = Generator[httpx2.Request | Pause, Any, R]
NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout)
PASSING = (408, 425, 429, 502, 503, 504)
LONGEST_PAUSE = 5.0


def _as_text(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"a {type(value).__name__} is not JSON")


def encode(body: Any) -> bytes:
    try:
        return json.dumps(body, allow_nan=False, ensure_ascii=False, default=_as_text).encode()
    except (TypeError, ValueError) as error:
        raise NotJson(f"This cannot be sent: {error}.") from None


class Server:
    """Where ReviewHub is, and how long to keep trying it."""

    def __init__(self, url: str | None, token: str | None, timeout: float, retry_for: float) -> None:
        self.url = (url or os.environ.get("REVIEWHUB_URL", "")).strip().rstrip("/").removesuffix("/api/v1")
        token = (token or os.environ.get("REVIEWHUB_TOKEN", "")).strip()
        if not re.fullmatch(r"https?://[^\s@?#]+", self.url):
            raise NotConfigured("Set REVIEWHUB_URL, or pass url=, to an address such as http://127.0.0.1:8000.")
        if not re.fullmatch(r"[!-~]+", token):
            raise NotConfigured("Set REVIEWHUB_TOKEN, or pass token=. `reviewhub token NAME` makes one.")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.timeout, self.retry_for = timeout, retry_for
        self.blocking, self.awaiting = Blocking(self), Awaiting(self)

    @cached_property
    def options(self) -> dict[str, Any]:
        # Each waiting call holds a connection, so a limit would keep the others from redeeming their grants.
        return {"verify": httpx2.create_ssl_context(), "limits": httpx2.Limits(max_keepalive_connections=20)}

    def traffic(self, steps: Steps[R]) -> Traffic[R]:
        try:
            step = next(steps)
            while True:
                try:
                    reply = (yield step) if isinstance(step, Pause) else (yield from self._exchange(step))
                except ReviewHubError as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(reply)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]

    def _build(self, request: Request) -> httpx2.Request:
        query = {name: value for name, value in request.query.items() if value is not None}
        timeout = httpx2.Timeout(self.timeout, read=self.timeout + query.get("wait", 0))
        return httpx2.Request(
            request.method,
            f"{self.url}/api/v1/{request.path}",
            params=query,
            headers=self._headers,
            content=None if request.body is None else encode(request.body),
            extensions={"timeout": timeout.as_dict()},
        )

    def _exchange(self, request: Request) -> Traffic[Any]:
        outgoing, deadline = self._build(request), None
        for tries in count():
            answer: httpx2.Response | httpx2.RequestError = yield outgoing
            pause = min(LONGEST_PAUSE, 0.1 * 2 ** min(tries, 10)) * random.uniform(0.5, 1)
            if isinstance(answer, httpx2.RequestError):
                cause, untouched = str(answer) or type(answer).__name__, isinstance(answer, NEVER_SENT)
            elif answer.status_code in PASSING:
                problem = self._document(answer) or {}
                cause = problem.get("detail", f"it answered {answer.status_code}")
                untouched = answer.status_code == 429 or problem.get("code") in ("overloaded", "stopping")
                if (asked := answer.headers.get("Retry-After", "")).isdecimal():
                    pause += int(asked)
            else:
                break
            deadline = deadline or time.monotonic() + self.retry_for
            if not (untouched or request.repeatable or request.method == "GET") or time.monotonic() + pause > deadline:
                raise Unavailable(f"ReviewHub at {self.url} is unavailable: {cause}")
            yield Pause(pause)
        assert isinstance(answer, httpx2.Response)
        return self._read(answer)

    def _document(self, answer: httpx2.Response) -> Any:
        try:
            return answer.json()
        except ValueError:
            return None

    def _read(self, answer: httpx2.Response) -> Any:
        document = self._document(answer)
        if answer.status_code == 204 or (answer.is_success and "json" in answer.headers.get("Content-Type", "")):
            return document
        if isinstance(document, dict) and {"status", "code", "detail"} <= document.keys():
            raise Problem(document)
        moved = f" It points to {answer.headers['Location']}." if "Location" in answer.headers else ""
        detail = f"{self.url} did not answer as ReviewHub does. Check the address.{moved}"
        raise Problem({"status": answer.status_code, "code": "not_reviewhub", "detail": detail})


class Blocking:
    def __init__(self, server: Server) -> None:
        self.server = server
        self._pools: dict[int, httpx2.Client] = {}

    @property
    def _pool(self) -> httpx2.Client:
        """One for each process: a forked worker that shared its parent's connection could read another's grant."""
        process = os.getpid()
        return self._pools.get(process) or self._pools.setdefault(process, httpx2.Client(**self.server.options))

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def run(self, steps: Steps[R]) -> R:
        traffic, answer = self.server.traffic(steps), None
        while True:
            try:
                step = traffic.send(answer)
            except StopIteration as end:
                return end.value  # type: ignore[no-any-return]
            answer = self._take(step)

    def _take(self, step: httpx2.Request | Pause) -> Any:
        try:
            return time.sleep(step.seconds) if isinstance(step, Pause) else self._pool.send(step)
        except httpx2.RequestError as error:
            return error


class Awaiting:
    """Connections belong to one event loop, so outside `async with` each operation has its own."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.pool: httpx2.AsyncClient | None = None

    def new_pool(self) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(**self.server.options)

    async def run(self, steps: Steps[R]) -> R:
        traffic, answer = self.server.traffic(steps), None
        async with AsyncExitStack() as stack:
            pool = self.pool or await stack.enter_async_context(self.new_pool())
            while True:
                try:
                    step = traffic.send(answer)
                except StopIteration as end:
                    return end.value  # type: ignore[no-any-return]
                answer = await self._take(pool, step)

    async def _take(self, pool: httpx2.AsyncClient, step: httpx2.Request | Pause) -> Any:
        try:
            return await (anyio.sleep(step.seconds) if isinstance(step, Pause) else pool.send(step))
        except httpx2.RequestError as error:
            return error
