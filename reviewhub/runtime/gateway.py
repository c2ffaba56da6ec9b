"""The ASGI application: which requests are let in, and how they end when the server stops."""

import asyncio
from typing import IO, Any

from asgiref.typing import ASGIReceiveCallable as Receive
from asgiref.typing import ASGISendCallable as Send
from asgiref.typing import HTTPScope, Scope
from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestAborted
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpRequest, HttpResponseBase

from reviewhub.core.errors import Invalid, Overloaded, Problem, TooLarge
from reviewhub.runtime.handlers import Handlers, spool
from reviewhub.runtime.problems import problem_reply

MOST_QUEUED = 1000
BODY_SECONDS = 60


class Stopping(Overloaded):
    code = "stopping"
    title = "The server is stopping"
    retry_after = 1

    def __init__(self) -> None:
        super().__init__("The server is stopping. Send the request again.")


class Gateway(ASGIHandler):
    def __init__(self) -> None:
        self._handlers = Handlers()
        self._stopping = asyncio.Event()
        self._open: set[asyncio.Task[Any] | None] = set()
        self._queued = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            raise ValueError(f"ReviewHub serves only HTTP, not {scope['type']}")
        self._open.add(task := asyncio.current_task())
        try:
            with spool() as body:
                response = await self._respond(scope, body, receive)
            response.setdefault("X-Content-Type-Options", "nosniff")
            await self.send_response(response, send)
        except RequestAborted:
            pass
        finally:
            self._open.discard(task)

    async def drain(self) -> None:
        """Refuses new requests, ends the waits, and returns when every request has had its reply."""
        self._stopping.set()
        if tasks := list(filter(None, self._open)):
            await asyncio.wait(tasks)

    async def _respond(self, scope: HTTPScope, body: IO[bytes], receive: Receive) -> HttpResponseBase:
        try:
            request = _read_head(scope, body)
            await _read_body(request, body, receive)
            if self._stopping.is_set():
                raise Stopping
            return await (self._wait(request, receive) if self._handlers.waits(request) else self._queue(request))
        except Problem as problem:
            return problem_reply(problem)

    async def _queue(self, request: HttpRequest) -> HttpResponseBase:
        if self._queued >= MOST_QUEUED:
            raise Overloaded(f"{MOST_QUEUED} requests are already waiting for this server.")
        self._queued += 1
        try:
            return await self._handlers.respond_on_thread(request)
        finally:
            self._queued -= 1

    async def _wait(self, request: HttpRequest, receive: Receive) -> HttpResponseBase:
        view = asyncio.ensure_future(self._handlers.respond_on_loop(request))
        left = asyncio.ensure_future(receive())
        stopping = asyncio.ensure_future(self._stopping.wait())
        try:
            await asyncio.wait([view, left, stopping], return_when=asyncio.FIRST_COMPLETED)
            if view.done():
                return view.result()
            raise RequestAborted if left.done() else Stopping
        finally:
            for task in (view, left, stopping):
                task.cancel()


def _read_head(scope: HTTPScope, body: IO[bytes]) -> HttpRequest:
    try:
        request = ASGIRequest(scope, body)
        # A load balancer asks for health under whatever address it has.
        if request.path == "/healthz":
            request.META["HTTP_HOST"] = "localhost"
        request.get_host()
    except ValueError:
        raise Invalid("The address or the Content-Type header is not well formed.") from None
    except DisallowedHost:
        raise Invalid(
            "This server does not answer to that host name. Name it in REVIEWHUB_BASE_URL or REVIEWHUB_ALLOWED_HOSTS.",
            code="unknown_host",
        ) from None
    return request


async def _read_body(request: HttpRequest, body: IO[bytes], receive: Receive) -> None:
    _check_size(int(request.META.get("CONTENT_LENGTH", 0)))
    more = True
    while more:
        try:
            async with asyncio.timeout(BODY_SECONDS):
                message = await receive()
        except TimeoutError:
            raise Invalid(f"No more of the body arrived for {BODY_SECONDS} seconds.") from None
        if message["type"] != "http.request":
            raise RequestAborted
        body.write(message.get("body", b""))
        _check_size(body.tell())
        more = message.get("more_body", False)
    # A chunked request names no length, and Django and DRF would take it for an empty one.
    request.META["CONTENT_LENGTH"] = str(body.tell())
    body.seek(0)


def _check_size(size: int) -> None:
    limit: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if size > limit:
        raise TooLarge(f"A request's body may be at most {limit // 2**20} MB.")
