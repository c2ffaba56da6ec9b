"""How each provider is reached.

The SDKs write requests and read replies, but never hold a key or open a connection: they would take keys, headers and
addresses from the environment, follow redirects and retry.
"""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from reviewers.adapters import wire
from reviewers.exchange import CallFailed, Failure, Usage
from reviewers.spec import USUAL_KEYS, ReviewerSpec
from reviewhub.core import outbound

if TYPE_CHECKING:
    from any_llm import AnyLLM

HOMES = {
    "openai": "https://api.openai.com/v1",
    "anthropic": "https://api.anthropic.com",
    "gemini": "https://generativelanguage.googleapis.com",
    "ollama": "http://127.0.0.1:11434",
}
KEY_HEADERS = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}
SDK_HEADERS = ("accept", "user-agent", "anthropic-version")
OVERFLOW = re.compile(
    rb"context[ _](length|size|window|limit)|prompt (is )?too long|input token count.{0,40}exceeds",
    re.IGNORECASE,
)
ENDINGS = ("stop", "length", "content_filter")
SMALLEST_OLLAMA_CONTEXT = 8192


@dataclass
class Call:
    credentials: dict[str, str]
    failed: CallFailed | None = None


_call: ContextVar[Call] = ContextVar("call")


def _provider(spec: ReviewerSpec) -> str:
    return (spec.model or "").partition(":")[0]


def _credentials(spec: ReviewerSpec) -> dict[str, str]:
    provider = _provider(spec)
    if not (name := spec.api_key_env or (None if spec.base_url else USUAL_KEYS[provider])):
        return {}
    key = wire.secret(name)
    return {KEY_HEADERS[provider]: key} if provider in KEY_HEADERS else {"authorization": f"Bearer {key}"}


@contextmanager
def sending(spec: ReviewerSpec) -> Iterator[None]:
    """Give the transport this call's key, and raise its own failure in place of whatever the SDK made of it."""
    call = Call(_credentials(spec))
    token = _call.set(call)
    try:
        yield
    except ImportError as error:
        raise CallFailed(Failure.NOT_READY, f"the provider's SDK could not be loaded: {error}") from None
    except Exception as error:
        name = type(error.__cause__ or error).__name__
        raise call.failed or CallFailed(Failure.INVALID, f"the SDK could not complete the call ({name})") from None
    finally:
        _call.reset(token)


class Transport:
    """Sends an SDK's request through `outbound`. Some SDKs use httpx and some its fork, so it derives from neither."""

    def __init__(self, provider: str) -> None:
        self._provider = provider

    async def handle_async_request(self, request: Any) -> Any:
        call = _call.get()
        headers = {name: request.headers[name] for name in SDK_HEADERS if name in request.headers}
        try:
            body = await self._exchange(str(request.url), await request.aread(), headers | call.credentials)
        except CallFailed as failed:
            call.failed = failed
            raise
        library = sys.modules[type(request).__module__.partition(".")[0]]
        return library.Response(200, content=body, headers={"content-type": "application/json"})

    async def _exchange(self, url: str, body: bytes, headers: dict[str, str]) -> bytes:
        if self._provider == "ollama":
            # Ollama silently drops what does not fit unless told not to, and its SDK cannot tell it.
            body = json.dumps(json.loads(body) | {"truncate": False, "shift": False}).encode()
        reply = await wire.post(url, body, headers)
        if _overflowed(reply):
            raise CallFailed(Failure.TOO_LONG, "the case does not fit the model's context")
        return _filled_in(wire.body_of(reply)) if self._provider == "openai" else wire.body_of(reply)

    async def aclose(self) -> None:
        """The connections belong to `outbound`."""


def _filled_in(body: bytes) -> bytes:
    """Compatible servers leave out bookkeeping that any-llm insists on."""
    completion = json.loads(body)
    choices = [
        {
            "index": 0,
            "finish_reason": choice.get("finish_reason") if choice.get("finish_reason") in ENDINGS else "stop",
            "message": choice["message"] | {"role": "assistant"},
        }
        for choice in completion.get("choices", [])[:1]
    ]
    counts = completion.get("usage") or {}
    usage = {key: counts.get(key) or 0 for key in ("prompt_tokens", "completion_tokens", "total_tokens")}
    head = {"id": "", "object": "chat.completion", "created": 0, "model": ""}
    return json.dumps({**head, "choices": choices, "usage": usage}).encode()


def _overflowed(reply: outbound.Reply) -> bool:
    return reply.status in (400, 422, 500) and bool(OVERFLOW.search(reply.body))


def connect(spec: ReviewerSpec) -> "AnyLLM":
    """Blocks while the SDK is imported."""
    from any_llm import AnyLLM

    provider = _provider(spec)
    return AnyLLM.create(
        provider,
        api_key="set-by-the-transport",
        api_base=spec.base_url or HOMES[provider],
        unified_exceptions=True,
        **_client_arguments(provider, Transport(provider), spec.seconds_allowed),
    )


def _client_arguments(provider: str, transport: Any, seconds: float) -> dict[str, Any]:
    if provider == "ollama":
        return {"transport": transport}
    if provider == "gemini":
        options = {"api_version": "v1beta", "async_client_args": {"transport": transport}}
        return {"max_retries": 0, "vertexai": False, "http_options": options}
    client = import_module(provider).DefaultAsyncHttpxClient(transport=transport)
    # The SDK would import these during its first call, on the event loop.
    import_module(f"{provider}.resources")
    # With no time-out named, Anthropic's SDK refuses a large max_tokens.
    return {"max_retries": 0, "timeout": seconds, "http_client": client}


def can_limit_lists(spec: ReviewerSpec) -> bool:
    """Gemini, by any route, refuses a schema whose lists' limits come to more than a budget that it does not state."""
    return "gemini" not in (spec.model or "").lower()


def options_for(spec: ReviewerSpec, estimate: Usage) -> dict[str, Any]:
    provider = _provider(spec)
    if provider == "ollama":
        # Each change of size reloads the model, so sizes are powers of two.
        size = 1 << (estimate.input_tokens + estimate.output_tokens - 1).bit_length()
        return {"max_tokens": spec.output_limit, "num_ctx": max(size, SMALLEST_OLLAMA_CONTEXT)}
    host = urlsplit(spec.base_url or HOMES[provider]).hostname or ""
    if provider == "openai" and not host.endswith((".openai.com", ".azure.com")):
        # any-llm would send OpenAI's newer name for the limit, which many compatible servers ignore.
        return {"extra_body": {"max_tokens": spec.output_limit}}
    return {"max_tokens": spec.output_limit}
