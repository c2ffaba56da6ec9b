"""Serves pages and the API from this process, with the workers too when there is no Redis."""

import asyncio
import ctypes
import gc
import logging
import os
import socket
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from django.conf import settings
from django.db import connection
from django.urls import get_resolver
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels
from granian.server.embed.asyncio import Server

from reviewhub.core.errors import Invalid
from reviewhub.runtime.gateway import Gateway
from reviewhub.runtime.stopping import on_stop_signal
from reviewhub.tasks.app import why_redis_is_unreachable
from reviewhub.tasks.worker import working

logger = logging.getLogger(__name__)

M_ARENA_MAX = -8


def announce(url: str) -> None:
    print(f"ReviewHub is serving {url} (Ctrl+C stops it)", flush=True)


def serve(host: str, port: int, on_ready: Callable[[str], None] = announce) -> None:
    """Returns after SIGTERM or Ctrl+C. `on_ready` gets the server's address; port 0 takes any free port."""
    _share_one_heap()
    address, port = _free_address(host, port)
    name = f"[{host}]" if ":" in host else host
    settings.ALLOWED_HOSTS.append(name)
    # Loading the views now keeps the first request from paying for it.
    get_resolver().check()
    if connection.vendor == "sqlite":
        connection.ensure_connection()  # Open until the end, which is how `restore` knows that the file is in use.
    if settings.REDIS_URL and (reason := why_redis_is_unreachable()):
        logger.warning("%s Requests are stored, and reviewed once it is back.", reason)
    asyncio.run(_serve(address, port, lambda: on_ready(f"http://{name}:{port}")))


def _share_one_heap() -> None:
    """glibc gives threads heaps of their own, each as large as its busiest moment. Python's take turns anyway."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_ARENA_MAX, 1)


def _free_address(host: str, port: int) -> tuple[str, int]:
    """Granian binds with SO_REUSEPORT, so by itself it would silently share a port with another ReviewHub."""
    if not 0 <= port <= 65535:
        raise Invalid(f"The port must be from 0 to 65535, not {port}.")
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        with socket.create_server(address, family=family) as probe:
            return probe.getsockname()[0], probe.getsockname()[1]
    except OSError as error:
        cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
        raise Invalid(f"Cannot listen on {host} port {port}: {cause}. Choose another with --host or --port.") from None


async def _serve(address: str, port: int, on_ready: Callable[[], None]) -> None:
    stop = asyncio.Event()
    ask_to_stop = partial(asyncio.get_running_loop().call_soon_threadsafe, stop.set)
    on_stop_signal(ask_to_stop)
    gateway = Gateway()
    server = Server(
        gateway,
        address=address,
        port=port,
        interface=Interfaces.ASGINL,
        http=HTTPModes.http1,
        websockets=False,
        backlog=2048,
        # The gateway sets the limits, since it can tell a long poll from work.
        backpressure=100_000,
        log_level=LogLevels.error,
        log_dictconfig={"handlers": {}, "loggers": {}},
    )
    with nullcontext() if settings.REDIS_URL else working(on_failure=ask_to_stop):
        serving = asyncio.create_task(server.serve())
        serving.add_done_callback(lambda _: stop.set())
        # What start-up made lives as long as the process, so collections need not visit it.
        gc.freeze()
        while not stop.is_set() and not await _accepts(address, port):  # noqa: ASYNC110 (granian gives no signal)
            await asyncio.sleep(0.01)
        if not stop.is_set():
            on_ready()
        await stop.wait()
        await gateway.drain()
        server.stop()  # type: ignore[no-untyped-call]
        await serving


async def _accepts(address: str, port: int) -> bool:
    try:
        _, writer = await asyncio.open_connection({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address), port)
    except ConnectionRefusedError:
        return False
    writer.close()
    return True
