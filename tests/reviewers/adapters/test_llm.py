"""Each provider's wire format, through its real SDK."""

import asyncio
import json
import subprocess
import sys

import pytest

from reviewers.adapters import adapter_for, prompt_texts, reserve
from reviewers.adapters.llm.providers import HOMES
from reviewers.exchange import Failure, Usage
from reviewers.spec import USUAL_KEYS
from tests.reviewers.adapters.briefs import STATEMENT, ask, brief, cancel_when, failure_of, reviewer
from tests.support.endpoints import Reply

REVIEW = json.dumps({"verdict": "oppose", "confidence": 85, "evidence_used": ["e1"]})
USED = Usage(120, 30)


class Provider:
    key_header, key_prefix = "Authorization", "Bearer "

    def __init__(self, endpoint):
        self.endpoint = endpoint
        self.name = type(self).__name__.lower()

    def answering(self, *replies, **keys):
        self.endpoint.on(self.path, *replies)
        return reviewer("llm", **{"model": f"{self.name}:small", "base_url": self.endpoint.url()} | keys)


class OpenAI(Provider):
    path, cut, refused = "/chat/completions", "length", "content_filter"
    overflow = {"error": {"message": "Too many tokens.", "code": "context_length_exceeded"}}

    def reply(self, text, ending="stop"):
        choice = {"index": 0, "finish_reason": ending, "message": {"role": "assistant", "content": text}}
        usage = {"prompt_tokens": 120, "completion_tokens": 30, "total_tokens": 150}
        head = {"id": "1", "object": "chat.completion", "created": 1, "model": "small"}
        return head | {"choices": [choice], "usage": usage}

    def read(self, body):
        system, user = (message["content"] for message in body["messages"])
        return system, user, body["max_tokens"], body["response_format"]["json_schema"]["schema"]


class Anthropic(Provider):
    path, cut, refused = "/v1/messages", "max_tokens", "refusal"
    key_header, key_prefix = "x-api-key", ""
    overflow = {"type": "error", "error": {"message": "prompt is too long: 250000 tokens > 200000 maximum"}}

    def reply(self, text, ending="end_turn"):
        head = {"id": "1", "type": "message", "role": "assistant", "model": "small", "stop_reason": ending}
        return head | {"content": [{"type": "text", "text": text}], "usage": {"input_tokens": 120, "output_tokens": 30}}

    def read(self, body):
        schema = body["output_config"]["format"]["schema"]
        return body["system"], body["messages"][0]["content"], body["max_tokens"], schema


class Gemini(Provider):
    path, cut, refused = "/v1beta/models/small:generateContent", "MAX_TOKENS", "SAFETY"
    key_header, key_prefix = "x-goog-api-key", ""
    overflow = {"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}}

    def reply(self, text, ending="STOP"):
        usage = {"promptTokenCount": 120, "candidatesTokenCount": 20, "thoughtsTokenCount": 10, "totalTokenCount": 150}
        content = {"role": "model", "parts": [{"text": text}]}
        return {"candidates": [{"content": content, "finishReason": ending}], "usageMetadata": usage}

    def read(self, body):
        system, user = (turn["parts"][0]["text"] for turn in (body["systemInstruction"], *body["contents"]))
        return system, user, body["generationConfig"]["maxOutputTokens"], body["generationConfig"]["responseJsonSchema"]


class Ollama(Provider):
    path, cut = "/api/chat", "length"
    overflow = {"error": "the input length exceeds the context length"}

    def reply(self, text, ending="stop"):
        head = {"model": "small", "created_at": "2027-01-02T09:12:00.000000Z", "done": True, "done_reason": ending}
        return head | {"message": {"role": "assistant", "content": text}, "prompt_eval_count": 120, "eval_count": 30}

    def read(self, body):
        system, user = (message["content"] for message in body["messages"])
        return system, user, body["options"]["num_predict"], body["format"]


hosted = pytest.mark.parametrize("provider", [OpenAI, Anthropic, Gemini], indirect=True)


@pytest.fixture(params=[OpenAI, Anthropic, Gemini, Ollama])
def provider(request, endpoint):
    return request.param(endpoint)


def test_a_review_is_asked_for_and_read_in_the_providers_own_format(provider, endpoint, monkeypatch):
    monkeypatch.setenv("REVIEWHUB_KEY_MODEL", "key-1")
    spec = provider.answering(provider.reply(REVIEW), api_key_env="REVIEWHUB_KEY_MODEL", max_output_tokens=64_000)
    answer = ask(spec)
    (request,) = endpoint.requests
    system, user, limit, schema = provider.read(request.json)
    assert (system, limit) == (prompt_texts(spec)["primary"], 64_000)
    assert STATEMENT in user
    assert schema["properties"]["confidence"]["type"] == "integer"
    assert ("maxItems" in schema["properties"]["arguments"]) == (provider.name in ("openai", "ollama"))
    assert request.headers[provider.key_header] == f"{provider.key_prefix}key-1"
    assert (answer.review.verdict, answer.review.confidence, answer.usage) == ("oppose", 0.85, USED)


@pytest.mark.parametrize(
    ("reply", "failure", "retry_after"),
    [
        (Reply({"error": {"message": STATEMENT}}, 429, {"Retry-After": "3"}), Failure.RATE_LIMITED, 3),
        (Reply({"error": {"message": STATEMENT}}, 503, {"Retry-After": "3"}), Failure.SERVER_ERROR, 3),
        (Reply({"error": {"message": STATEMENT}}, 401), Failure.REJECTED, None),
        (Reply(status=307, headers={"Location": "/elsewhere"}), Failure.REJECTED, None),
        (Reply(drop=True), Failure.UNREACHABLE, None),
        (Reply(body=f"<html>{STATEMENT}</html>"), Failure.INVALID, None),
        (Reply({}), Failure.INVALID, None),
    ],
)
def test_a_failure_costs_one_request_and_quotes_nothing(provider, endpoint, reply, failure, retry_after):
    failed = failure_of(provider.answering(reply))
    assert (failed.failure, failed.retry_after, len(endpoint.requests)) == (failure, retry_after, 1)
    assert STATEMENT not in failed.detail


def test_a_case_past_the_context_is_too_long(provider):
    assert failure_of(provider.answering(Reply(provider.overflow, 400))).failure == Failure.TOO_LONG


def test_a_truncated_reply_is_charged_and_is_no_vote_even_if_it_parses(provider):
    failed = failure_of(provider.answering(provider.reply(REVIEW, provider.cut)))
    assert (failed.failure, failed.usage) == (Failure.TRUNCATED, USED)


def test_an_invalid_reply_is_charged(provider):
    failed = failure_of(provider.answering(provider.reply("It looks right to me.")))
    assert (failed.failure, failed.usage) == (Failure.INVALID, USED)


@hosted
def test_a_refusal_is_charged(provider):
    failed = failure_of(provider.answering(provider.reply("", provider.refused)))
    assert (failed.failure, failed.usage) == (Failure.REFUSAL, USED)


def test_no_secret_in_the_environment_reaches_a_custom_address(provider, endpoint, monkeypatch):
    for name in (*filter(None, USUAL_KEYS.values()), "GOOGLE_API_KEY", "OLLAMA_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "usual-key")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Gateway: usual-key")
    assert ask(provider.answering(provider.reply(REVIEW))).review.verdict == "oppose"
    (request,) = endpoint.requests
    assert "usual-key" not in f"{request.headers} {request.query} {request.body}"
    assert provider.key_header not in request.headers


def test_the_usual_key_goes_to_the_providers_home_whatever_the_sdks_variables_say(provider, endpoint, monkeypatch):
    monkeypatch.setitem(HOMES, provider.name, endpoint.url())
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, endpoint.url("/elsewhere"))
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    if usual := USUAL_KEYS[provider.name]:
        monkeypatch.setenv(usual, "usual-key")
    ask(provider.answering(provider.reply(REVIEW), base_url=None))
    (request,) = endpoint.requests
    assert request.path == provider.path
    assert request.headers[provider.key_header] == (f"{provider.key_prefix}usual-key" if usual else None)


@hosted
def test_a_missing_key_is_named_and_nothing_is_sent(provider, endpoint, monkeypatch):
    monkeypatch.setitem(HOMES, provider.name, endpoint.url())
    monkeypatch.delenv(USUAL_KEYS[provider.name], raising=False)
    failed = failure_of(provider.answering(provider.reply(REVIEW), base_url=None))
    assert (failed.failure, endpoint.requests) == (Failure.NOT_READY, [])
    assert USUAL_KEYS[provider.name] in failed.detail


def test_a_cancelled_call_leaves_the_reviewer_usable_by_many_at_once(provider, endpoint):
    adapter = adapter_for(provider.answering(Reply(hang=True), provider.reply(REVIEW)))

    async def calls():
        await cancel_when(adapter.ask(brief()), lambda: endpoint.requests)
        return await asyncio.gather(*(adapter.ask(brief()) for _ in range(10)))

    assert [answer.review.verdict for answer in asyncio.run(calls())] == ["oppose"] * 10


def test_ollama_is_given_room_for_the_whole_case_and_told_to_cut_nothing(endpoint):
    ollama = Ollama(endpoint)
    ask(ollama.answering(ollama.reply(REVIEW)), statement="word " * 20_000)
    body = endpoint.requests[0].json
    assert (body["options"]["num_ctx"], body["truncate"], body["shift"]) == (65_536, False, False)


def test_a_server_that_counts_no_tokens_is_charged_what_was_reserved(endpoint):
    openai = OpenAI(endpoint)
    spec = openai.answering(openai.reply(REVIEW) | {"usage": None})
    assert ask(spec).usage == reserve(spec, brief())


def test_a_compatible_server_may_leave_out_what_is_not_needed(endpoint):
    spec = OpenAI(endpoint).answering({"choices": [{"message": {"content": REVIEW}}]})
    assert ask(spec).review.verdict == "oppose"


def test_the_schema_can_be_left_out_for_a_server_that_rejects_it(endpoint):
    openai = OpenAI(endpoint)
    ask(openai.answering(openai.reply(REVIEW), structured_output=False))
    assert "response_format" not in endpoint.requests[0].json


def test_reserving_imports_no_sdk_model_runtime_or_django():
    code = """
import sys
from reviewers.adapters import adapter_for, reserve
from tests.reviewers.adapters.briefs import brief, reviewer
for spec in (reviewer("llm", model="openai:small"), reviewer("local")):
    adapter_for(spec), reserve(spec, brief())
print(*{"any_llm", "openai", "onnxruntime", "django"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
