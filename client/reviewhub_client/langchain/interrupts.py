"""Answers the interrupts of `HumanInTheLoopMiddleware`, and of any graph that asks in the same shape."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

from langchain_core.runnables import RunnableConfig
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt, StateSnapshot

from reviewhub_client.asking import Call, Options, same
from reviewhub_client.errors import ReviewHubError
from reviewhub_client.grants import report
from reviewhub_client.hub import AsyncReviewHub, ReviewHub
from reviewhub_client.langchain.messages import last_request, outcome_of, reply_to
from reviewhub_client.steps import Steps
from reviewhub_client.tool_calls import Refusal, ToolCalls, ToolGrant

Graph = Pregel[Any, Any, Any, Any]


@dataclass(frozen=True)
class Question:
    interrupt_id: str
    is_batched: bool
    call: Call
    call_id: str | None  # Known only where the graph keeps its messages.


def _requests_in(interrupt: Interrupt[Any]) -> list[tuple[dict[str, Any], list[str]]]:
    """Each call that it asks about, with the decisions that it allows."""
    value = interrupt.value if isinstance(interrupt.value, dict) else {}
    if value.get("type") == "tool_approval":
        schema = interrupt.response_schema if isinstance(interrupt.response_schema, dict) else {}
        return [(value, list(schema.get("discriminator", {}).get("mapping", ())))]
    allowed = {config["action_name"]: config["allowed_decisions"] for config in value.get("review_configs", ())}
    return [(request, allowed.get(request["name"], [])) for request in value.get("action_requests", ())]


def _questions_in(state: StateSnapshot) -> Iterator[Question]:
    message = last_request(state.values)
    unmatched = list(message.tool_calls) if message else []
    distinct: dict[str, Interrupt[Any]] = {}
    for interrupt in state.interrupts:
        if distinct.setdefault(interrupt.id, interrupt).value != interrupt.value:
            raise ReviewHubError("Two calls share an interrupt id, so one could get the other's approval.")
    for interrupt in distinct.values():
        requests = _requests_in(interrupt)
        if not all({"approve", "reject"} <= set(allowed) for _, allowed in requests):
            continue  # It asks for something other than an approval, so it is the caller's to answer.
        for position, (request, allowed) in enumerate(requests):
            name, args, call_id = request["name"], request["args"], request.get("tool_call_id")
            if alike := [one for one in unmatched if (one["name"], one["args"]) == (name, args) and not call_id]:
                unmatched.remove(alike[0])
                call_id = alike[0]["id"]
            origin = [message.id, call_id] if message and message.id and call_id else [interrupt.id, position]
            call = Call(name, args, [*origin, args], editable="edit" in allowed)
            yield Question(interrupt.id, "action_requests" in interrupt.value, call, call_id)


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


def _report(
    questions: list[Question], answers: list[ToolGrant | Refusal], state: StateSnapshot, *, went_through: bool
) -> Steps[None]:
    for question, answer in zip(questions, answers, strict=True):
        if isinstance(answer, Refusal):
            continue
        if reply := reply_to(question.call_id, state.values):
            yield from report(answer, **outcome_of(reply))
        elif went_through:
            yield from report(answer, detail="The graph resumed without an error, and shows no result of this call.")


class ReviewHubInterrupts:
    """Runs a graph that has a checkpointer, and has ReviewHub answer each approval that it pauses for."""

    def __init__(self, hub: ReviewHub | AsyncReviewHub, **options: Unpack[Options]) -> None:
        self._calls = ToolCalls(hub, **options)

    def invoke(self, graph: Graph, input: Any, config: RunnableConfig, **keywords: Any) -> Any:
        """As `graph.invoke`. After `StillPending` or a restart, call it again with None as the input."""
        run, latest = self._calls.blocking.run, _latest(config)
        result = graph.invoke(input, config, **keywords)
        state = graph.get_state(latest)
        while questions := list(_questions_in(state)):
            answers, went_through = run(self._calls.settle_together([one.call for one in questions])), False
            try:
                result, went_through = graph.invoke(_command(questions, answers), latest, **keywords), True
            finally:
                state = graph.get_state(latest)
                run(_report(questions, answers, state, went_through=went_through))
        return result

    async def ainvoke(self, graph: Graph, input: Any, config: RunnableConfig, **keywords: Any) -> Any:
        run, latest = self._calls.awaiting.run, _latest(config)
        result = await graph.ainvoke(input, config, **keywords)
        state = await graph.aget_state(latest)
        while questions := list(_questions_in(state)):
            answers, went_through = await run(self._calls.settle_together([one.call for one in questions])), False
            try:
                result, went_through = await graph.ainvoke(_command(questions, answers), latest, **keywords), True
            finally:
                state = await graph.aget_state(latest)
                await run(_report(questions, answers, state, went_through=went_through))
        return result


def _latest(config: RunnableConfig) -> RunnableConfig:
    """A run may start from an old checkpoint, but it is resumed from its newest."""
    thread = {name: value for name, value in config.get("configurable", {}).items() if name != "checkpoint_id"}
    return {**config, "configurable": thread}
