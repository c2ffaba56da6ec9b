import asyncio
import os
import subprocess
import sys
from datetime import UTC, datetime

import httpx
import pytest

from reviewhub_client import AsyncReviewHub, NotConfigured, NotJson, Problem, Receipt, ReviewHub, Unavailable
from tests.client.desk import APPROVE
from tests.support.endpoints import Reply
from tests.support.programs import CHECKOUT

OVERLOADED = {"status": 503, "code": "overloaded", "detail": "Too much is waiting."}
CASE = {"id": "RC-1", "status": "OPEN", "disposition": "neutral", "decision_owner": "panel"}
EVIDENCE = "/api/v1/review-cases/RC-1/evidence"


def test_a_call_runs_once_though_the_first_reply_to_each_of_its_writes_is_lost(desk, endpoint, refund, ran):
    lost = []

    def relay(request):
        headers = {"Authorization": request.headers["Authorization"]}
        url = f"{desk.url}{request.path}?{request.query}"
        reply = httpx.request(request.method, url, content=request.body, headers=headers, timeout=90, trust_env=False)
        if is_lost := request.method == "POST" and request.path not in lost:
            lost.append(request.path)
        case = f"/api/v1/review-cases/{reply.json().get('id')}"
        for path in (case, f"{case}/redeem", f"{case}/result"):
            endpoint.on(path, relay)
        return Reply(body=reply.content, status=reply.status_code, drop=is_lost)

    endpoint.on("/api/v1/review-cases", relay)
    with ReviewHub(endpoint.url(), desk.tokens["submitter"]) as hub, desk.answering(APPROVE):
        hub.requires_approval(domain="payments")(refund)("A", 48)
    assert [path.rpartition("/")[2] for path in lost] == ["review-cases", "redeem", "result"]
    assert (ran, desk.statuses()) == ([("A", 48)], ["committed"])


def test_a_result_that_cannot_be_reported_is_still_returned(endpoint, refund, caplog):
    effect = {"action": "refund", "target": "", "params": {"order": "A", "amount": 48}, "via": "grant"}
    endpoint.on("/api/v1/review-cases", CASE | {"status": "DECIDED", "effects": [effect | {"status": "proposed"}]})
    endpoint.on("/api/v1/review-cases/RC-1/redeem", lambda request: request.json)
    endpoint.on("/api/v1/review-cases/RC-1/result", Reply(drop=True))
    assert ReviewHub(endpoint.url(), "t", retry_for=0).requires_approval()(refund)("A", 48) == "Refunded 48 on A."
    assert "RC-1 was not reported" in caplog.text


@pytest.mark.parametrize("answer", [Reply(drop=True), Reply(status=502), Reply(body="OK"), Reply(status=204), {}])
def test_nothing_but_a_grant_runs_the_call(endpoint, refund, ran, answer):
    effect = {"action": "refund", "target": "", "params": {"order": "A", "amount": 48}, "via": "grant"}
    endpoint.on("/api/v1/review-cases", CASE | {"status": "DECIDED", "effects": [effect | {"status": "proposed"}]})
    endpoint.on("/api/v1/review-cases/RC-1/redeem", answer)
    with pytest.raises((Unavailable, Problem)):
        ReviewHub(endpoint.url(), "t", retry_for=0).requires_approval()(refund)("A", 48)
    assert ran == []


@pytest.mark.parametrize("answer", [Reply(drop=True), Reply(status=504)])
def test_a_write_that_may_have_happened_is_not_repeated(endpoint, answer):
    endpoint.on(EVIDENCE, answer, CASE)
    with pytest.raises(Unavailable):
        ReviewHub(endpoint.url(), "t").cases.add_evidence("RC-1", text="A receipt.")
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("code", ["overloaded", "stopping"])
def test_a_write_that_was_turned_away_is_repeated_unless_the_pause_asked_for_is_too_long(endpoint, code):
    turned_away = [Reply(OVERLOADED | {"code": code}, 503, {"Retry-After": seconds}) for seconds in ("0", "900")]
    endpoint.on(EVIDENCE, turned_away[0], CASE, turned_away[1])
    hub = AsyncReviewHub(endpoint.url("/api/v1/"), "t")
    assert asyncio.run(hub.cases.add_evidence("RC-1", text="A receipt.")).id == "RC-1"
    with pytest.raises(Unavailable, match="Too much is waiting"):
        asyncio.run(hub.cases.add_evidence("RC-1", text="A receipt."))
    assert len(endpoint.requests) == 3


def test_an_address_that_is_not_reviewhubs_is_named_and_its_redirect_is_not_followed(endpoint):
    endpoint.on("/api/v1/signals", Reply(status=308, headers={"Location": endpoint.url("/elsewhere")}))
    with pytest.raises(Problem, match=r"Check the address.*elsewhere"):
        ReviewHub(endpoint.url(), "t").signals.send(type="note")
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("url", "token", "cause"),
    [(None, "t", "REVIEWHUB_URL"), ("127.0.0.1:9", "t", "REVIEWHUB_URL"), ("http://127.0.0.1:9", "a\nb", "TOKEN")],
)
def test_a_missing_or_malformed_setting_is_named(url, token, cause):
    with pytest.raises(NotConfigured, match=cause):
        ReviewHub(url, token)


def test_signals_and_cases(desk):
    hub, subject = desk.hub, "order: 1/é"
    sent = hub.signals.send_many([{"statement": "One.", "subject": subject}, {}])
    assert [type(reply) for reply in sent] == [Receipt, Problem]
    second = hub.cases.open(statement="Two.", subject=subject, occurred_at=datetime(2027, 1, 2, tzinfo=UTC))
    page = hub.cases.list(subject=subject, limit=1)
    pages = [page, page := hub.cases.list(after=page), hub.cases.list(after=page)]
    assert [[case.id for case in page.results] for page in pages] == [[second.id], [sent[0].case_id], []]
    assert hub.cases.cancel(second.id).end_reason == "withdrawn"
    with pytest.raises(NotJson):
        hub.signals.send(type="note", attributes={"ratio": float("nan")})
    with pytest.raises(Problem, match="404"):
        hub.cases.get("..")


def test_an_async_client_serves_many_waits_at_once_and_one_loop_after_another(desk):
    hub, case = AsyncReviewHub(desk.url, desk.tokens["submitter"]), desk.hub.cases.open(statement="Slow.")

    async def main():
        async with hub:
            waits = asyncio.gather(*(hub.cases.get(case.id, wait=300) for _ in range(120)))
            await asyncio.sleep(0)
            await hub.cases.cancel(case.id)
            return {seen.status for seen in await waits}

    assert asyncio.run(main()) == {asyncio.run(hub.cases.get(case.id)).status} == {"CANCELLED"}


FORKED = """
import os
from reviewhub_client import ReviewHub

hub = ReviewHub()
cases = [hub.cases.open(statement=f"Claim {n}.").id for n in range(2)]
own = cases[bool(child := os.fork())]
assert all(hub.cases.get(own).id == own for _ in range(20))
assert not child or os.waitpid(child, 0)[1] == 0
"""


def test_a_forked_process_never_reads_its_parents_replies(desk):
    assert subprocess.run([sys.executable, "-c", FORKED], env=desk.env, timeout=120).returncode == 0


TYPED = """
from typing import assert_type
from reviewhub_client import AsyncReviewHub, Case, ReviewHub

@ReviewHub().requires_approval(domain="payments", key=lambda call: str(call["order"]))
def refund(order: str) -> int:
    return 1

async def main() -> None:
    assert_type(ReviewHub().cases.get("RC-1"), Case)
    assert_type(await AsyncReviewHub().cases.get("RC-1"), Case)
    assert_type(ReviewHub().resume("RC-1", refund), int)
    refund(7)  # type: ignore[arg-type]
    ReviewHub().signals.send(statment="Misspelt.")  # type: ignore[call-arg]
"""


def test_a_type_checker_sees_which_methods_are_awaited_and_a_protected_functions_signature(tmp_path):
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "-c", TYPED]
    env = os.environ | {"MYPYPATH": str(CHECKOUT / "client")}
    result = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
