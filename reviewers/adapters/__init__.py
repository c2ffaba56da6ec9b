"""One interface over every kind of reviewer that ReviewHub calls. Nothing here imports Django."""

import logging
import traceback
from typing import Protocol

from reviewers import prompts
from reviewers.adapters.checks import CheckReviewer
from reviewers.adapters.command import CommandReviewer
from reviewers.adapters.http import HttpReviewer
from reviewers.adapters.llm import LlmReviewer
from reviewers.adapters.local import LocalReviewer, loading
from reviewers.exchange import Answer, Brief, CallFailed, Failure, Usage
from reviewers.spec import Kind, ReviewerSpec

__all__ = ["Adapter", "adapter_for", "prompt_texts", "reserve", "warm_up"]

logger = logging.getLogger(__name__)


class Adapter(Protocol):
    async def ask(self, brief: Brief) -> Answer:
        """Make one attempt, with no time limit of its own. Raises only CallFailed, or CancelledError."""


class Guarded:
    """Turns a fault in an adapter or in its libraries into a failed call."""

    def __init__(self, spec: ReviewerSpec) -> None:
        self._spec = spec
        self._adapter: Adapter | None = None

    async def ask(self, brief: Brief) -> Answer:
        try:
            self._adapter = self._adapter or _build(self._spec)
            return await self._adapter.ask(brief)
        except CallFailed:
            raise
        except Exception as error:
            # The error's own message may hold a key or the case's text.
            name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            logger.error("Reviewer %s raised %s\n%s", self._spec.id, name, frames)
            raise CallFailed(Failure.INVALID, f"the call ended with an unexpected {name}") from None


def _build(spec: ReviewerSpec) -> Adapter:
    match spec.kind:
        case Kind.LLM:
            return LlmReviewer(spec)
        case Kind.LOCAL:
            return LocalReviewer(spec)
        case Kind.CHECK:
            return CheckReviewer(spec)
        case Kind.HTTP:
            return HttpReviewer(spec)
        case Kind.COMMAND:
            return CommandReviewer(spec)
    raise CallFailed(Failure.NOT_READY, f"a reviewer of kind {spec.kind} is not called")


def adapter_for(spec: ReviewerSpec) -> Adapter:
    """The adapter keeps its connections, so use it from one event loop."""
    return Guarded(spec)


def reserve(spec: ReviewerSpec, brief: Brief) -> Usage:
    """A pessimistic count of the tokens that a call will use."""
    if spec.kind != Kind.LLM:
        return Usage()
    return Usage(prompts.tokens_at_most(prompts.messages(spec, brief)), spec.output_limit)


def warm_up(spec: ReviewerSpec) -> None:
    """Block until a local reviewer's model is downloaded and loaded. Raises CallFailed. Other kinds need nothing."""
    if spec.kind == Kind.LOCAL:
        loading(spec).result()


def prompt_texts(spec: ReviewerSpec) -> dict[str, str]:
    return prompts.of_this_release(spec) if spec.kind == Kind.LLM else {}
