"""The proxy between this process's standard streams and a server."""

import asyncio
import os
import signal
import sys
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server

from reviewhub_client.mcp.proxy import Proxy, Streams
from reviewhub_client.tool_calls import ToolCalls


@asynccontextmanager
async def connect(server: list[str], headers: Mapping[str, str]) -> AsyncIterator[Streams]:
    if server[0].startswith(("http://", "https://")):
        async with (
            httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(30, read=None)) as client,
            streamable_http_client(server[0], http_client=client, keep_open_on_network_error=True) as streams,
        ):
            yield streams
    else:
        # The agent's settings give the proxy what they gave the server. The token is the proxy's alone.
        env = {name: value for name, value in os.environ.items() if not name.startswith("REVIEWHUB_")}
        async with stdio_client(StdioServerParameters(command=server[0], args=server[1:], env=env)) as streams:
            yield streams


async def serve(
    calls: ToolCalls, server: list[str], headers: Mapping[str, str], passed: Collection[str], progress_every: float
) -> None:
    async with stdio_server() as agent:
        async with connect(server, headers) as upstream:
            proxy = Proxy(calls, agent, upstream, passed=passed, progress_every=progress_every)
            with anyio.CancelScope() as scope:
                loop = asyncio.get_running_loop()
                for number in (signal.SIGINT, signal.SIGTERM):
                    signal.signal(number, lambda *_: loop.call_soon_threadsafe(scope.cancel))
                await proxy.relay()
        if proxy.server_left:
            print("reviewhub-mcp: the server has stopped.", file=sys.stderr, flush=True)
        # Leaving the block would wait for the agent's next line, in a thread that cannot be cancelled.
        os._exit(int(proxy.server_left))
