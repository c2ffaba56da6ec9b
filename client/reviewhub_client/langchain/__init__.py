"""LangChain and LangGraph. Needs the extra `langchain`."""

from reviewhub_client.langchain.interrupts import ReviewHubInterrupts
from reviewhub_client.langchain.middleware import ReviewHubMiddleware

__all__ = ["ReviewHubInterrupts", "ReviewHubMiddleware"]
