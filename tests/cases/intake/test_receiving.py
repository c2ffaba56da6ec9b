from collections import Counter
from functools import partial

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cases.intake.placing import Placing
from cases.models import Case, Signal
from cases.quarantine import quarantine_in_domain
from policies.vocabulary import QuarantineScope
from tests.support.hub import ACTIONS, effect
from tests.support.steps import INSTANT, NOTE, at_once, refusal, rule, state, waiting

SIGNAL = {"id": "req-1", "domain": "work", "effects": [effect("refund", amount=48, note="x")]}


def test_a_repeated_id_gets_the_same_answer_before_and_after_the_decision(hub):
    hub.configure()
    first = hub.submitter.post("signals", SIGNAL)
    again = hub.submitter.post("signals", SIGNAL | {"effects": [effect("refund", note="x", amount=48.0)]})
    hub.reviewer.decide(first.data["case_id"])
    hub.run()
    hub.configure(rules=[rule("IGNORE")])
    late = hub.submitter.post("signals", SIGNAL)
    assert [reply.status_code for reply in (first, again, late)] == [201, 200, 200]
    assert first.data == again.data == late.data
    assert (state(hub, first.data["case_id"], "signal_count"), len(hub.deliveries)) == (1, 1)
    assert hub.submitter.post("review-cases", SIGNAL).data["id"] == first.data["case_id"]


def test_a_repeated_id_with_another_body_is_refused_even_within_one_batch(hub):
    hub.configure()
    changed = SIGNAL | {"effects": [effect("refund", amount=49, note="x")]}
    first, again, other = hub.submitter.ok("signals", [SIGNAL, SIGNAL, changed])
    assert (first == again, other["code"]) == (True, "retry_key_reused")
    response = hub.submitter.post("signals", changed)
    assert (*refusal(response), response.data["disposition"]) == (409, "retry_key_reused", "negative_list_denied")


def test_an_id_belongs_to_one_account_in_one_domain(hub):
    hub.configure()
    sends = [(hub.submitter, "work"), (hub.submitter, "default"), (hub.second_submitter, "work")]
    assert len({caller.send(**SIGNAL | {"domain": domain}) for caller, domain in sends}) == 3


def test_fifty_concurrent_signals_with_one_key_make_one_case(hub):
    send = partial(hub.submitter.post, "signals", subject="disk", statement="It is full.")
    replies = at_once(*(partial(send, id=str(n), evidence=[{"text": f"{n % 5}"}]) for n in range(50)))
    assert {reply.status_code for reply in replies} == {201}
    (case_id,) = {reply.data["case_id"] for reply in replies}
    case = hub.reviewer.case(case_id)
    assert (case["signal_count"], case["revision"], len(case["evidence"])) == (50, 5, 5)


def test_concurrent_retries_store_one_signal(hub):
    hub.configure()
    replies = at_once(*[partial(hub.submitter.post, "signals", SIGNAL)] * 10)
    assert Counter(reply.status_code for reply in replies) == {201: 1, 200: 9}
    assert (len({reply.content for reply in replies}), Signal.objects.count()) == (1, 1)


def test_concurrent_batches_in_opposite_orders_lose_nothing(hub):
    batch = [{"subject": f"disk {n}", "statement": "It is full."} for n in range(20)]
    replies = at_once(*(partial(hub.submitter.ok, "signals", batch[::step]) for step in (1, -1) * 3))
    assert set(Counter(item["case_id"] for reply in replies for item in reply).values()) == {6}
    assert list(Case.objects.values_list("signal_count", flat=True)) == [6] * 20


def test_a_batch_takes_the_same_number_of_statements_whatever_its_size(hub):
    rules = [
        rule("IGNORE", "signal.type == 'ping'"),
        rule("LOG_ONLY", "signal.type == 'info' && !context.case.open"),
        rule("OPEN_CASE", "signal.type == 'instant'", review="yes"),
        rule("QUARANTINE", "signal.type == 'forged'"),
    ]
    tag = {"risk": "R1", "via": "ledger", "once_per": "effect.target"}
    hub.configure(reviews=INSTANT, rules=rules, actions=ACTIONS | {"tag": tag}, storm={"cases": 10_000})
    quarantine_in_domain(hub.authority.access, "work", QuarantineScope.SOURCE, "suspect", "It looks forged.")

    def statements(size):
        names = [f"{size}/{n}" for n in range(size)]
        known = [{"subject": name, "statement": "Known.", "evidence": [{"text": "First."}]} for name in names]
        hub.submitter.ok("signals", [{"domain": "work", **signal} for signal in known])
        batch = [
            {"domain": "work", "id": f"{name}/{position}", "subject": name, **signal}
            for name in names
            for position, signal in enumerate(
                [
                    *({"type": kind} for kind in ("ping", "info", "observed")),
                    *({"statement": text, "evidence": [{"text": "Second."}]} for text in ("Known.", "New.", "New.")),
                    *[{"type": "instant", "statement": "Plain."}] * 2,
                    {"type": "instant", "effects": [effect("tag", name)]},
                    {"effects": [NOTE], "source": name},
                    {"statement": "Held.", "source": "suspect"},
                    {"type": "forged"},
                ]
            )
        ]
        with CaptureQueriesContext(connection) as captured:
            assert all("signal_id" in reply for reply in hub.submitter.ok("signals", batch))
        return len(captured)

    assert statements(2) == statements(20)


def test_past_its_stated_backlog_a_domain_answers_503_and_no_other_does(hub, caplog):
    caplog.set_level("CRITICAL", "django.request")  # Django logs every 503 as an error.
    hub.configure(backlog={"refuse_above": 2})
    first, _ = waiting(hub, id="first"), waiting(hub)
    refused = hub.submitter.post("signals", domain="work", statement="One more.")
    assert (*refusal(refused), refused["Retry-After"]) == (503, "overloaded", "30")
    mixed = hub.submitter.ok("signals", [{"domain": "work", "type": "x"}, {"type": "x"}])
    assert [item.get("status") for item in mixed] == [503, None]
    assert waiting(hub, id="first") == first
    hub.reviewer.decide(first)
    assert hub.submitter.send(statement="One more.")
    assert hub.submitter.send(statement="Urgent.", priority="P0")


@pytest.mark.tampers
def test_a_signal_that_breaks_intake_is_not_acknowledged_and_takes_no_other_with_it(hub, monkeypatch):
    carry_out = Placing._carry_out

    def breaking(placing, arrival, case, held):
        if arrival.signal.type == "poison":
            raise RuntimeError
        carry_out(placing, arrival, case, held)

    monkeypatch.setattr(Placing, "_carry_out", breaking)
    replies = hub.submitter.ok("signals", [{"type": kind} for kind in ("sound", "poison", "sound")])
    assert [reply.get("code") for reply in replies] == [None, "not_stored", None]
    assert (Signal.objects.count(), hub.altered()) == (2, [])
