"""The OpenAI Agents SDK. Needs the extra `openai-agents`."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, Unpack
from uuid import uuid4

import anyio
from agents import Agent, Runner, RunResult, RunState, ToolApprovalItem

from reviewhub_client.asking import Call, Options
from reviewhub_client.errors import StillPending
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.openai_results import Results, as_json
from reviewhub_client.tool_calls import Refusal, ToolCalls

State = RunState[Any, Any]
TAKES_JSON = ("function_call", "mcp_approval_request", "mcp_call")


class Paused(StillPending):
    """Keep `state.to_string()`, and later pass the state back as the input."""

    def __init__(self, pending: StillPending, state: State) -> None:
        super().__init__(pending.action, pending.case, pending.reason)
        self.state = state


def _call_in(item: ToolApprovalItem, run_key: str) -> Call | Refusal:
    raw = as_json(item.raw_item)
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


class ReviewHubRunner:
    """Runs an agent, and has ReviewHub answer for each tool that is declared with `needs_approval`."""

    def __init__(self, hub: ReviewHub | AsyncReviewHub, **options: Unpack[Options]) -> None:
        self._calls = ToolCalls(hub, **options)

    async def run(self, agent: Agent[Any], input: Any, *, key: str = "", **keywords: Any) -> RunResult:
        """As `Runner.run`. `key` names the run, for a model whose call ids repeat from one run to the next."""
        result = None
        if not isinstance(input, RunState):
            if not key and self._calls.options.get("wait") is None:
                key = uuid4().hex  # Its state is never handed out, so nothing can resume it.
            result = await Runner.run(agent, input, **keywords)
        while result is None or result.interruptions:
            state = result.to_state() if result else input
            async with self.answered(state, key=key):
                result = await Runner.run(agent, state, **keywords)
        return result

    def run_sync(self, agent: Agent[Any], input: Any, **keywords: Any) -> RunResult:
        return anyio.run(partial(self.run, agent, input, **keywords))

    @asynccontextmanager
    async def answered(self, state: State, *, key: str = "") -> AsyncIterator[None]:
        """Approves or rejects each interruption of `state`. Resume it within the block."""
        run, results = self._calls.awaiting.run, Results(self._calls.awaiting)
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
                results.expect(item, answer)
        with results.watching():
            yield
