"""The one way that ReviewHub posts to another service: a single attempt, under the caller's own time-out."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp

LONGEST_RETRY_AFTER = 86_400.0

_sessions: dict[asyncio.AbstractEventLoop, AsyncGenerator[aiohttp.ClientSession, None]] = {}


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    body: bytes
    retry_after: float | None = None
    overlong: bool = False


class Unreachable(Exception):
    """No whole reply came. `sent` is false only if the request surely never left."""

    def __init__(self, detail: str, sent: bool) -> None:
        super().__init__(detail)
        self.detail = detail
        self.sent = sent


async def post(url: str, body: bytes, headers: dict[str, str], *, max_bytes: int = 1_000_000) -> Reply:
    """Send the body as JSON, unless the headers name another type. An overlong reply keeps its first `max_bytes`."""
    session = await _session()
    if not any(name.lower() == "content-type" for name in headers):
        headers = {**headers, "Content-Type": "application/json"}
    # A path or query may hold a token, so details name the host alone.
    address = urlsplit(url)
    host = address.hostname or ""
    try:
        async with session.post(
            url, data=body, headers=headers, allow_redirects=False, proxy=_proxy(address.scheme, host)
        ) as response:
            content = await read_up_to(response.content, max_bytes + 1)
            wait = seconds_to_wait(response.headers.get("Retry-After"))
            return Reply(response.status, content[:max_bytes], wait, overlong=len(content) > max_bytes)
    except aiohttp.ClientConnectorError as error:
        raise Unreachable(f"could not connect to {host} ({type(error.os_error).__name__})", sent=False) from None
    except ValueError:
        raise Unreachable(f"the address or a header for {host} is not valid", sent=False) from None
    except (aiohttp.ClientError, OSError) as error:
        raise Unreachable(f"{host} gave no whole reply ({type(error).__name__})", sent=True) from None


async def read_up_to(stream: aiohttp.StreamReader | asyncio.StreamReader, size: int) -> bytes:
    try:
        return await stream.readexactly(size)
    except asyncio.IncompleteReadError as ended:
        return ended.partial


def seconds_to_wait(retry_after: str | None) -> float | None:
    """Read a Retry-After header, which holds either seconds or a date."""
    if not retry_after:
        return None
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            seconds = float(retry_after)
        else:
            moment = parsedate_to_datetime(retry_after)
            seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0.0), LONGEST_RETRY_AFTER)


@lru_cache(maxsize=1024)
def _proxy(scheme: str, host: str) -> str | None:
    # aiohttp's trust_env would do this too, but in two threads a call, and would also send passwords from .netrc.
    return None if proxy_bypass(host) else getproxies().get(scheme)


async def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        _sessions[loop] = _session_while_running(loop)
    return await anext(_sessions[loop])


async def _session_while_running(loop: asyncio.AbstractEventLoop) -> AsyncGenerator[aiohttp.ClientSession, None]:
    """A loop closes its async generators when it ends, which is asyncio's only hook for closing the session."""
    session = aiohttp.ClientSession(
        # Callers bound their own calls. With no shared limit, a hanging host takes nothing from another.
        # Idle connections are dropped before the 5 s at which common servers drop them, so no request races that.
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
        cookie_jar=aiohttp.DummyCookieJar(),
        timeout=aiohttp.ClientTimeout(),
        headers={"User-Agent": "ReviewHub"},
    )
    try:
        while True:
            yield session
    finally:
        del _sessions[loop]
        await session.close()
