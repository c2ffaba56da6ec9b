import asyncio

import pytest
from agents import (
    Agent,
    AgentHooks,
    CustomTool,
    HostedMCPTool,
    RunConfig,
    RunHooks,
    Runner,
    RunState,
    ShellTool,
    ToolGuardrailFunctionOutput,
    function_tool,
    set_tracing_disabled,
    tool_output_guardrail,
)
from agents.mcp import MCPServer
from agents.testing import ScriptedModel, assistant_message
from mcp import types
from openai.types.responses import ResponseCustomToolCall, ResponseFunctionShellToolCall
from openai.types.responses.response_output_item import McpApprovalRequest, McpCall

from reviewhub_client import Problem
from reviewhub_client.openai_agents import Paused, ReviewHubRunner
from tests.client.desk import APPROVE, CALLS, REJECT, edit
from tests.client.models import openai_model

set_tracing_disabled(True)
GOOD_AND_BROKEN = [CALLS[0], {"order": "broken", "amount": 1}]


@pytest.fixture
def agent_of(refund):
    tool = function_tool(refund, needs_approval=True)
    return lambda calls: Agent(name="Support", model=openai_model(calls), tools=[tool])


def told(agent):
    """What the model was last given for each call."""
    outputs = [item for item in agent.model.calls[-1].input if item.get("type") == "function_call_output"]
    return [item["output"] for item in sorted(outputs, key=lambda item: item["call_id"])]


def paused(desk, agent, input, key):
    with pytest.raises(Paused) as raised:
        ReviewHubRunner(desk.hub, domain="payments", wait=0).run_sync(agent, input, key=key)
    return raised.value.state


def test_openai_agents_gives_three_calls_decided_in_reverse_their_own_answers(desk, agent_of, ran):
    agent, events = agent_of(CALLS), []

    class Own(RunHooks):
        async def on_tool_start(self, *details):
            events.append("start")

        async def on_tool_end(self, *details):
            events.append("end")

    with desk.answering(APPROVE, APPROVE, REJECT):
        result = ReviewHubRunner(desk.hub, domain="payments").run_sync(agent, "Refund them.", hooks=Own())
    assert (result.final_output, told(agent)[:2]) == ("Done.", ["Refunded 48 on A.", "Refunded 48 on B."])
    assert "The parcel arrived." in told(agent)[2]
    assert (sorted(ran), desk.statuses()) == ([("A", 48), ("B", 48)], ["committed", "committed", "blocked"])
    assert sorted(events) == ["end", "end", "start", "start"]


def test_openai_agents_tells_the_model_of_an_expiry_and_a_second_run_is_a_second_case(desk, agent_of, ran):
    for _ in range(2):
        ReviewHubRunner(desk.hub, domain="payments", expires_in=1).run_sync(agent := agent_of(CALLS[:1]), "Refund it.")
        assert "expired" in told(agent)[0]
    assert (ran, len(desk.cases())) == ([], 2)


def test_a_saved_state_opens_no_second_case_and_runs_nothing_twice(desk, agent_of, ran):
    agent, runner = agent_of(CALLS), ReviewHubRunner(desk.hub, domain="payments")
    saved = paused(desk, agent, "Refund them.", "saved").to_string()
    desk.decide(desk.cases()[0], APPROVE)
    paused(desk, agent, asyncio.run(RunState.from_string(agent, saved)), "saved")
    assert [case.effects[0].redeemed for case in desk.cases()] == [False] * 3
    for case in desk.cases()[1:]:
        desk.decide(case, REJECT)
    for _ in range(2):
        runner.run_sync(agent, asyncio.run(RunState.from_string(agent, saved)), key="saved")
    assert ("already run" in told(agent)[0], ran, len(desk.cases())) == (True, [("A", 48)], 3)


def test_its_cases_cannot_be_edited(desk, agent_of):
    paused(desk, agent_of(CALLS[:1]), "Refund it.", "edit")
    with pytest.raises(Problem, match="not_editable"):
        desk.answer(edit(order="A", amount=5))


@pytest.mark.parametrize("arguments", ['{"order": "A", ', "[1]", '{"order": "A", "amount": NaN}'])
def test_arguments_that_are_not_a_json_object_go_back_to_the_model(desk, agent_of, ran, arguments):
    ReviewHubRunner(desk.hub, domain="payments").run_sync(agent := agent_of([arguments]), "Refund it.")
    assert ("could not be sent for approval" in told(agent)[0], ran, desk.cases()) == (True, [], [])


def approved(desk, agent, count=2, **keywords):
    """The statuses of its effects after a run in which every call is approved."""
    with desk.answering(*[APPROVE] * count):
        ReviewHubRunner(desk.hub, domain="payments").run_sync(agent, "Go.", **keywords)
    return desk.statuses()


@pytest.mark.parametrize("wording", [{}, {"failure_error_function": lambda context, error: "Sorry."}])
def test_an_error_that_the_sdk_catches_is_reported_as_failed(desk, refund, wording):
    class Own(AgentHooks):
        def __init__(self):
            self.events = []

        async def on_tool_end(self, *details):
            self.events.append("tool")

        async def on_end(self, *details):
            self.events.append("end")

    tool = function_tool(refund, needs_approval=True, **wording)
    agent = Agent(name="Support", model=openai_model(GOOD_AND_BROKEN), tools=[tool], hooks=Own())
    assert approved(desk, agent) == ["committed", "failed"]
    assert (told(agent)[1] == "Sorry.", agent.hooks.events) == (bool(wording), ["tool", "tool", "end"])


def test_an_error_that_the_run_puts_in_other_words_is_reported_as_failed(desk, agent_of):
    agent, config = agent_of(GOOD_AND_BROKEN), RunConfig(tool_error_formatter=lambda details: "Sorry.")
    assert approved(desk, agent, run_config=config) == ["committed", "failed"]
    assert told(agent)[1] == "Sorry."


def test_an_error_that_a_guardrail_hides_is_reported_as_failed(desk, refund):
    hiding = tool_output_guardrail(lambda data: ToolGuardrailFunctionOutput.reject_content("Withheld."))
    tool = function_tool(refund, needs_approval=True, tool_output_guardrails=[hiding])
    agent = Agent(name="Support", model=openai_model(GOOD_AND_BROKEN), tools=[tool])
    assert approved(desk, agent) == ["committed", "failed"]
    assert told(agent) == ["Withheld."] * 2


def test_a_tool_that_times_out_is_not_reported(desk):
    @function_tool(needs_approval=True, timeout=0.01)
    async def refund(order: str, amount: float):
        await asyncio.Event().wait()

    assert approved(desk, Agent(name="Support", model=openai_model(CALLS[:1]), tools=[refund]), 1) == ["released"]


@pytest.mark.parametrize("restored", [False, True])
def test_a_tool_of_an_agent_that_is_itself_a_tool_is_protected_and_reported(desk, agent_of, ran, restored):
    inner = agent_of([GOOD_AND_BROKEN[1], *CALLS[:2]]).as_tool("support", "Handles refunds.")
    outer = Agent(name="Front", model=openai_model([{"input": "Refund them."}], "support"), tools=[inner])
    state = paused(desk, outer, "Go.", key := f"inner {restored}")
    state = asyncio.run(RunState.from_string(outer, state.to_string())) if restored else state
    desk.answer(APPROVE, REJECT, APPROVE)
    ReviewHubRunner(desk.hub, domain="payments").run_sync(outer, state, key=key)
    assert (sorted(ran), desk.statuses()) == ([("A", 48), ("broken", 1)], ["committed", "blocked", "failed"])


def test_an_error_of_an_mcp_servers_tool_is_reported_as_failed(desk):
    class Shop(MCPServer):
        name = "shop"
        connect = cleanup = list_prompts = get_prompt = None

        async def list_tools(self, *details):
            return [types.Tool(name="refund", input_schema={"type": "object"})]

        async def call_tool(self, name, arguments, meta=None):
            return types.CallToolResult(content=[], is_error=arguments["order"] == "broken")

    agent = Agent(name="Support", model=openai_model(GOOD_AND_BROKEN), mcp_servers=[Shop(require_approval="always")])
    assert approved(desk, agent) == ["committed", "failed"]


@pytest.mark.parametrize("kind", ["shell", "custom", "hosted"])
def test_tools_that_are_not_functions_are_reported_as_they_ended(desk, refund, kind):
    orders, then = ("A", "broken"), [assistant_message("Done.")]
    if kind == "shell":
        tool = ShellTool(executor=lambda request: refund(request.data.call_id, 1), needs_approval=True)
        shape = {"type": "shell_call", "status": "completed", "action": {"commands": ["refund"]}}
        asked = [ResponseFunctionShellToolCall(id=order, call_id=order, **shape) for order in orders]
    elif kind == "custom":
        tool = CustomTool("refund", "Refund.", lambda context, order: refund(order, 1), needs_approval=True)
        shape = {"type": "custom_tool_call", "name": "refund"}
        asked = [ResponseCustomToolCall(call_id=order, input=order, **shape) for order in orders]
    else:
        tool = HostedMCPTool({"type": "mcp", "server_label": "shop", "require_approval": "always"})
        shape = {"name": "refund", "server_label": "shop", "arguments": "{}"}
        asked = [McpApprovalRequest(type="mcp_approval_request", id=order, **shape) for order in orders]
        for order, status in zip(orders, ("completed", "failed"), strict=True):
            then.insert(0, McpCall(type="mcp_call", id=status, approval_request_id=order, status=status, **shape))
    assert approved(desk, Agent(name="Support", model=ScriptedModel([asked, then]), tools=[tool])) == [
        "committed",
        "failed",
    ]


def test_a_streamed_run_is_answered(desk, agent_of, ran):
    async def drain(result):
        async for _ in result.stream_events():
            pass
        return result

    async def main():
        agent = agent_of(CALLS[:1])
        state = (await drain(Runner.run_streamed(agent, "Refund it."))).to_state()
        async with ReviewHubRunner(desk.hub, domain="payments").answered(state, key="streamed"):
            await drain(Runner.run_streamed(agent, state))

    with desk.answering(APPROVE):
        asyncio.run(main())
    assert (ran, desk.statuses()) == ([("A", 48)], ["committed"])
