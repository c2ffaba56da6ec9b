import pytest

from reviewers.adapters import prompt_texts, reserve
from reviewers.exchange import Failure, Usage
from tests.reviewers.adapters.briefs import ask, brief, failure_of, reviewer
from tests.support.endpoints import Reply

SUPPORT = {"verdict": "support", "confidence": 1}


def test_the_brief_is_posted_with_the_bearer_and_the_review_is_read(endpoint, monkeypatch):
    monkeypatch.setenv("REVIEWHUB_KEY_SERVICE", "bearer-1")
    url = endpoint.on("/", SUPPORT | {"arguments": None, "own_key": 1, "new_evidence": [{"text": "Scan log."}]})
    review = ask(reviewer("http", url=url, secret_env="REVIEWHUB_KEY_SERVICE")).review
    (request,) = endpoint.requests
    assert request.json == brief().model_dump(mode="json")
    assert request.headers["Authorization"] == "Bearer bearer-1"
    assert request.headers["Content-Type"] == "application/json"
    assert (review.verdict, review.confidence, review.new_evidence[0].text) == ("support", 1, "Scan log.")


def test_nothing_is_sent_while_the_secret_is_missing(endpoint):
    failed = failure_of(reviewer("http", url=endpoint.on("/", SUPPORT), secret_env="REVIEWHUB_KEY_UNSET"))
    assert failed.failure == Failure.NOT_READY
    assert "REVIEWHUB_KEY_UNSET" in failed.detail
    assert not endpoint.requests


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (Reply(SUPPORT, status=302), Failure.REJECTED),
        (Reply(SUPPORT, status=401), Failure.REJECTED),
        (Reply(SUPPORT, status=413), Failure.TOO_LONG),
        (Reply(SUPPORT, status=500), Failure.SERVER_ERROR),
        (Reply(SUPPORT, status=504), Failure.TIMEOUT),
        (Reply(drop=True), Failure.UNREACHABLE),
        (Reply(body=b"\xff private"), Failure.INVALID),
        (Reply([SUPPORT]), Failure.INVALID),
        (Reply(SUPPORT | {"verdict": "private"}), Failure.INVALID),
        (Reply(SUPPORT | {"confidence": 90}), Failure.INVALID),
        (Reply(SUPPORT | {"confidence": True}), Failure.INVALID),
        (Reply(SUPPORT | {"unknowns": ["\x00"]}), Failure.INVALID),
        (Reply(SUPPORT | {"unknowns": ["\ud800"]}), Failure.INVALID),
        (Reply(SUPPORT | {"new_evidence": [{"private": 1, "published_at": "private"}]}), Failure.INVALID),
        (Reply(SUPPORT | {"padding": "x" * 1_000_000}), Failure.INVALID),
    ],
)
def test_a_bad_reply_is_one_failed_call_that_quotes_nothing(endpoint, reply, failure):
    failed = failure_of(reviewer("http", url=endpoint.on("/", reply)))
    assert failed.failure == failure
    assert "private" not in failed.detail
    assert len(endpoint.requests) == 1


def test_retry_after_is_passed_on(endpoint):
    failed = failure_of(reviewer("http", url=endpoint.on("/", Reply(status=429, headers={"Retry-After": "12"}))))
    assert (failed.failure, failed.retry_after) == (Failure.RATE_LIMITED, 12)


def test_a_service_has_no_prompt_and_reserves_no_tokens(endpoint):
    spec = reviewer("http", url=endpoint.url())
    assert (prompt_texts(spec), reserve(spec, brief())) == ({}, Usage())
