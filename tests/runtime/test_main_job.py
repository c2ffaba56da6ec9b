import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from tests.support.endpoints import Reply
from tests.support.main_job import SUPPORT, Refunds


def at_once(calls):
    start = Barrier(len(calls))

    def call_on_cue(call):
        start.wait()
        return call()

    with ThreadPoolExecutor(len(calls)) as threads:
        return list(threads.map(call_on_cue, calls))


def test_a_reviewed_and_approved_refund_arrives_once_with_nothing_in_the_logs(refunds, deployment):
    refunds.run()

    for process in deployment.processes:
        assert process.stop() == 0
        assert len(process.output().splitlines()) == 1


def test_another_programs_celery_variables_change_nothing(embedded, endpoint):
    embedded.env |= {f"CELERY_{name}": "theirs://" for name in ("BROKER_URL", "RESULT_BACKEND", "CONFIG_MODULE")}
    refunds = Refunds(embedded, endpoint)
    embedded.start()
    refunds.run()

    assert (embedded.server.stop(), len(embedded.server.output().splitlines())) == (0, 1)


def test_fifty_concurrent_signals_with_one_key_make_one_case(refunds):
    resent = at_once([lambda: refunds.send(1, id="request-1")] * 50)
    assert sorted(reply.status_code for reply in resent) == [200] * 49 + [201]
    assert len({reply.json()["case_id"] for reply in resent}) == 1

    merged = at_once([lambda: refunds.send(2, effects=[])] * 50)
    assert {reply.status_code for reply in merged} == {201}
    (case_id,) = {reply.json()["case_id"] for reply in merged}
    assert refunds.case(case_id)["signal_count"] == 50
    assert len(refunds.authority.get("/review-cases").json()["results"]) == 2


def test_of_two_concurrent_decisions_one_wins(refunds, deployment):
    second = deployment.client_for("authority", "shop", name="second-authority")

    for order in range(5):
        case = refunds.reviewed(refunds.open_case(order))
        approval, rejection = at_once(
            [lambda case=case: refunds.decide(case), lambda case=case: refunds.decide(case, "REJECT", second)]
        )

        assert sorted([approval.status_code, rejection.status_code]) == [201, 409]
        assert len(refunds.case(case["id"])["decisions"]) == 1


def test_a_running_server_follows_apply_at_once(refunds, deployment, endpoint):
    refunds.reviewed(refunds.open_case(1))

    refunds.configuration["reviewers"][0]["url"] = endpoint.on("/moved", SUPPORT)
    refunds.configuration["domains"][0]["rules"].append(
        {"id": "notable", "when": "true", "action": "OPEN_CASE", "review": "pair", "reasons": ["NOTABLE"]}
    )
    deployment.apply(refunds.configuration)
    reply = refunds.send(2).json()
    refunds.reviewed(reply["case_id"])

    assert "NOTABLE" in reply["reason_codes"]
    assert [len(endpoint.received(path)) for path in ("/first", "/moved")] == [1, 1]


def test_a_worker_killed_mid_review_and_mid_delivery_loses_and_repeats_nothing(refunds, deployment, endpoint):
    endpoint.on("/second", Reply(hang=True), SUPPORT)
    endpoint.on("/ledger", Reply(hang=True), Reply())
    case_id = refunds.open_case(1)

    endpoint.wait_for("/second")
    refunds.case_when(case_id, lambda case: case["reviews"])
    deployment.worker.kill()
    deployment.worker.start()
    case = refunds.reviewed(case_id)

    assert sorted(review["reviewer"] for review in case["reviews"]) == ["first", "second"]
    assert [len(endpoint.received(path)) for path in ("/first", "/second")] == [1, 2]

    refunds.decide(case).raise_for_status()
    endpoint.wait_for("/ledger")
    deployment.worker.kill()
    deployment.worker.start()
    refunds.delivered(case_id)

    lost, repeated = endpoint.received("/ledger")
    assert lost.headers["webhook-id"] == repeated.headers["webhook-id"]
    assert lost.json["data"] == repeated.json["data"]


def test_ctrl_c_lets_a_review_in_flight_finish_and_ends_long_polls(refunds, deployment, endpoint):
    endpoint.on("/second", Reply(SUPPORT, delay=2))
    case_id = refunds.open_case(1)

    with ThreadPoolExecutor() as threads:
        poll = threads.submit(refunds.submitter.get, f"/review-cases/{case_id}?wait=30")
        endpoint.wait_for("/second")
        time.sleep(0.5)
        assert [process.stop(signal.SIGINT) for process in deployment.processes] == [0] * len(deployment.processes)
    deployment.start()

    assert (poll.result().status_code, poll.result().headers["Retry-After"]) == (503, "1")
    assert len(refunds.reviewed(case_id)["reviews"]) == 2
    assert len(endpoint.received("/second")) == 1
