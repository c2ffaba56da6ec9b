import base64
import threading

import pytest
from standardwebhooks import Webhook

from effects.lane import EffectLane
from effects.models import Attempt
from tests.support.endpoints import Reply
from tests.support.hub import LEDGER
from tests.support.steps import NOTE, act, at_once, decided, effects_of, events_of, fields, refusal, state

SECRET = "whsec_" + base64.b64encode(b"a secret that only this test uses").decode()


@pytest.fixture
def deliver(hub, endpoint, monkeypatch):
    """Approves one effect for a real destination that gives these answers, and returns its case."""
    monkeypatch.setenv(LEDGER["secret_env"], SECRET)

    def approve(*answers, signal=None, **destination):
        hub.configure()
        hub.apply({"destinations": [LEDGER | {"url": endpoint.on("/effects", *answers), **destination}]})
        hub.effects = EffectLane()
        return decided(hub, NOTE, **signal or {})

    return approve


def status_of(hub, case_id):
    return effects_of(hub, case_id)[0]["status"]


def test_a_delivery_is_signed_and_is_on_record_before_it_is_sent(hub, endpoint, deliver):
    on_record = []
    case_id = deliver(lambda request: on_record.extend(at_once(Attempt.objects.filter(finished_at=None).count)))
    hub.run()
    (request,) = endpoint.requests
    payload = Webhook(SECRET).verify(request.body, dict(request.headers))
    assert (payload["type"], payload["timestamp"][:13]) == ("effect.commit", "2030-01-02T12")
    assert payload["data"] == {"key": request.headers["webhook-id"], "case_id": case_id, "decision_version": 1, **NOTE}
    assert (on_record, status_of(hub, case_id), state(hub, case_id)) == ([1], "committed", "RESOLVED")


def test_tries_back_off_from_one_second_under_one_key_and_heed_retry_after(hub, endpoint, deliver):
    case_id = deliver(Reply(status=500), Reply(drop=True), Reply(status=429, headers={"Retry-After": "60"}), Reply())
    hub.run()
    tries = list(Attempt.objects.order_by("number"))
    for pause in (1, 2, 60):
        waits = hub.effects.model.objects.get().due_at - tries[-1].finished_at
        assert waits.total_seconds() == pause
        hub.wait(seconds=pause)
        tries = list(Attempt.objects.order_by("number"))
    assert [attempt.result for attempt in tries] == ["error", "no_answer", "not_taken", "delivered"]
    assert len({(request.headers["webhook-id"], request.body) for request in endpoint.requests}) == 1
    assert status_of(hub, case_id) == "committed"


@pytest.mark.parametrize("answer", [Reply(status=422), Reply(status=307, headers={"Location": "/elsewhere"})])
def test_a_refusal_or_a_redirect_fails_at_once_and_an_operator_can_retry_it(hub, endpoint, deliver, answer):
    case_id = deliver(answer, Reply())
    hub.run()
    hub.wait(minutes=5)
    (failed,) = hub.operator.get("effects?needs_operator=true").data["results"]
    assert fields(failed, "status", "attempts", "reason") == ("failed", 1, f"ledger answered {answer.status}.")
    assert state(hub, case_id, "decision_owner") == "operator"
    retry = f"effects/{failed['key']}/retry"
    assert hub.authority.post(retry, reason="Mended.").status_code == 403
    hub.operator.ok(retry, reason="Mended.")
    hub.run()
    assert [(request.path, request.headers["webhook-id"]) for request in endpoint.requests] == [
        ("/effects", failed["key"])
    ] * 2
    assert state(hub, case_id, "status", "decision_owner") == ("RESOLVED", "none")
    assert refusal(hub.operator.post(retry, reason="Again.")) == (409, "effect_settled")


def test_silence_after_the_last_try_is_unknown_until_an_operator_reconciles_it(hub, endpoint, deliver):
    case_id = deliver(Reply(hang=True), timeout=0.05, max_attempts=2)
    for _ in range(4):
        hub.wait(hours=1)
    (unknown,) = effects_of(hub, case_id)
    assert fields(unknown, "status", "attempts") == ("unknown", 2)
    assert state(hub, case_id, "disposition", "decision_owner") == ("unknown_reconcile", "operator")
    assert [event["data"]["owner"] for event in events_of(hub, case_id, "review_case.escalated")] == ["operator"]
    hub.operator.ok(f"effects/{unknown['key']}/reconcile", result="committed", reason="It is in the ledger.")
    assert (status_of(hub, case_id), *state(hub, case_id, "status", "disposition")) == (
        "committed",
        "RESOLVED",
        "neutral",
    )


def test_an_unanswered_try_is_unknown_even_past_expiry(hub, endpoint, deliver):
    case_id = deliver(Reply(drop=True), signal={"expires_at": "2030-01-02T12:30:00Z"})
    hub.run()
    hub.wait(hours=1)
    assert (status_of(hub, case_id), len(endpoint.requests)) == ("unknown", 1)


def test_a_refusal_does_not_settle_an_earlier_try_that_was_never_answered(hub, deliver):
    case_id = deliver(Reply(drop=True), Reply(status=409))
    hub.run()
    hub.wait(seconds=2)
    assert status_of(hub, case_id) == "unknown"


def test_without_its_secret_nothing_is_sent_and_the_effect_says_why(hub, endpoint, deliver, monkeypatch):
    case_id = deliver()
    monkeypatch.delenv(LEDGER["secret_env"])
    hub.run()
    (failed,) = effects_of(hub, case_id)
    assert (failed["status"], LEDGER["secret_env"] in failed["reason"], endpoint.requests) == ("failed", True, [])


def test_when_a_worker_dies_during_a_delivery_another_sends_it_again_under_the_same_key(hub, endpoint, deliver):
    answer = threading.Event()
    case_id = deliver(lambda request: answer.wait(30), Reply())
    lost, hub.effects = hub.effects, EffectLane()
    lost.work()
    endpoint.wait_for("/effects")
    assert refusal(act(hub.submitter, case_id, "cancel")) == (409, "already_attempted")
    hub.wait(seconds=31)
    hub.wait(seconds=2)
    answer.set()
    hub.run(lost)
    assert (len(endpoint.requests), len({request.body for request in endpoint.requests})) == (2, 1)
    assert len(events_of(hub, case_id, "effect.committed")) == 1
