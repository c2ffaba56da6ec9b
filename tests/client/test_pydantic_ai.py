import asyncio
import json

import pytest
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, Tool, ToolApproved
from pydantic_ai.messages import ModelMessagesTypeAdapter, ToolReturnPart
from pydantic_ai.models.test import TestModel as SchemaModel

from reviewhub_client import StillPending
from reviewhub_client.pydantic_ai import ReviewHubApproval
from tests.client.desk import ANSWERS, APPROVE, CALLS, RAN
from tests.client.models import pydantic_model


@pytest.fixture
def agent_of(desk, refund):
    def agent(model, tool=refund, **options):
        approval = ReviewHubApproval(desk.hub, domain="payments", **options)
        tools = [Tool(tool, requires_approval=True)]
        return Agent(model, tools=tools, capabilities=[approval], output_type=[str, DeferredToolRequests])

    return agent


def run(agent, *args, **kwargs):
    return asyncio.run(agent.run(*args, **kwargs))


def told(result):
    parts = [part for message in result.all_messages() for part in message.parts if isinstance(part, ToolReturnPart)]
    return [str(part.content) for part in sorted(parts, key=lambda part: part.tool_call_id)]


def answers_to(desk, requests, messages, **options):
    return asyncio.run(ReviewHubApproval(desk.hub, domain="payments", **options).answer(requests, messages))


@pytest.mark.parametrize("form", [dict, json.dumps])
def test_pydantic_ai_gives_three_calls_decided_in_reverse_their_own_answers(desk, agent_of, ran, form):
    with desk.answering(*ANSWERS):
        result = run(agent_of(pydantic_model([*map(form, CALLS)])), "Refund them.")
    approved, edited, rejected = told(result)
    assert (result.output, approved, "Refunded 5 on B." in edited) == ("Done.", "Refunded 48 on A.", True)
    assert "The parcel arrived." in rejected
    assert result.all_messages_json().count(b"A reviewer changed the arguments") == 1
    assert (sorted(ran), desk.statuses()) == (RAN, ["committed", "committed", "blocked"])


def test_pydantic_ai_tells_the_model_of_an_expiry_and_a_second_run_is_a_second_case(desk, agent_of, ran):
    for _ in range(2):
        assert "expired" in told(run(agent_of(SchemaModel(), expires_in=1), "Refund it."))[0]
    assert (ran, len(desk.cases())) == ([], 2)


def test_saved_messages_open_no_second_case_and_run_nothing_twice(desk, agent_of, ran):
    agent = agent_of(pydantic_model(CALLS), wait=0)
    first = run(agent, "Refund them.")
    messages = ModelMessagesTypeAdapter.validate_json(first.all_messages_json())
    with pytest.raises(StillPending):
        answers_to(desk, first.output, messages, wait=0)
    desk.answer(*ANSWERS)
    answers = answers_to(desk, first.output, messages)
    resumed = run(agent, message_history=messages, deferred_tool_results=answers)
    assert "Refunded 5 on B." in told(resumed)[1]
    for again in (answers, answers_to(desk, first.output, messages)):
        replayed = run(agent, message_history=messages, deferred_tool_results=again)
        assert sum("already run" in words for words in told(replayed)) == 2
    assert (sorted(ran), len(desk.cases())) == (RAN, 3)


def test_an_approval_from_elsewhere_or_with_other_arguments_runs_nothing(desk, agent_of, ran):
    agent = agent_of(pydantic_model(CALLS[:1]), wait=0)
    first = run(agent, "Refund it.")
    desk.answer(APPROVE)
    changed = answers_to(desk, first.output, first.all_messages())
    changed.approvals["call_0"] = ToolApproved(override_args={"order": "A", "amount": 4800})
    for results in (DeferredToolResults(approvals={"call_0": True}), changed):
        assert "not " in told(run(agent, message_history=first.all_messages(), deferred_tool_results=results))[0]
    assert ran == []


def test_null_arguments_are_none(desk, agent_of):
    def look_up():
        return "Found."

    assert told(run(agent_of(pydantic_model([None], "look_up"), look_up), "Look.")) == ["Found."]
    assert desk.statuses() == ["committed"]


def test_a_pydantic_ai_tool_that_raises_is_reported_as_failed(desk, agent_of):
    with desk.answering(APPROVE), pytest.raises(RuntimeError):
        run(agent_of(pydantic_model([{"order": "broken", "amount": 1}])), "Refund it.")
    assert desk.statuses() == ["failed"]
