"""The model is far too small to judge well. These tests show that the protocol works with a real server."""

import pytest

from reviewers.adapters import reserve
from reviewers.exchange import Failure
from tests.reviewers.adapters.briefs import ask, brief, failure_of, reviewer

pytestmark = [pytest.mark.needs("llama-server"), pytest.mark.needs("model-hub")]


@pytest.fixture(scope="module")
def served():
    from tests.reviewers.adapters.llama_server import LlamaServer

    with LlamaServer() as server:
        yield lambda **keys: reviewer("llm", model="openai:smollm2", base_url=server.url, **keys)


def test_a_keyless_server_completes_a_review_within_what_was_reserved(served):
    usage, reserved = ask(served()).usage, reserve(served(), brief())
    assert 0 < usage.input_tokens < reserved.input_tokens
    assert 0 < usage.output_tokens < reserved.output_tokens


def test_the_output_limit_is_obeyed_and_charged(served):
    failed = failure_of(served(max_output_tokens=16))
    assert (failed.failure, failed.usage.output_tokens) == (Failure.TRUNCATED, 16)


def test_a_case_past_the_servers_context_is_too_long(served):
    assert failure_of(served(), statement="Parcel 7 was lost. " * 2000).failure == Failure.TOO_LONG
