import asyncio
import inspect
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from functools import wraps

import pytest

from reviewhub_client import (
    AlreadyRedeemed,
    AsyncReviewHub,
    Expired,
    NotJson,
    Problem,
    Rejected,
    ReviewHub,
    StillPending,
)
from tests.client.desk import ANSWERS, APPROVE, ASK, CALLS, RAN, REJECT, edit
from tests.support.servers import eventually


@pytest.fixture(params=["plain", "async"])
def protect(request, desk, refund):
    """`refund` as either kind of function, behind a plain call."""

    async def refund_later(order: str, amount: float):
        return refund(order, amount)

    def protected(**options):
        decorate = desk.hub.requires_approval(**{"domain": "payments", "action": "refund"} | options)
        if request.param == "plain":
            return decorate(refund)
        return lambda *args, **kwargs: asyncio.run(decorate(refund_later)(*args, **kwargs))

    return protected


def pending(function, *args, **kwargs):
    with pytest.raises(StillPending) as raised:
        function(*args, **kwargs)
    return raised.value.case


def test_three_calls_decided_in_reverse_each_get_their_own_answer(desk, protect, ran):
    with desk.answering(*ANSWERS), ThreadPoolExecutor() as pool:
        approved, edited, rejected = (pool.submit(protect(), **call) for call in CALLS)
    assert (approved.result(), edited.result()) == ("Refunded 48 on A.", "Refunded 5 on B.")
    assert (type(rejected.exception()), rejected.exception().reason) == (Rejected, "The parcel arrived.")
    assert (sorted(ran), desk.statuses()) == (RAN, ["committed", "committed", "blocked"])


def test_a_call_that_nobody_approves_in_time_expires(protect, ran):
    with pytest.raises(Expired):
        protect(expires_in=1)("A", 48)
    assert ran == []


def test_a_failure_is_reported_and_raised(desk, protect):
    with desk.answering(APPROVE), pytest.raises(RuntimeError):
        protect()("broken", 48)
    assert (desk.statuses(), desk.reported(*desk.cases())) == (["failed"], "RuntimeError: The bank is closed.")


def test_a_return_value_is_sent_only_as_it_is_described(desk, protect):
    protect(action="look_up", wait=60)("A", 1)
    protect(action="look_up", describe_result=str.upper)("B", 2)
    assert protect(action="look_up", describe_result=int)("C", 3) == "Refunded 3 on C."
    assert [*map(desk.reported, desk.cases())] == ["", "REFUNDED 2 ON B.", "Its result could not be described."]


def test_a_step_with_a_key_gets_the_same_case_and_raises_when_replayed(desk, protect, ran, request):
    options = {"key": request.node.name, "expires_in": 600}
    desk.decide(pending(protect(wait=0, **options), "A", 48), edit(order="A", amount=5))
    assert protect(statement="Reworded since.", **options)("A", 48) == "Refunded 5 on A."
    with pytest.raises(AlreadyRedeemed, match="committed"):
        protect(**options)("A", 48)
    with pytest.raises(Problem, match="already used for a call to refund with other arguments"):
        protect(**options)("A", 49)
    assert (ran, len(desk.cases())) == ([("A", 5)], 1)


def test_of_many_invocations_that_wait_on_one_case_exactly_one_runs(desk, refund, ran):
    protected = desk.hub.requires_approval(domain="payments", key="raced")(refund)
    with desk.answering(APPROVE), ThreadPoolExecutor(6) as pool:
        calls = [pool.submit(protected, "A", 48) for _ in range(6)]
    assert sorted(type(call.exception()).__name__ for call in calls) == ["AlreadyRedeemed"] * 5 + ["NoneType"]
    assert ran == [("A", 48)]


KILLED = """
from reviewhub_client import ReviewHub
ReviewHub().requires_approval(domain="payments", action="refund", key="killed")(lambda order, amount: 0)("A", 48)
"""


def test_a_wait_is_taken_up_after_its_process_was_killed(desk, refund, ran):
    with subprocess.Popen([sys.executable, "-c", KILLED], env=desk.env) as child:
        try:
            (case,) = desk.cases(1)
        finally:
            child.kill()
    desk.decide(case, APPROVE)
    desk.hub.requires_approval(domain="payments", key="killed")(refund)("A", 48)
    assert (ran, desk.statuses()) == ([("A", 48)], ["committed"])


def test_a_wait_outlasts_a_restart_of_the_server(desk, refund, ran):
    with ReviewHub(desk.url, desk.tokens["submitter"], retry_for=0) as hub, ThreadPoolExecutor() as pool:
        protected = hub.requires_approval(domain="payments", wait=150)(refund)
        case = pending(hub.requires_approval(domain="payments", wait=0)(refund), "A", 48)
        looks = []
        hub.server.blocking._pool.event_hooks["request"].append(looks.append)
        call = pool.submit(hub.resume, case.id, protected)
        eventually(lambda: len(looks) > 1)
        desk.deployment.server.kill()
        desk.deployment.server.start()
        desk.decide(case, APPROVE)
        assert call.result() == "Refunded 48 on A."


def test_a_method_is_resumed_by_its_case_with_typed_edited_and_left_out_arguments(desk):
    hub = AsyncReviewHub(desk.url, desk.tokens["submitter"])

    class Shop:
        @hub.requires_approval(domain="payments", leave_out=["bank"], wait=0)
        async def refund(self, amount: Decimal, bank, /, *days: date, note: str = "none"):
            return self, amount, bank, days, note

    shop, bank = Shop(), object()
    case = pending(lambda: asyncio.run(shop.refund(Decimal("48.10"), bank, date(2027, 1, 2))))
    assert case.effects[0].params == {"amount": "48.10", "days": ["2027-01-02"], "note": "none"}
    assert inspect.iscoroutinefunction(shop.refund)
    with pytest.raises(TypeError, match="Pass bank"):
        hub.resume(case.id, shop.refund)
    desk.decide(case, edit(amount="5.05", days=["2027-01-03"]))
    result = asyncio.run(hub.resume(case.id, shop.refund, bank=bank))
    assert result == (shop, Decimal("5.05"), bank, (date(2027, 1, 3),), "none")
    with pytest.raises(AlreadyRedeemed):
        asyncio.run(hub.resume(case.id, shop.refund, bank=bank))


def test_resuming_with_another_functions_case_leaves_that_case_alone(desk, refund):
    case = pending(desk.hub.requires_approval(domain="payments", wait=0)(refund), "A", 48)
    with pytest.raises(Rejected, match="no such call"):
        desk.hub.resume(case.id, desk.hub.requires_approval(action="other")(refund))
    assert desk.statuses() == ["proposed"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (edit(target="order:A", order="A", amount="lots"), "amount: Input should be a valid number"),
        (edit(target="order:A", order="A"), "amount is missing"),
        (edit(target="order:A", order="A", amount=5, fee=1), "no argument named fee"),
        (edit(target="order:Z", order="A", amount=48), "its target is 'order:Z'"),
        (edit(target="order:A", order="Z", amount=48), "its arguments make that 'order:Z'"),
        (edit("capped", order="A", amount=48), "0 calls to refund"),
    ],
)
def test_an_edit_that_cannot_be_run_is_not_and_its_case_is_withdrawn(desk, refund, ran, answer, cause):
    protected = desk.hub.requires_approval(domain="payments", target=lambda call: f"order:{call['order']}")(refund)
    with desk.answering(answer), pytest.raises(Rejected, match=cause):
        protected("A", 48)
    assert (ran, desk.cases()[0].end_reason) == ([], "withdrawn")


def test_a_request_for_evidence_ends_the_wait_and_can_be_met(desk, refund):
    protected = desk.hub.requires_approval(domain="payments")(refund)
    with desk.answering(ASK), pytest.raises(StillPending, match="Send the receipt") as raised:
        protected("A", 48)
    desk.decide(desk.hub.cases.add_evidence(raised.value.case_id, text="Receipt 7."), APPROVE)
    assert desk.hub.resume(raised.value.case_id, protected) == "Refunded 48 on A."


def test_an_emergency_stop_holds_an_approved_call_until_it_is_lifted(desk, refund, ran):
    protected = desk.hub.requires_approval(domain="payments", wait=1)(refund)
    case = pending(protected, "A", 48)
    desk.decide(case, APPROVE)
    desk.reviewer.request("POST", "domains/payments/stop", {"reason": "A drill."})
    try:
        with pytest.raises(StillPending, match="emergency stop"):
            desk.hub.resume(case.id, protected)
    finally:
        desk.reviewer.request("POST", "domains/payments/stop", {"reason": "It is over.", "stopped": False})
    assert ran == []
    desk.hub.resume(case.id, desk.hub.requires_approval()(refund))
    assert ran == [("A", 48)]


@pytest.mark.parametrize(("action", "cause"), [("wipe", "FORBIDDEN_ACTION"), ("delivered", "via: grant")])
def test_an_action_that_can_have_no_grant_is_refused_at_once(desk, refund, ran, action, cause):
    with pytest.raises(Rejected, match=cause):
        desk.hub.requires_approval(domain="payments", action=action)(refund)("A", 48)
    assert (ran, desk.statuses()) == ([], ["blocked"])


def test_an_argument_that_changes_during_the_wait_runs_as_it_was_approved(desk):
    orders = ["A"]
    protected = desk.hub.requires_approval(domain="payments", action="refund")(lambda orders: orders)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(protected, orders)
        (case,) = desk.cases(1)
        orders.append("B")
        desk.decide(case, APPROVE)
    assert call.result() == ["A"]


def test_an_argument_that_is_not_json_opens_no_case(desk, refund):
    with pytest.raises(NotJson, match=r"amount of refund.*leave_out"):
        desk.hub.requires_approval(domain="payments")(refund)("A", object())
    assert desk.cases() == []


def test_refusals_survive_a_task_queue(desk, refund):
    with desk.answering(REJECT), pytest.raises(Rejected) as raised:
        desk.hub.requires_approval(domain="payments")(refund)("A", 48)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), copy.case) == (Rejected, str(raised.value), raised.value.case)


def test_what_cannot_be_protected_is_refused_as_it_is_decorated(refund):
    def generate():
        yield

    protect = ReviewHub("http://127.0.0.1:9", "unused").requires_approval
    for options, function, cause in [
        ({}, generate, "generator"),
        ({}, staticmethod(refund), "above"),
        ({"leave_out": ["bank"]}, refund, "no parameter named bank"),
        ({"domian": "payments"}, refund, "no option named domian"),
    ]:
        with pytest.raises(TypeError, match=cause):
            protect(**options)(function)


def test_an_async_function_under_a_plain_decorator_is_reported_once_it_has_run(desk, refund):
    async def later(order: str, amount: float):
        return refund(order, amount)

    passing_on = wraps(later)(lambda *args, **kwargs: later(*args, **kwargs))
    protected = desk.hub.requires_approval(domain="payments", action="refund")(passing_on)
    with desk.answering(APPROVE), pytest.raises(RuntimeError):
        asyncio.run(protected("broken", 1))
    assert desk.statuses() == ["failed"]
