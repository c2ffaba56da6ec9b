"""Middleware that holds each tool call until it is granted."""

from collections.abc import Awaitable, Callable, Collection
from typing import Any, NoReturn, TypeAlias, Unpack

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from reviewhub_client.asking import Call, Options
from reviewhub_client.errors import StillPending
from reviewhub_client.grants import failure_of, report
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.langchain.messages import last_request, outcome_of, reply_to
from reviewhub_client.steps import Steps
from reviewhub_client.tool_calls import Refusal, ToolCalls, ToolGrant, notice_for

Result: TypeAlias = ToolMessage | Command[Any]


def _call_in(request: ToolCallRequest) -> Call:
    """Some models number their calls from 0 in every message, so the message's id is part of the key."""
    call, message, place = request.tool_call, last_request(request.state), request.runtime.execution_info
    origin = (message and message.id) or (place and place.task_id)
    return Call(call["name"], call["args"], [origin, call["id"], call["args"]])


def _pause(pending: StillPending) -> NoReturn:
    while True:  # Whatever the graph is resumed with, only the grant approves.
        interrupt({"type": "reviewhub_pending", "case_id": pending.case_id, "name": pending.action})


def _refused(request: ToolCallRequest, refusal: Refusal) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(refusal.message, name=call["name"], tool_call_id=call["id"], status="error")


def _as_granted(request: ToolCallRequest, grant: ToolGrant) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": grant.arguments})


def _finish(request: ToolCallRequest, grant: ToolGrant, result: Result) -> Steps[Result]:
    reply = reply_to(request.tool_call["id"], result)
    yield from report(grant, **outcome_of(reply))
    if reply and (notice := notice_for(_call_in(request), grant.case, grant.arguments)):
        is_text = isinstance(reply.content, str)
        reply.content = (
            f"{notice}\n\n{reply.content}" if is_text else [{"type": "text", "text": notice}, *reply.content]
        )
    return result


def _fail(grant: ToolGrant, error: Exception) -> Steps[None]:
    if not isinstance(error, GraphBubbleUp):  # A tool that pauses the graph midway has no known result.
        yield from report(grant, failed=True, detail=failure_of(error))


class ReviewHubMiddleware(AgentMiddleware[Any, Any]):
    """Protects the tools named in `tools`, or all of them. Put it last, so that nothing changes a call after it."""

    def __init__(
        self, hub: ReviewHub | AsyncReviewHub, *, tools: Collection[str] | None = None, **options: Unpack[Options]
    ) -> None:
        if isinstance(tools, str) or not all(isinstance(name, str) for name in tools or ()):
            raise TypeError("tools must be a list of the tools' names.")
        self._calls, self._protected = ToolCalls(hub, **options), tools

    def _lets_pass(self, request: ToolCallRequest) -> bool:
        if self._protected is None:
            return False
        if unknown := sorted(set(self._protected) - {tool.name for tool in request.runtime.tools}):
            raise ValueError(f"There is no tool named {unknown[0]} to protect.")
        return request.tool_call["name"] not in self._protected

    def _settle(self, request: ToolCallRequest) -> Steps[ToolGrant | Refusal]:
        try:
            return (yield from self._calls.settle(_call_in(request)))
        except StillPending as pending:
            _pause(pending)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]) -> Result:
        if self._lets_pass(request):
            return handler(request)
        run = self._calls.blocking.run
        if isinstance(grant := run(self._settle(request)), Refusal):
            return _refused(request, grant)
        try:
            result = handler(_as_granted(request, grant))
        except Exception as error:
            run(_fail(grant, error))
            raise
        return run(_finish(request, grant, result))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        if self._lets_pass(request):
            return await handler(request)
        run = self._calls.awaiting.run
        if isinstance(grant := await run(self._settle(request)), Refusal):
            return _refused(request, grant)
        try:
            result = await handler(_as_granted(request, grant))
        except Exception as error:
            await run(_fail(grant, error))
            raise
        return await run(_finish(request, grant, result))
