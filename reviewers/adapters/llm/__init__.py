"""A language model as a reviewer."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from reviewers import prompts
from reviewers.adapters.llm.providers import can_limit_lists, connect, options_for, sending
from reviewers.adapters.llm.replies import parse_reply
from reviewers.adapters.llm.schema import response_format
from reviewers.exchange import Answer, Brief, CallFailed, Failure, Usage
from reviewers.spec import ReviewerSpec

if TYPE_CHECKING:
    from any_llm import AnyLLM
    from any_llm.types.completion import ChatCompletion

# An SDK takes seconds to import, and two threads that import one package at once can see it half loaded.
_importer = ThreadPoolExecutor(1, thread_name_prefix="llm-import")


class LlmReviewer:
    def __init__(self, spec: ReviewerSpec) -> None:
        self._spec = spec
        self._model = (spec.model or "").partition(":")[2]
        self._client: Future[AnyLLM] = _importer.submit(connect, spec)

    async def ask(self, brief: Brief) -> Answer:
        messages = prompts.messages(self._spec, brief)
        estimate = Usage(prompts.tokens_at_most(messages), self._spec.output_limit)
        options = options_for(self._spec, estimate)
        if self._spec.structured_output is not False:
            options["response_format"] = response_format(brief.can_search, can_limit_lists(self._spec))
        with sending(self._spec):
            client = await asyncio.shield(asyncio.wrap_future(self._client))
            completion: ChatCompletion = await client.acompletion(self._model, list(messages), **options)
        usage = _usage(completion) or estimate
        try:
            return Answer(parse_reply(_text(completion), brief), usage)
        except CallFailed as failed:
            failed.usage = usage
            raise


def _usage(completion: "ChatCompletion") -> Usage | None:
    """None if the server counted nothing, as a call is never free."""
    counts = completion.usage
    if not counts or counts.prompt_tokens <= 0:
        return None
    # Some servers count reasoning in the total alone.
    return Usage(counts.prompt_tokens, max(counts.completion_tokens, counts.total_tokens - counts.prompt_tokens, 0))


def _text(completion: "ChatCompletion") -> str:
    if not completion.choices:
        raise CallFailed(Failure.INVALID, "the reply is empty")
    choice = completion.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise CallFailed(Failure.REFUSAL, "the model refused to answer")
    if choice.finish_reason == "length":
        raise CallFailed(Failure.TRUNCATED, "the reply was cut off; raise max_output_tokens or the server's context")
    return choice.message.content or ""
