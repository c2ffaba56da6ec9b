"""Runs one request through Django.

Django's own ASGI handler starts a thread for each request and changes threads for each middleware. Here a whole
request is one call on a pooled thread, and only an async API view stays on the event loop.
"""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from tempfile import SpooledTemporaryFile
from typing import IO, ParamSpec, TypeVar

from asgiref.sync import ThreadSensitiveContext, iscoroutinefunction
from django.conf import settings
from django.core import signals
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse
from django.urls import Resolver404, ResolverMatch, resolve

API_PREFIX = "/api/"
# With the threads of waiting views, no more than the ten connections of PostgreSQL's pool.
REQUEST_THREADS = 7
WAITING_THREADS = 3

P = ParamSpec("P")
R = TypeVar("R")


def spool() -> IO[bytes]:
    return SpooledTemporaryFile(max_size=settings.FILE_UPLOAD_MAX_MEMORY_SIZE)


class ApiHandler(BaseHandler):
    """No middleware: a token needs no session, cookie or CSRF check."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware = self._template_response_middleware = self._exception_middleware = ()
        respond = self._get_response_async if is_async else self._get_response  # type: ignore[attr-defined]
        self._middleware_chain = convert_exception_to_response(respond)

    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        return request.resolver_match or super().resolve_request(request)


class ReleasingThread(ThreadPoolExecutor):
    """Gives its database connection back after each call, so that a view holds none while it waits."""

    def __init__(self) -> None:
        super().__init__(1, "waiting")

    def submit(self, call: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Future[R]:
        def call_and_release() -> R:
            try:
                return call(*args, **kwargs)
            finally:
                close_old_connections()

        return super().submit(call_and_release)


class Handlers:
    def __init__(self) -> None:
        self._pages, self._api, self._waiting_api = BaseHandler(), ApiHandler(), ApiHandler()
        self._pages.load_middleware()
        self._api.load_middleware()
        self._waiting_api.load_middleware(is_async=True)
        self._threads = ThreadPoolExecutor(REQUEST_THREADS, "request")
        self._waiting_threads = itertools.cycle([ReleasingThread() for _ in range(WAITING_THREADS)])

    def waits(self, request: HttpRequest) -> bool:
        if not request.path_info.startswith(API_PREFIX):
            return False
        try:
            request.resolver_match = resolve(request.path_info)
        except Resolver404:
            return False
        return iscoroutinefunction(request.resolver_match.func)

    async def respond_on_loop(self, request: HttpRequest) -> HttpResponseBase:
        # Never left, so that a task which the view starts for all waiting callers may outlive this request.
        await ThreadSensitiveContext(executor=next(self._waiting_threads)).__aenter__()  # type: ignore[no-untyped-call]
        return await self._waiting_api.get_response_async(request)

    def respond_on_thread(self, request: HttpRequest) -> asyncio.Future[HttpResponseBase]:
        return asyncio.get_running_loop().run_in_executor(self._threads, self._respond, request)

    def _respond(self, request: HttpRequest) -> HttpResponseBase:
        signals.request_started.send(sender=ASGIHandler)
        handler = self._api if request.path_info.startswith(API_PREFIX) else self._pages
        response = handler.get_response(request)
        try:
            if isinstance(response, StreamingHttpResponse):
                # Read here, where its cursor lives, so that a slow client holds no thread and no connection.
                content = spool()
                for chunk in response:
                    content.write(chunk)
                response.streaming_content = _chunks(content)
        finally:
            response.close()
        return response


async def _chunks(content: IO[bytes]) -> AsyncIterator[bytes]:
    with content:
        content.seek(0)
        while chunk := content.read(ASGIHandler.chunk_size):
            yield chunk
