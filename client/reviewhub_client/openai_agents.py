"""The OpenAI Agents SDK. Needs the extra `openai-agents`."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Unpack
from uuid import uuid4

import anyio
from agents import Agent, RunHooks, Runner, RunResult, RunState, ToolApprovalItem, default_tool_error_function

from reviewhub_client.asking import Call, Options
from reviewhub_client.errors import StillPending
from reviewhub_client.grants import report
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.tool_calls import Refusal, ToolCalls, ToolGrant

State = RunState[Any, Any]
TAKES_JSON = ("function_call", "mcp_approval_request", "mcp_call")


class Paused(StillPending):
    """Keep `state.to_string()`, and later pass the state back as the input."""

    def __init__(self, pending: StillPending, state: State) -> None:
        super().__init__(pending.action, pending.case, pending.reason)
        self.state = state


def _call_in(item: ToolApprovalItem, run_key: str) -> Call | Refusal:
    raw = item.raw_item if isinstance(item.raw_item, dict) else item.raw_item.model_dump(mode="json", exclude_none=True)
    action = item.qualified_name or raw["type"]
    if raw.get("type") not in TAKES_JSON:  # A shell command, a patch or free text.
        params = {name: value for name, value in raw.items() if name not in ("id", "call_id", "name", "status", "type")}
    else:
        try:
            params = json.loads(item.arguments or "{}")
        except ValueError as error:
            return Refusal.of_arguments(action, f"they are not JSON ({error}).")
        if not isinstance(params, dict):
            return Refusal.of_arguments(action, "they are not a JSON object.")
    return Call(action, params, [run_key, item.call_id, params], editable=False)


class _Reporting(RunHooks[Any]):
    """Reports each result as its tool ends, and passes every event on to the caller's own hooks."""

    def __init__(self, calls: ToolCalls, own: RunHooks[Any]) -> None:
        self.calls, self.own = calls, own
        self.unreported: dict[str | None, ToolGrant] = {}
        for name in dir(own):
            if name.startswith("on_") and name != "on_tool_end":
                setattr(self, name, getattr(own, name))

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: object) -> None:
        if grant := self.unreported.pop(getattr(context, "tool_call_id", ""), None):
            # The SDK catches what a tool raises, and leaves only this text.
            failed = isinstance(result, str) and result == default_tool_error_function(context, Exception())
            await self.calls.awaiting.run(report(grant, failed=failed, detail=str(result) if failed else ""))
        await self.own.on_tool_end(context, agent, tool, result)


class ReviewHubRunner:
    """Runs an agent, and has ReviewHub answer for each tool that is declared with `needs_approval`."""

    def __init__(self, hub: ReviewHub | AsyncReviewHub, **options: Unpack[Options]) -> None:
        self._calls = ToolCalls(hub, **options)

    async def run(self, agent: Agent[Any], input: Any, *, key: str = "", **keywords: Any) -> RunResult:
        """As `Runner.run`. `key` names the run, for a model whose call ids repeat from one run to the next."""
        own, result = keywords.pop("hooks", None), None
        if not isinstance(input, RunState):
            if not key and self._calls.options.get("wait") is None:
                key = uuid4().hex  # Its state is never handed out, so nothing can resume it.
            result = await Runner.run(agent, input, hooks=own, **keywords)
        while result is None or result.interruptions:
            state = result.to_state() if result else input
            async with self.answered(state, key=key, hooks=own) as hooks:
                result = await Runner.run(agent, state, hooks=hooks, **keywords)
        return result

    def run_sync(self, agent: Agent[Any], input: Any, **keywords: Any) -> RunResult:
        return anyio.run(partial(self.run, agent, input, **keywords))

    @asynccontextmanager
    async def answered(
        self, state: State, *, key: str = "", hooks: RunHooks[Any] | None = None
    ) -> AsyncIterator[RunHooks[Any]]:
        """Approves or rejects each interruption of `state`. Resume it within the block, with the hooks given."""
        run, reporting = self._calls.awaiting.run, _Reporting(self._calls, hooks or RunHooks())
        asked = [(item, _call_in(item, key)) for item in state.get_interruptions()]
        try:
            answers = iter(
                await run(self._calls.settle_together([call for _, call in asked if isinstance(call, Call)]))
            )
        except StillPending as pending:
            raise Paused(pending, state) from None
        for item, call in asked:
            answer = call if isinstance(call, Refusal) else next(answers)
            if isinstance(answer, Refusal):
                state.reject(item, rejection_message=answer.message)
            else:
                state.approve(item)
                reporting.unreported[item.call_id] = answer
        yield reporting
        for grant in reporting.unreported.values():  # Hosted tools, and those of an agent that is itself a tool.
            await run(report(grant, detail="The run resumed without an error, and shows no result of this call."))
