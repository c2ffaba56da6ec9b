"""Passes every message through as it is, but for tool calls. So the agent sees the server, with all that it offers."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import anyio
from anyio.abc import TaskGroup
from mcp import types
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params, progress_token_from_params
from mcp.shared.message import ClientMessageMetadata, SessionMessage
from mcp.types import JSONRPCError, JSONRPCMessage, JSONRPCNotification, JSONRPCRequest, JSONRPCResponse

from reviewhub_client.asking import Call, same
from reviewhub_client.errors import ReviewHubError
from reviewhub_client.grants import report, report_nothing, withdraw
from reviewhub_client.mcp.headers import Headers, stated_version
from reviewhub_client.tool_calls import Refusal, ToolCalls, ToolGrant, notice_for

Streams = tuple[Any, Any]
CALL = "tools/call"
SECONDS_TO_TIDY = 5
# After any other error, such as a lost connection, the tool may have acted.
SURELY_NOT_RUN = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND, types.HEADER_MISMATCH)

log = logging.getLogger("reviewhub_client")


@dataclass
class Held:
    """A tool call that has not been answered."""

    request: JSONRPCRequest
    scope: anyio.CancelScope = field(default_factory=anyio.CancelScope)
    progress: int = 0
    is_forwarded: bool = False
    answered: anyio.Event = field(default_factory=anyio.Event)
    answer: JSONRPCResponse | JSONRPCError | None = None

    @property
    def params(self) -> dict[str, Any]:
        return self.request.params or {}


@dataclass(frozen=True)
class Unfinished:
    """A granted call whose server asked the client for more input. One more request may continue it."""

    call: Call
    grant: ToolGrant
    server_state: str | None


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


class Proxy:
    def __init__(
        self, calls: ToolCalls, agent: Streams, server: Streams, *, passed: Collection[str], progress_every: float
    ) -> None:
        self._calls, self._passed, self._progress_every = calls, passed, progress_every
        (self._from_agent, self._to_agent), (self._from_server, self._to_server) = agent, server
        self._run, self._headers = calls.awaiting.run, Headers()
        self._held: dict[int | str | None, Held] = {}
        self._by_token: dict[int | str | None, Held] = {}
        self._unfinished: dict[str, Unfinished] = {}
        self.server_left = False

    async def relay(self) -> None:
        """Until either side leaves. The cases that still wait are then withdrawn."""
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._relay_server, tasks)
            async for item in self._from_agent:
                if isinstance(item, SessionMessage):
                    await self._take_from_agent(item.message, tasks)
            tasks.cancel_scope.cancel()

    async def _tell_agent(self, message: JSONRPCMessage) -> None:
        await self._to_agent.send(SessionMessage(message))

    async def _tell_server(self, message: JSONRPCMessage) -> None:
        metadata = ClientMessageMetadata(headers=self._headers.for_message(message))
        await self._to_server.send(SessionMessage(message, metadata))

    async def _take_from_agent(self, message: JSONRPCMessage, tasks: TaskGroup) -> None:
        method, params = getattr(message, "method", ""), getattr(message, "params", None) or {}
        if isinstance(message, JSONRPCRequest) and message.id in self._held:
            return await self._tell_agent(_error(message, types.INVALID_REQUEST, "That request id is in use."))
        if method == CALL and not (isinstance(name := params.get("name"), str) and name in self._passed):
            if isinstance(message, JSONRPCRequest):  # One with no id can get no answer, and is dropped.
                self._held[message.id] = held = Held(message)
                tasks.start_soon(self._hold, held)
            return None
        if method == "notifications/cancelled" and (gone := self._held.get(cancelled_request_id_from_params(params))):
            gone.scope.cancel()
            if not gone.is_forwarded:
                return None
        return await self._tell_server(message)

    async def _relay_server(self, tasks: TaskGroup) -> None:
        async for item in self._from_server:
            if not isinstance(item, SessionMessage):
                log.warning("The server sent something that could not be read: %s", item)
                continue
            message = item.message
            if isinstance(message, JSONRPCResponse):
                self._headers.learn_from(message)
            if isinstance(message, JSONRPCResponse | JSONRPCError):
                if (held := self._held.get(message.id)) and held.is_forwarded:
                    held.answer = message
                    held.answered.set()
                    continue
            elif message.method == "notifications/progress" and message.params:
                self._count_on(message.params)
            await self._tell_agent(message)
        self.server_left = True
        tasks.cancel_scope.cancel()

    def _count_on(self, params: dict[str, Any]) -> None:
        """Progress must rise, so the server's continues from the proxy's."""
        if held := self._by_token.get(params.get("progressToken")):
            for name in ("progress", "total"):
                if isinstance(params.get(name), int | float):
                    params[name] += held.progress + 1

    async def _hold(self, held: Held) -> None:
        token = progress_token_from_params(held.params)
        if token is not None:
            self._by_token[token] = held
        try:
            with held.scope:
                await self._tell_agent(await self._answer(held))
        finally:
            del self._held[held.request.id]
            self._by_token.pop(token, None)

    async def _answer(self, held: Held) -> JSONRPCResponse | JSONRPCError:
        name, arguments, state = (held.params.get(key) for key in ("name", "arguments", "requestState"))
        if not isinstance(name, str) or not isinstance(arguments, dict | None):
            return _error(held.request, types.INVALID_PARAMS, "A tool call needs a name, and an object as arguments.")
        call = Call(name, arguments or {})
        if state is not None:
            earlier = self._unfinished.pop(str(state), None)
            if not earlier or earlier.call.action != name or not same(earlier.call.params, call.params):
                return _error(held.request, types.INVALID_PARAMS, "That requestState continues no such call.")
            return await self._forward(held, call, earlier.grant, earlier.server_state)
        try:
            grant = await self._settle(held, call)
        except ReviewHubError as error:
            grant = Refusal(f"{name} was not run, as it could not be approved. {error}")
        if isinstance(grant, Refusal):
            result = {"content": [_text(grant.message)], "isError": True}
            result |= {"resultType": "complete"} if stated_version(held.params) else {}
            return JSONRPCResponse(jsonrpc="2.0", id=held.request.id, result=result)
        return await self._forward(held, call, grant, None)

    async def _settle(self, held: Held, call: Call) -> ToolGrant | Refusal:
        with anyio.CancelScope(shield=True):  # A case can be withdrawn only once its id is known.
            case = await self._run(self._calls.open(call))
        if isinstance(case, Refusal):
            return case
        answer: ToolGrant | Refusal | ReviewHubError | None = None
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._show_progress, held, case.id)
                try:
                    answer = await self._run(self._calls.granted(call, case, self._calls.deadline()))
                except ReviewHubError as error:
                    answer = error
                tasks.cancel_scope.cancel()
        finally:
            if answer is None or isinstance(answer, ReviewHubError):
                with anyio.move_on_after(SECONDS_TO_TIDY, shield=True):
                    await self._run(withdraw(case.id, "The agent no longer waits for this call."))
        if isinstance(answer, ReviewHubError):
            raise answer
        assert answer is not None
        return answer

    async def _show_progress(self, held: Held, case_id: str) -> None:
        while (token := progress_token_from_params(held.params)) is not None:
            held.progress += 1
            params = {"progressToken": token, "progress": held.progress, "message": f"Waiting for approval: {case_id}"}
            await self._tell_agent(JSONRPCNotification(jsonrpc="2.0", method="notifications/progress", params=params))
            await anyio.sleep(self._progress_every)

    async def _forward(
        self, held: Held, call: Call, grant: ToolGrant, server_state: str | None
    ) -> JSONRPCResponse | JSONRPCError:
        params = {name: value for name, value in held.params.items() if name != "requestState"}
        params |= {"arguments": grant.arguments} | ({} if server_state is None else {"requestState": server_state})
        held.is_forwarded = True
        await self._tell_server(held.request.model_copy(update={"params": params}))
        await held.answered.wait()
        answer = held.answer
        assert answer is not None
        if isinstance(answer, JSONRPCError):
            if answer.error.code in SURELY_NOT_RUN:
                await self._report(grant, failed=True, detail=answer.error.message)
        elif answer.result.get("resultType") == "input_required":
            self._unfinished[state := uuid4().hex] = Unfinished(call, grant, answer.result.get("requestState"))
            answer.result["requestState"] = state
        elif "content" not in answer.result:
            report_nothing(grant)  # The server took it on as a task.
        else:
            failed, content = answer.result.get("isError") is True, answer.result["content"]
            detail = " ".join(block.get("text", "") for block in content) if failed else ""
            await self._report(grant, failed=failed, detail=detail)
            if notice := notice_for(call, grant.case, grant.arguments):
                content.insert(0, _text(notice))
        return answer

    async def _report(self, grant: ToolGrant, *, failed: bool = False, detail: str) -> None:
        with anyio.CancelScope(shield=True):
            await self._run(report(grant, failed=failed, detail=detail))


def _error(request: JSONRPCRequest, code: int, message: str) -> JSONRPCError:
    return JSONRPCError(jsonrpc="2.0", id=request.id, error=types.ErrorData(code=code, message=message))
