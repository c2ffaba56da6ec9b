"""Pydantic AI. Needs the extra `pydantic-ai`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, Unpack

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext, ToolApproved, ToolDenied, ToolReturn
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailed
from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart
from pydantic_ai.tools import ToolDefinition

from reviewhub_client.asking import Call, Options, same
from reviewhub_client.cases import get_case
from reviewhub_client.errors import StillPending
from reviewhub_client.grants import failure_of, report
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.shapes import Case
from reviewhub_client.steps import Steps
from reviewhub_client.tool_calls import Refusal, ToolCalls, ToolGrant, notice_for

OURS = "reviewhub"


def _call_in(part: ToolCallPart, messages: Sequence[ModelMessage]) -> Call | Refusal:
    """Call ids may repeat from one response to the next, so the response that made the call is part of the key."""
    try:
        params = part.args_as_dict(raise_if_invalid=True)
    except (ValueError, AssertionError):
        return Refusal.of_arguments(part.tool_name, "they are not a JSON object.")
    responses = [message for message in messages if isinstance(message, ModelResponse)]
    if not responses:
        raise ValueError("Pass the messages of the run that made these requests.")
    origin = responses[-1].run_id, responses[-1].timestamp.timestamp()
    return Call(part.tool_name, params, [*origin, part.tool_call_id, params])


class ReviewHubApproval(AbstractCapability[Any]):
    """A capability that has ReviewHub answer for each tool that requires approval."""

    def __init__(self, hub: ReviewHub | AsyncReviewHub, **options: Unpack[Options]) -> None:
        self._calls = ToolCalls(hub, **options)

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def handle_deferred_tool_calls(
        self, ctx: RunContext[Any], *, requests: DeferredToolRequests
    ) -> DeferredToolResults | None:
        try:
            return await self.answer(requests, ctx.messages) if requests.approvals else None
        except StillPending:
            return None  # The run ends with the requests as its output.

    async def answer(self, requests: DeferredToolRequests, messages: Sequence[ModelMessage]) -> DeferredToolResults:
        """The `deferred_tool_results` with which to resume a run. Raises `StillPending` until every call has one."""
        return await self._calls.awaiting.run(self._answers(requests, messages))

    def _answers(self, requests: DeferredToolRequests, messages: Sequence[ModelMessage]) -> Steps[DeferredToolResults]:
        deadline, opened = self._calls.deadline(), {}
        approvals: dict[str, ToolApproved | ToolDenied] = {}
        for part in requests.approvals:
            call = _call_in(part, messages)
            case = call if isinstance(call, Refusal) else (yield from self._calls.open(call))
            if isinstance(case, Refusal):
                approvals[part.tool_call_id] = ToolDenied(case.message)
            elif isinstance(call, Call):
                opened[part.tool_call_id] = call, case
        metadata = {}
        for call_id, (call, case) in opened.items():
            answer = yield from self._calls.approved(call, case, deadline)
            if isinstance(answer, Refusal):
                approvals[call_id] = ToolDenied(answer.message)
            else:
                approvals[call_id] = ToolApproved(override_args=None if same(call.params, answer[1]) else answer[1])
                metadata[call_id] = {OURS: {"case_id": case.id, "notice": notice_for(call, *answer)}}
        return requests.build_results(approvals=approvals, metadata=metadata)

    def _redeem(self, part: ToolCallPart, case_id: str) -> Steps[ToolGrant | Refusal]:
        case: Case = yield from get_case(case_id)
        call = Call(part.tool_name, part.args_as_dict(), editable=False)  # Any edit is in `part` by now.
        return (yield from self._calls.granted(call, case, self._calls.deadline()))

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        """An approval can be saved and replayed, so the grant is redeemed only here, as the tool starts."""
        if not ctx.tool_call_approved:
            return await handler(args)
        run, ours = self._calls.awaiting.run, (ctx.tool_call_metadata or {}).get(OURS)
        if not ours:
            raise ToolFailed(f"{call.tool_name} was not run, as its approval did not come from ReviewHub.")
        if isinstance(grant := await run(self._redeem(call, ours["case_id"])), Refusal):
            raise ToolFailed(grant.message)
        try:
            result = await handler(args)
        except Exception as error:
            if not isinstance(error, ApprovalRequired | CallDeferred):  # It goes on elsewhere, with no result here.
                await run(report(grant, failed=True, detail=failure_of(error)))
            raise
        await run(report(grant))
        return _with_notice(result, ours["notice"]) if ours["notice"] else result


def _with_notice(result: Any, notice: str) -> Any:
    returned = result if isinstance(result, ToolReturn) else ToolReturn(result)
    content = [returned.content] if isinstance(returned.content, str) else returned.content or []
    return replace(returned, content=[notice, *content])
