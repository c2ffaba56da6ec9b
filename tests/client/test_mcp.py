import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult

from tests.client.desk import ANSWERS, APPROVE, CALLS, edit
from tests.support.servers import Process, eventually, free_port

PROXY = str(Path(sys.executable).with_name("reviewhub-mcp"))
SHOP = [sys.executable, str(Path(__file__).with_name("shop_server.py"))]


@pytest.fixture(scope="module")
def over_http(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("shop"), free_port()
    server = Process([*SHOP, folder / "refunds", port], folder / "log", "Uvicorn running").start()
    yield folder / "refunds", [f"http://127.0.0.1:{port}/mcp"]
    server.kill()


class Shop:
    def __init__(self, desk, log, server):
        self.desk, self.log, self.server = desk, log, server
        log.write_text("")

    def command(self, *flags):
        return [PROXY, "--domain=payments", "--progress-every=0.2", *flags, "--", *self.server]

    def client(self, *flags, **options):
        env = self.desk.env | {"SHOP_KEY": "the shop's own"}
        return Client(StdioServerParameters(command=PROXY, args=self.command(*flags)[1:], env=env), **options)

    def refunds(self):
        return sorted(self.log.read_text().splitlines())


@pytest.fixture
def stdio_shop(desk, tmp_path):
    return Shop(desk, tmp_path / "refunds", [*SHOP, str(tmp_path / "refunds")])


@pytest.fixture
def http_shop(desk, over_http):
    return Shop(desk, *over_http)


def words(result):
    return " ".join(block.text for block in result.content)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("kind", ["stdio_shop", "http_shop"])
def test_an_mcp_client_gets_each_answer_through_the_proxy(desk, request, kind, mode):
    """One session, as starting a proxy and a server is slow."""
    shop, progress = request.getfixturevalue(kind), []

    async def note(amount, total, message):
        progress.append((amount, message))

    async def elicit(context, params):
        return ElicitResult(action="accept", content={"note": "Z"})

    async def decide_the_newest(count, answer):
        cases = await asyncio.to_thread(desk.cases, count)
        await asyncio.to_thread(desk.decide, max(cases, key=lambda case: case.opened_at), answer)

    async def main():
        async with shop.client(mode=mode, elicitation_callback=elicit) as client:
            assert (client.protocol_version >= "2026-07-28") == (mode == "auto")
            assert "refund" in [tool.name for tool in (await client.list_tools()).tools]
            assert (await client.read_resource("shop://terms")).contents[0].text == "Thirty days."

            first = asyncio.create_task(client.call_tool("refund", CALLS[0], progress_callback=note))
            others = asyncio.gather(*(client.call_tool("refund", call) for call in CALLS[1:]))
            await asyncio.to_thread(eventually, lambda: len(progress) > 1)
            assert shop.refunds() == []
            await asyncio.to_thread(desk.answer, *ANSWERS)
            approved, (edited, rejected) = await first, await others
            assert words(approved) == "Refunded 48 on A."
            assert all(part in words(edited) for part in ("reviewer changed", "Refunded 5 on B."))
            assert ("The parcel arrived." in words(rejected), rejected.is_error) == (True, True)

            broken = client.call_tool("refund", {"order": "broken", "amount": 1})
            assert (await asyncio.gather(broken, decide_the_newest(4, APPROVE)))[0].is_error

            cancelled = asyncio.create_task(client.call_tool("refund", {"order": "cancelled", "amount": 1}))
            await asyncio.to_thread(desk.cases, 5)
            cancelled.cancel()
            await asyncio.to_thread(eventually, lambda: desk.cases()[-1].end_reason == "withdrawn")
            assert desk.statuses() == ["committed", "committed", "blocked", "failed", "blocked"]

            noted = client.call_tool("refund_with_note", {"amount": 9})
            result, _ = await asyncio.gather(noted, decide_the_newest(6, edit("refund_with_note", amount=2)))
            assert "Refunded 2 on Z." in words(result)

    asyncio.run(main())
    assert (shop.refunds(), len(desk.cases()), desk.statuses().count("committed")) == (["A 48", "B 5", "Z 2"], 6, 3)
    amounts, messages = zip(*progress, strict=True)
    assert list(amounts) == sorted(set(amounts))
    assert (messages[0], messages[-1]) == (f"Waiting for approval: {desk.cases()[0].id}", "Asking the bank")


def test_an_mcp_call_expires_a_passed_tool_needs_no_case_and_the_server_gets_no_token(desk, stdio_shop):
    async def main():
        async with stdio_shop.client("--expires-in=1", "--pass=settings", "--pass=crash") as client:
            assert "expired" in words(await client.call_tool("refund", CALLS[0]))
            assert words(await client.call_tool("settings")) == "SHOP_KEY"
            with pytest.raises(MCPError, match="continues no such call"):
                await client.call_tool("refund", CALLS[0], request_state="made up")
            with pytest.raises(MCPError, match="Connection closed"):
                await client.call_tool("crash")

    asyncio.run(main())
    assert (stdio_shop.refunds(), desk.statuses()) == ([], ["expired"])


def test_a_header_comes_from_the_environment_and_a_refused_token_forwards_nothing(desk, http_shop):
    desk.env["REVIEWHUB_TOKEN"] = "revoked"

    async def main():
        async with http_shop.client("--header=X-Key=SHOP_KEY", "--pass=key") as client:
            assert words(await client.call_tool("key")) == "the shop's own"
            assert "token is unknown" in words(await client.call_tool("refund", CALLS[0]))

    asyncio.run(main())
    assert http_shop.refunds() == []


@pytest.mark.parametrize("leave", [lambda proxy: proxy.stdin.close(), lambda proxy: proxy.terminate()])
def test_an_agent_that_leaves_withdraws_its_cases(desk, http_shop, leave):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "refund", "arguments": CALLS[0]}}
    with subprocess.Popen(http_shop.command(), env=desk.env, stdin=subprocess.PIPE, text=True) as proxy:
        try:
            print(json.dumps(call), file=proxy.stdin, flush=True)
            desk.cases(1)
            leave(proxy)
            assert proxy.wait(60) == 0
        finally:
            proxy.kill()
    assert desk.cases()[0].end_reason == "withdrawn"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--", "no-such-program"], "neither a URL nor a program"),
        (["--header=Authorization: Bearer x", "http://127.0.0.1:9"], "NAME=VARIABLE"),
        (["http://127.0.0.1:9"], "Set REVIEWHUB_URL"),
    ],
)
def test_a_proxy_that_is_set_up_wrongly_says_why(arguments, cause):
    result = subprocess.run([PROXY, *arguments], capture_output=True, text=True, env={})
    assert (result.returncode, cause in result.stderr) == (2, True)


def test_a_call_that_the_server_takes_on_as_a_task_is_not_reported(desk, endpoint):
    taken = {"jsonrpc": "2.0", "id": 1, "result": {"task": {"taskId": "1", "status": "working"}}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "look_up", "task": {}}}
    command, pipes = [PROXY, "--domain=payments", endpoint.on("/mcp", taken)], subprocess.PIPE
    with subprocess.Popen(command, env=desk.env, stdin=pipes, stdout=pipes, text=True) as proxy:
        print(json.dumps(call), file=proxy.stdin, flush=True)
        assert json.loads(proxy.stdout.readline()) == taken
    assert desk.statuses() == ["released"]
