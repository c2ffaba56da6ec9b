import asyncio

import pytest
from agents import Agent, RunHooks, Runner, RunState, function_tool, set_tracing_disabled

from reviewhub_client import Problem
from reviewhub_client.openai_agents import Paused, ReviewHubRunner
from tests.client.desk import APPROVE, CALLS, REJECT, edit
from tests.client.models import openai_model

set_tracing_disabled(True)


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


def test_an_error_that_the_sdk_catches_is_reported_as_failed(desk, agent_of):
    with desk.answering(APPROVE):
        ReviewHubRunner(desk.hub, domain="payments").run_sync(agent_of([{"order": "broken", "amount": 1}]), "Go.")
    assert desk.statuses() == ["failed"]


def test_a_tool_of_an_agent_that_is_itself_a_tool_is_protected(desk, agent_of, ran):
    inner = agent_of(CALLS[:2]).as_tool("support", "Handles refunds.")
    outer = Agent(name="Front", model=openai_model([{"input": "Refund them."}], "support"), tools=[inner])
    with desk.answering(APPROVE, REJECT):
        ReviewHubRunner(desk.hub, domain="payments").run_sync(outer, "Go.")
    assert (ran, desk.statuses()) == ([("A", 48)], ["committed", "blocked"])


def test_a_streamed_run_is_answered(desk, agent_of, ran):
    async def drain(result):
        async for _ in result.stream_events():
            pass
        return result

    async def main():
        agent = agent_of(CALLS[:1])
        state = (await drain(Runner.run_streamed(agent, "Refund it."))).to_state()
        async with ReviewHubRunner(desk.hub, domain="payments").answered(state, key="streamed") as hooks:
            await drain(Runner.run_streamed(agent, state, hooks=hooks))

    with desk.answering(APPROVE):
        asyncio.run(main())
    assert (ran, desk.statuses()) == ([("A", 48)], ["committed"])
