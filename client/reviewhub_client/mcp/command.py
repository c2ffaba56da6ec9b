"""`reviewhub-mcp`."""

import argparse
import os
import shutil
from importlib.util import find_spec

import anyio

from reviewhub_client.errors import NotConfigured
from reviewhub_client.hub import AsyncReviewHub
from reviewhub_client.tool_calls import ToolCalls


def seconds(text: str) -> float:
    if not 0 < (number := float(text)) < 1e9:
        raise ValueError(text)
    return number


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reviewhub-mcp",
        description="Stands in for an MCP server, and forwards each tool call only once ReviewHub has granted it.",
        epilog="It reads REVIEWHUB_URL and REVIEWHUB_TOKEN.",
    )
    add = parser.add_argument
    add("--domain", default="default", help="the domain whose policy applies")
    add("--source", help="how cases name this agent; by default, as its account")
    add("--pass", dest="passed", action="append", default=[], metavar="TOOL", help="forward this tool with no case")
    add("--expires-in", type=seconds, metavar="SECONDS", help="refuse a call that is not approved by then")
    add("--progress-every", type=seconds, default=5, metavar="SECONDS", help="while a call waits (default: 5)")
    add("--header", action="append", default=[], metavar="NAME=VARIABLE", help="send an environment variable's value")
    add("server", nargs="+", metavar="SERVER", help="its URL, or after `--` its command")
    return parser


def main() -> None:
    parser = _parser()
    given = parser.parse_args()
    if find_spec("mcp") is None:
        parser.error('install the extra first: pip install "reviewhub-client[mcp]"')
    if not (given.server[0].startswith(("http://", "https://")) or shutil.which(given.server[0])):
        parser.error(f"{given.server[0]} is neither a URL nor a program that can be found")
    headers = {}
    for name, _, variable in (header.partition("=") for header in given.header):
        if variable not in os.environ:
            parser.error("--header takes NAME=VARIABLE, where the environment variable is set and holds the value")
        headers[name] = os.environ[variable]
    try:
        calls = ToolCalls(AsyncReviewHub(), domain=given.domain, source=given.source, expires_in=given.expires_in)
    except NotConfigured as error:
        parser.error(str(error))
    from reviewhub_client.mcp.serving import serve  # Only now, as it needs the extra.

    anyio.run(serve, calls, given.server, headers, given.passed, given.progress_every)
