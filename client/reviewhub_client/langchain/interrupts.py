"""Answers the interrupts of `HumanInTheLoopMiddleware`, and of any graph that asks in the same shape."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Unpack

from langchain_core.runnables import RunnableConfig
from langgraph.prebuilt import ToolNode
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt, PregelTask, StateSnapshot

from reviewhub_client.asking import Call, Options, same
from reviewhub_client.errors import ReviewHubError
from reviewhub_client.grants import report, report_nothing
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.langchain.messages import last_request, outcome_of, reply_in_state
from reviewhub_client.langchain.rivals import Rivals
from reviewhub_client.steps import Steps
from reviewhub_client.tool_calls import Refusal, ToolCalls, ToolGrant

Graph = Pregel[Any, Any, Any, Any]
SHARED_ID = (
    "The calls of the node {} share one interrupt id, so one could get another's approval. "
    "Protect it with ReviewHubMiddleware, or give each call a task of its own with Send."
)


@dataclass(frozen=True)
class Question:
    interrupt_id: str
    is_batched: bool
    call: Call
    message_id: str | None  # These two are known only where the graph keeps its messages.
    call_id: str | None
    acting_task: str | None  # The task that asks, where no tool call is in sight and so it acts itself.


def _requests_in(interrupt: Interrupt[Any]) -> list[tuple[dict[str, Any], list[str]]]:
    """Each call that it asks about, with the decisions that it allows."""
    value = interrupt.value if isinstance(interrupt.value, dict) else {}
    if value.get("type") == "tool_approval":
        schema = interrupt.response_schema if isinstance(interrupt.response_schema, dict) else {}
        return [(value, list(schema.get("discriminator", {}).get("mapping", ())))]
    allowed = {config["action_name"]: config["allowed_decisions"] for config in value.get("review_configs", ())}
    return [(request, allowed.get(request["name"], [])) for request in value.get("action_requests", ())]


def _runs_tools_together(graph: Graph | None, task: PregelTask) -> bool:
    node = graph.nodes.get(task.name) if graph else None
    return node is not None and isinstance(node.bound, ToolNode) and task.path[0] == "__pregel_pull"


def _questions_in(graph: Graph | None, state: StateSnapshot, rivals: Rivals) -> Iterator[Question]:
    message = last_request(state.values)
    calls = message.tool_calls if message else []
    unmatched, own = list(calls), []
    for task in state.tasks:
        if isinstance(task.state, StateSnapshot):
            inner = dict(graph.get_subgraphs()).get(task.name) if graph else None
            yield from _questions_in(inner, task.state, rivals)  # type: ignore[arg-type]
        else:
            own += [(task, interrupt) for interrupt in task.interrupts if interrupt in state.interrupts]
    for task, interrupt in own:
        requests = _requests_in(interrupt)
        if not all({"approve", "reject"} <= set(allowed) for _, allowed in requests):
            continue  # It asks for something other than an approval, so it is the caller's to answer.
        if requests and (rivals.share(interrupt.id) or (len(calls) > 1 and _runs_tools_together(graph, task))):
            raise ReviewHubError(SHARED_ID.format(task.name))
        for position, (request, allowed) in enumerate(requests):
            name, args, call_id = request["name"], request["args"], request.get("tool_call_id")
            if alike := [one for one in unmatched if (one["name"], one["args"]) == (name, args) and not call_id]:
                unmatched.remove(alike[0])
                call_id = alike[0]["id"]
            origin = [message.id, call_id] if message and message.id and call_id else [interrupt.id, position]
            call = Call(name, args, [*origin, args], editable="edit" in allowed)
            is_batched, message_id = "action_requests" in interrupt.value, message.id if message else None
            yield Question(interrupt.id, is_batched, call, message_id, call_id, None if calls else task.id)


def _decision(call: Call, answer: ToolGrant | Refusal) -> dict[str, Any]:
    if isinstance(answer, Refusal):
        return {"type": "reject", "message": answer.message}  # Never `respond`, which a model reads as success.
    if same(call.params, answer.arguments):
        return {"type": "approve"}
    return {"type": "edit", "edited_action": {"name": call.action, "args": answer.arguments}}


def _command(questions: list[Question], answers: list[ToolGrant | Refusal]) -> Command[Any]:
    by_id: dict[str, Any] = {}
    for question, answer in zip(questions, answers, strict=True):
        decision = _decision(question.call, answer)
        if question.is_batched:
            by_id.setdefault(question.interrupt_id, {"decisions": []})["decisions"].append(decision)
        else:
            by_id[question.interrupt_id] = decision
    return Command(resume=by_id)


class _Results:
    """A call may end several resumptions after its grant, as when its node asks again."""

    def __init__(self) -> None:
        self._awaited: list[tuple[Question, ToolGrant]] = []

    def expect(self, questions: list[Question], answers: list[ToolGrant | Refusal]) -> None:
        self._awaited += [
            (one, got) for one, got in zip(questions, answers, strict=True) if not isinstance(got, Refusal)
        ]

    def report(self, state: StateSnapshot, *, went_through: bool) -> Steps[None]:
        unfinished = {task.id for snapshot in _nested(state) for task in snapshot.tasks if task.result is None}
        awaited, self._awaited = self._awaited, []
        for question, grant in awaited:
            replies = (
                reply_in_state(question.message_id, question.call_id, snapshot.values) for snapshot in _nested(state)
            )
            if reply := next(filter(None, replies), None):
                yield from report(grant, **outcome_of(reply))
            elif went_through and question.acting_task and question.acting_task not in unfinished:
                yield from report(grant, detail="The node that asked ran to its end.")
            else:
                self._awaited.append((question, grant))

    def close(self) -> None:
        for _, grant in self._awaited:
            report_nothing(grant)


def _nested(state: StateSnapshot) -> Iterator[StateSnapshot]:
    yield state
    for task in state.tasks:
        if isinstance(task.state, StateSnapshot):
            yield from _nested(task.state)


class ReviewHubInterrupts:
    """Runs a graph that has a checkpointer, and has ReviewHub answer each approval that it pauses for."""

    def __init__(self, hub: ReviewHub | AsyncReviewHub, **options: Unpack[Options]) -> None:
        self._calls = ToolCalls(hub, **options)

    def invoke(self, graph: Graph, input: Any, config: RunnableConfig, **keywords: Any) -> Any:
        """As `graph.invoke`. After `StillPending` or a restart, call it again with None as the input."""
        run, latest, rivals = self._calls.blocking.run, _latest(config), Rivals()
        result = graph.invoke(input, rivals.watching(config), **keywords)
        state = graph.get_state(latest, subgraphs=True)
        with closing(_Results()) as results:
            while questions := list(_questions_in(graph, state, rivals)):
                answers, went_through = run(self._calls.settle_together([one.call for one in questions])), False
                results.expect(questions, answers)
                try:
                    result = graph.invoke(_command(questions, answers), rivals.watching(latest), **keywords)
                    went_through = True
                finally:
                    state = graph.get_state(latest, subgraphs=True)
                    run(results.report(state, went_through=went_through))
        return result

    async def ainvoke(self, graph: Graph, input: Any, config: RunnableConfig, **keywords: Any) -> Any:
        run, latest, rivals = self._calls.awaiting.run, _latest(config), Rivals()
        result = await graph.ainvoke(input, rivals.watching(config), **keywords)
        state = await graph.aget_state(latest, subgraphs=True)
        with closing(_Results()) as results:
            while questions := list(_questions_in(graph, state, rivals)):
                answers, went_through = await run(self._calls.settle_together([one.call for one in questions])), False
                results.expect(questions, answers)
                try:
                    result = await graph.ainvoke(_command(questions, answers), rivals.watching(latest), **keywords)
                    went_through = True
                finally:
                    state = await graph.aget_state(latest, subgraphs=True)
                    await run(results.report(state, went_through=went_through))
        return result


def _latest(config: RunnableConfig) -> RunnableConfig:
    """A run may start from an old checkpoint, but it is resumed from its newest."""
    thread = {name: value for name, value in config.get("configurable", {}).items() if name != "checkpoint_id"}
    return {**config, "configurable": thread}
