"""Learns how each granted call of the OpenAI Agents SDK ended.

The SDK turns a failure into text for the model, and gives a run's hooks nothing of an agent that is itself a tool. So
the agent's own hooks and each path that an error can take are tapped. The taps stay, and pass everything on unchanged.
"""

import inspect
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from agents import Agent, AgentHooks, CustomTool, ToolApprovalItem, default_tool_error_function

# Nothing that the SDK exports reaches a tool's own error function, so pyproject.toml allows only one minor release.
from agents.tool import resolve_function_tool_failure_error_function, set_function_tool_failure_error_function

from reviewhub_client.grants import failure_of, report, report_nothing
from reviewhub_client.tool_calls import ToolGrant
from reviewhub_client.transport import Awaiting

FAILURE = "_reviewhub_failure"  # Set on a call's context.
# The items that hold the result of a tool that is no function, and the key that names their call.
OUTPUTS = {"mcp_call": "approval_request_id", "shell_call_output": "call_id", "apply_patch_call_output": "call_id"}


def as_json(item: Any) -> dict[str, Any]:
    return item if isinstance(item, dict) else item.model_dump(mode="json", exclude_none=True)


class _Tap:
    def __init__(self, own: Any) -> None:
        self.own = own

    @classmethod
    def around(cls, own: Any) -> Any:
        return own if isinstance(own, cls) else cls(own)

    async def _pass_on(self, *arguments: Any) -> Any:
        result = self.own(*arguments) if self.own else None
        return await result if inspect.isawaitable(result) else result


class _ErrorFunction(_Tap):
    async def __call__(self, context: Any, error: Exception) -> Any:
        setattr(context, FAILURE, failure_of(error))
        return await self._pass_on(context, error)


class _ErrorFormatter(_Tap):
    async def __call__(self, details: Any) -> Any:
        if details.kind == "tool_exception":
            setattr(details.run_context, FAILURE, failure_of(details.error))
        return await self._pass_on(details)


class _CustomCall(_Tap):
    async def __call__(self, context: Any, text: str) -> Any:
        try:
            return await self._pass_on(context, text)
        except Exception as error:
            setattr(context, FAILURE, failure_of(error))
            raise


class _McpResult(_Tap):
    async def __call__(self, result: Any) -> Any:
        if result.is_error:
            setattr(result.run_context, FAILURE, str(result.tool_output))
        return await self._pass_on(result)


@dataclass
class Results:
    """Calls are known by their agent too, as an inner agent's ids may repeat the outer one's."""

    transport: Awaiting
    awaited: dict[tuple[str, str | None], ToolGrant] = field(default_factory=dict)
    _started: dict[tuple[str, str | None], float] = field(default_factory=dict)

    def expect(self, item: ToolApprovalItem, grant: ToolGrant) -> None:
        self.awaited[item.agent.name, item.call_id] = grant
        if not isinstance(item.agent.hooks, _Watching):
            item.agent.hooks = _Watching(item.agent.hooks or AgentHooks())

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _active.set(self)
        try:
            yield
        finally:
            _active.reset(token)
            for grant in self.awaited.values():
                report_nothing(grant)

    def tool_starts(self, context: Any, agent: Agent[Any], tool: Any) -> None:
        if (call := (agent.name, getattr(context, "tool_call_id", ""))) not in self.awaited:
            return
        self._started[call] = time.monotonic()
        if config := getattr(context, "run_config", None):
            config.tool_error_formatter = _ErrorFormatter.around(config.tool_error_formatter)
        for server in agent.mcp_servers:
            server.custom_data_extractor = _McpResult.around(getattr(server, "custom_data_extractor", None))
        if isinstance(tool, CustomTool):
            tool.on_invoke_tool = _CustomCall.around(tool.on_invoke_tool)
        elif (own := resolve_function_tool_failure_error_function(tool)) not in (None, default_tool_error_function):
            set_function_tool_failure_error_function(tool, _ErrorFunction.around(own))

    async def tool_ended(self, context: Any, agent: Agent[Any], tool: Any, result: object) -> None:
        if (started := self._started.pop(call := (agent.name, getattr(context, "tool_call_id", "")), None)) is None:
            return
        grant, failure = self.awaited.pop(call), getattr(context, FAILURE, None)
        if time.monotonic() - started >= (getattr(tool, "timeout_seconds", None) or math.inf):
            report_nothing(grant)  # It was cut off, and may have acted.
            return
        if failure is None and isinstance(result, str) and result == default_tool_error_function(context, Exception()):
            failure = result
        await self.transport.run(report(grant, failed=failure is not None, detail=failure or ""))

    async def items_seen(self, agent: Agent[Any], items: list[Any]) -> None:
        for item in map(as_json, reversed(items) if self.awaited else ()):
            if (key := OUTPUTS.get(item.get("type", ""))) and (
                grant := self.awaited.pop((agent.name, item.get(key)), None)
            ):
                await self._report_item(grant, item)

    async def _report_item(self, grant: ToolGrant, item: dict[str, Any]) -> None:
        commands = [one["outcome"] for one in item["output"]] if item["type"] == "shell_call_output" else []
        if any(one["type"] == "timeout" for one in commands):
            report_nothing(grant)
            return
        failed = bool(item.get("error")) or item.get("status") == "failed" or any(one["exit_code"] for one in commands)
        await self.transport.run(report(grant, failed=failed, detail="The tool reported an error." * failed))


_active: ContextVar[Results | None] = ContextVar("reviewhub_results", default=None)


class _Watching(AgentHooks[Any]):
    """Stands in for an agent's hooks. Runs may share the agent, so each finds its own calls by its context."""

    def __init__(self, own: AgentHooks[Any]) -> None:
        self._own = own
        for name in set(dir(own)) - vars(_Watching).keys():
            if name.startswith("on_"):
                setattr(self, name, getattr(own, name))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_own"), name)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        await self._own.on_tool_start(context, agent, tool)
        if results := _active.get():
            results.tool_starts(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        if results := _active.get():
            await results.tool_ended(context, agent, tool, result)
        await self._own.on_tool_end(context, agent, tool, result)

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        if results := _active.get():
            await results.items_seen(agent, input_items)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        if results := _active.get():
            await results.items_seen(agent, response.output)
        await self._own.on_llm_end(context, agent, response)
