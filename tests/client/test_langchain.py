import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send, interrupt

from reviewhub_client import Problem, ReviewHubError, StillPending
from reviewhub_client.langchain import ReviewHubInterrupts, ReviewHubMiddleware
from tests.client.desk import ANSWERS, APPROVE, ASK, CALLS, RAN, REJECT, edit
from tests.client.models import langchain_model

REQUEST = {"messages": [("user", "Refund them.")]}


def replies(result):
    return [message for message in result["messages"] if isinstance(message, ToolMessage)]


def decision_on(order):
    request = {
        "action_requests": [{"name": "refund", "args": {"order": order}}],
        "review_configs": [{"action_name": "refund", "allowed_decisions": ["approve", "reject"]}],
    }
    return interrupt(request)["decisions"][0]["type"]


def graph_of(node, **options):
    return StateGraph(MessagesState).add_node("only", node).add_edge(START, "only").compile(**options)


def answered(desk, graph, input=REQUEST):
    return ReviewHubInterrupts(desk.hub, domain="payments").invoke(graph, input, {"configurable": {"thread_id": "1"}})


class Run:
    """One thread of an agent, protected in one of the ways."""

    def __init__(self, desk, refund, way, is_async, calls, allowed=("approve", "edit", "reject")):
        self.hub, self.refund, self.way, self.is_async, self.allowed = desk.hub, refund, way, is_async, list(allowed)
        self.model, self.saver = langchain_model(calls), InMemorySaver()
        self.config = {"configurable": {"thread_id": uuid4().hex}}

    def __call__(self, input, config=None, **options):
        """Builds everything anew, as a restarted process would."""
        options = {"domain": "payments"} | options
        if self.way == "middleware":
            middleware = ReviewHubMiddleware(self.hub, tools=["refund"], **options)
        else:
            middleware = HumanInTheLoopMiddleware(
                {"refund": {"allowed_decisions": self.allowed}}, interrupt_mode=self.way
            )
        self.agent = create_agent(self.model, [self.refund], middleware=[middleware], checkpointer=self.saver)
        runner, arguments = self.agent, (input, config or self.config)
        if self.way != "middleware":
            runner, arguments = ReviewHubInterrupts(self.hub, **options), (self.agent, *arguments)
        return asyncio.run(runner.ainvoke(*arguments)) if self.is_async else runner.invoke(*arguments)

    def pause(self, input):
        if self.way == "middleware":
            assert {one.value["type"] for one in self(input, wait=0)["__interrupt__"]} == {"reviewhub_pending"}
        else:
            with pytest.raises(StillPending):
                self(input, wait=0)


@pytest.fixture(params=["middleware", "batched", "per_call"])
def run_of(request, desk, refund):
    return lambda calls, is_async=False, **more: Run(desk, refund, request.param, is_async, calls, **more)


@pytest.mark.parametrize("is_async", [False, True])
def test_langchain_gives_three_calls_decided_in_reverse_their_own_answers(desk, run_of, ran, is_async):
    with desk.answering(*ANSWERS):
        result = run_of(CALLS, is_async)(REQUEST)
    approved, edited, rejected = sorted(replies(result), key=lambda reply: reply.tool_call_id)
    assert approved.text == "Refunded 48 on A."
    assert all(words in edited.text for words in ("reviewer", '"amount": 5', "Refunded 5 on B."))
    assert ("The parcel arrived." in rejected.text, rejected.status) == (True, "error")
    assert (sorted(ran), desk.statuses()) == (RAN, ["committed", "committed", "blocked"])


def test_langchain_tells_the_model_of_an_expiry(run_of, ran):
    (reply,) = replies(run_of(CALLS[:1])(REQUEST, expires_in=1))
    assert ("expired" in reply.text, reply.status, ran) == (True, "error", [])


def test_a_resumed_or_replayed_graph_opens_no_second_case_and_runs_nothing_twice(desk, run_of, ran):
    run = run_of(CALLS)
    run.pause(REQUEST)
    paused = run.agent.get_state(run.config).config
    run.pause(None)
    desk.answer(*ANSWERS)
    assert run(None)["messages"][-1].text == "Done."
    replayed = run(None, paused)
    assert sum("already run" in reply.text for reply in replies(replayed)) == 2
    assert (sorted(ran), len(desk.cases())) == (RAN, 3)


def test_the_same_call_in_another_thread_is_another_case(desk, run_of):
    for _ in range(2):
        run_of(CALLS[:1]).pause(REQUEST)
    assert len(desk.cases()) == 2


def test_a_call_whose_arguments_the_tool_refuses_is_reported_as_failed(desk, run_of):
    with desk.answering(APPROVE):
        run_of([{"order": "A"}])(REQUEST)
    assert desk.statuses() == ["failed"]


def test_resuming_the_middleware_with_an_approval_of_ones_own_runs_nothing(desk, refund, ran):
    run = Run(desk, refund, "middleware", False, CALLS[:1])
    run.pause(REQUEST)
    run.pause(Command(resume={"decisions": [{"type": "approve"}]}))
    assert ran == []


@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_that_raises_is_reported_as_failed(desk, refund, is_async):
    with desk.answering(APPROVE), pytest.raises(RuntimeError):
        Run(desk, refund, "middleware", is_async, [{"order": "broken", "amount": 1}])(REQUEST)
    assert desk.statuses() == ["failed"]


def test_a_request_for_evidence_and_conditions_reach_the_model(desk, refund):
    with desk.answering(ASK, APPROVE | {"qualifications": ["Tell the customer."]}):
        asked, qualified = replies(Run(desk, refund, "middleware", False, CALLS[:2])(REQUEST))
    assert ("Send the receipt." in asked.text, "Tell the customer." in qualified.text) == (True, True)
    assert desk.cases()[0].end_reason == "withdrawn"


@pytest.mark.parametrize("way", ["batched", "per_call"])
def test_where_the_graph_allows_no_edit_neither_does_the_case(desk, refund, way):
    Run(desk, refund, way, False, CALLS[:1], allowed=["approve", "reject"]).pause(REQUEST)
    with pytest.raises(Problem, match="not_editable"):
        desk.answer(edit(order="A", amount=5))


def test_arguments_that_policy_refuses_go_back_to_the_model_and_other_tools_pass(desk, refund, ran):
    def capped(amount: float):
        """Pay."""

    middleware = ReviewHubMiddleware(desk.hub, tools=["capped"], domain="payments")
    agent = create_agent(langchain_model([{"amount": 500}], "capped"), [capped, refund], middleware=[middleware])
    assert "amount" in replies(agent.invoke(REQUEST))[0].text
    create_agent(langchain_model(CALLS[:1]), [capped, refund], middleware=[middleware]).invoke(REQUEST)
    assert (ran, desk.cases()) == ([("A", 48)], [])


def test_a_misspelt_tool_name_does_not_leave_the_tool_unprotected(desk, refund, ran):
    middleware = ReviewHubMiddleware(desk.hub, tools=["refnud"])
    with pytest.raises(ValueError, match="no tool named refnud"):
        create_agent(langchain_model(CALLS[:1]), [refund], middleware=[middleware]).invoke(REQUEST)
    assert ran == []


def test_a_tool_node_of_a_plain_graph_is_protected(desk, refund, ran):
    node = ToolNode([refund], wrap_tool_call=ReviewHubMiddleware(desk.hub, domain="payments").wrap_tool_call)
    graph = StateGraph(MessagesState).add_node("tools", node).add_edge(START, "tools").compile()
    calls = [{"name": "refund", "args": call, "id": call["order"]} for call in CALLS]
    with desk.answering(*ANSWERS):
        graph.invoke({"messages": [AIMessage("", tool_calls=calls)]})
    assert sorted(ran) == RAN


def test_several_interrupts_of_a_plain_graph_are_answered_by_id_and_others_are_left(desk):
    answers, builder = {}, StateGraph(MessagesState)

    def asking(order):
        def node(state):
            answers[order] = decision_on(order)

        return node

    for name, node in {"A": asking("A"), "B": asking("B"), "other": lambda state: interrupt("Your name?")}.items():
        builder.add_node(name, node).add_edge(START, name)
    graph, config = builder.compile(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    with desk.answering(APPROVE, REJECT):
        result = ReviewHubInterrupts(desk.hub, domain="payments").invoke(graph, REQUEST, config)
    assert (answers, [one.value for one in result["__interrupt__"]]) == (
        {"A": "approve", "B": "reject"},
        ["Your name?"],
    )
    assert desk.statuses() == ["committed", "blocked"]


def test_parallel_tools_that_share_an_interrupt_id_are_refused_unless_each_has_its_own_task(desk, ran):
    def refund(order: str):
        """Refund an order."""
        ran.append((order, decision_on(order)))

    calls = [{"name": "refund", "args": {"order": order}, "id": order, "type": "tool_call"} for order in "AB"]
    request = {"messages": [AIMessage("", tool_calls=calls, id=uuid4().hex)]}
    for node in (ToolNode([refund]), graph_of(ToolNode([refund]))):
        with pytest.raises(ReviewHubError, match="share one interrupt id"):
            answered(desk, graph_of(node, checkpointer=InMemorySaver()), request)
    assert (ran, desk.cases()) == ([], [])

    builder = StateGraph(MessagesState).add_node("tools", ToolNode([refund]))
    builder.add_conditional_edges(START, lambda state: [Send("tools", [call]) for call in calls])
    with desk.answering(REJECT, APPROVE):
        answered(desk, builder.compile(InMemorySaver()), request)
    assert (sorted(ran), desk.statuses()) == ([("A", "reject"), ("B", "approve")], ["blocked", "committed"])


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("way", ["threads", "tasks"])
def test_a_hand_written_node_whose_calls_ask_side_by_side_is_refused(desk, ran, way, nested):
    both_began = Barrier(2, timeout=60)

    def look_up_and_ask(order):
        both_began.wait()
        return decision_on(order)

    def on_threads(state):
        ran.extend(RunnableLambda(look_up_and_ask).batch(["A", "B"]))

    async def ask(order):
        return decision_on(order)

    async def in_tasks(state):
        ran.extend(await asyncio.gather(ask("A"), ask("B")))

    node = on_threads if way == "threads" else in_tasks
    graph = graph_of(graph_of(node) if nested else node, checkpointer=InMemorySaver())
    approval = ReviewHubInterrupts(desk.hub, domain="payments", wait=0)
    invoke = approval.invoke if way == "threads" else lambda *given: asyncio.run(approval.ainvoke(*given))
    with pytest.raises(ReviewHubError, match="share one interrupt id"):
        invoke(graph, REQUEST, {"configurable": {"thread_id": "1"}})
    assert (ran, desk.cases()) == ([], [])


def test_the_callbacks_of_the_graph_and_of_the_run_still_hear_of_it(desk):
    heard = set()

    class Listener(BaseCallbackHandler):
        def on_chain_start(self, *details, **more):
            heard.add(self)

    listeners = [Listener(), Listener()]
    graph = graph_of(lambda state: None, checkpointer=InMemorySaver())
    answered(desk, graph.with_config(callbacks=listeners[:1]))
    ReviewHubInterrupts(desk.hub).invoke(
        graph, REQUEST, {"configurable": {"thread_id": "2"}, "callbacks": listeners[1:]}
    )
    assert heard == set(listeners)


def test_a_node_that_asks_twice_gets_two_cases_which_are_reported_when_it_ends(desk, ran):
    graph = graph_of(lambda state: ran.append((decision_on("A"), decision_on("B"))), checkpointer=InMemorySaver())
    with ThreadPoolExecutor() as pool:
        running = pool.submit(answered, desk, graph)
        desk.answer(APPROVE)
        second = desk.cases(2)[1]
        while_asking = desk.statuses()[0]
        desk.decide(second, REJECT)
        running.result()
    assert (ran, while_asking, desk.statuses()) == ([("approve", "reject")], "released", ["committed", "blocked"])


def test_a_call_that_has_not_run_is_not_reported_even_if_an_earlier_one_had_its_id(desk, refund, ran):
    asking = [HumanInTheLoopMiddleware({"refund": True})]
    options = {"middleware": asking, "checkpointer": InMemorySaver(), "interrupt_before": ["tools"]}
    earlier = [
        AIMessage("", tool_calls=[{"name": "refund", "args": {}, "id": "call_0"}]),
        ToolMessage("Done.", tool_call_id="call_0"),
    ]
    with desk.answering(APPROVE):
        answered(desk, create_agent(langchain_model(CALLS[:1]), [refund], **options), {"messages": earlier})
    assert (ran, desk.statuses()) == ([], ["released"])


def test_the_calls_of_an_agent_within_a_graph_are_reported_as_they_ended(desk, refund):
    model = langchain_model([CALLS[0], {"order": "B"}])
    agent = create_agent(model, [refund], middleware=[HumanInTheLoopMiddleware({"refund": True})])
    with desk.answering(APPROVE, APPROVE):
        answered(desk, graph_of(agent, checkpointer=InMemorySaver()))
    assert desk.statuses() == ["committed", "failed"]
