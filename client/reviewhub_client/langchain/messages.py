"""Finding a call, and its result, in a graph's state."""

from itertools import dropwhile
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langgraph.types import Command


def messages_in(state: Any) -> list[Any]:
    found = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", state)
    return found if isinstance(found, list) else [found]


def last_request(state: Any) -> AIMessage | None:
    return next((message for message in reversed(messages_in(state)) if isinstance(message, AIMessage)), None)


def reply_to(call_id: str | None, result: Any) -> ToolMessage | None:
    """`result` is what a tool returned, or a list of messages."""
    for item in reversed(messages_in(result)):
        if isinstance(item, Command) and (reply := reply_to(call_id, item.update)):
            return reply
        if isinstance(item, ToolMessage) and item.tool_call_id == call_id:
            return item
    return None


def reply_in_state(request_id: str | None, call_id: str | None, state: Any) -> ToolMessage | None:
    """Call ids may repeat, so only the first reply after the request counts."""
    since = dropwhile(lambda message: getattr(message, "id", None) != request_id, messages_in(state))
    return reply_to(call_id, list(since)[::-1])


def outcome_of(reply: ToolMessage | None) -> dict[str, Any]:
    return {"failed": True, "detail": str(reply.text)} if reply and reply.status == "error" else {}
