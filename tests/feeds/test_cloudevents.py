import json
from datetime import UTC, datetime

import pytest
from cloudevents.core.bindings.http import to_binary_event, to_structured_event
from cloudevents.core.v1.event import CloudEvent
from django.test import Client

from cases.models import Case, Evidence, Signal

ENVELOPE = {"specversion": "1.0", "id": "1", "source": "/shop", "type": "order.disputed"}
STRUCTURED = {"content-type": "application/cloudevents+json; charset=utf-8"}
BATCH = {"content-type": "application/cloudevents-batch+json"}
BINARY = {f"ce-{name}": value for name, value in ENVELOPE.items()}


def post(hub, headers, body, domain="default"):
    headers = {**headers, "Authorization": f"Bearer {hub.submitter.token}"}
    content = body if isinstance(body, bytes | str) else json.dumps(body)
    address = f"/api/v1/signals/cloudevents?domain={domain}"
    return Client(SERVER_NAME="localhost").generic(
        "POST", address, content, headers.pop("content-type", ""), headers=headers
    )


def test_one_event_is_the_same_signal_in_each_of_the_three_modes(hub):
    attributes = ENVELOPE | {"subject": "Zoë's order 100%", "time": datetime(2030, 1, 1, tzinfo=UTC), "region": "eu"}
    attributes |= {"sequence": 5, "sampled": True}
    event = CloudEvent(attributes | {"datacontenttype": "application/json"}, {"statement": "Lost.", "amount": 48})
    binary, structured = to_binary_event(event), to_structured_event(event)
    first = post(hub, binary.headers | {"ce-traceparent": "00-1"}, binary.body)
    again = post(hub, structured.headers, structured.body)
    batch = post(hub, BATCH, b"[" + structured.body + b"]")
    assert [reply.status_code for reply in (first, again, batch)] == [201, 200, 200]
    assert first.json() == again.json() == batch.json()[0]
    body = Signal.objects.get().body
    assert {key: body[key] for key in ("type", "subject", "statement", "occurred_at", "attributes")} == {
        "type": "order.disputed",
        "subject": "Zoë's order 100%",
        "statement": "Lost.",
        "occurred_at": "2030-01-01T00:00:00Z",
        "attributes": {"amount": 48, "ce_region": "eu", "ce_sequence": "5", "ce_sampled": "true", "ce_id": "1"},
    }


def test_source_and_id_together_are_the_retry_key_also_with_no_time(hub):
    events = [ENVELOPE, ENVELOPE | {"subject": None}, ENVELOPE | {"source": "/till"}, ENVELOPE | {"data": {"n": 2}}]
    assert [post(hub, STRUCTURED, event).status_code for event in events] == [201, 200, 201, 409]


@pytest.mark.parametrize(
    ("data", "attributes"),
    [
        ({"data": {"priority": "high", "id": 7, "domain": "x"}}, {"priority": "high", "id": 7, "domain": "x"}),
        ({"data": {"statement": "A", "domain": "x", "attributes": {"n": 1}}}, {"n": 1, "domain": "x"}),
        ({"data": [1, 2]}, {"data": [1, 2]}),
        ({"data_base64": "/wA="}, {"data_base64": "/wA="}),
        ({"data_base64": "eyJuIjogMX0=", "datacontenttype": "application/json"}, {"n": 1}),
    ],
)
def test_data_is_kept_and_never_chooses_the_domain(hub, data, attributes):
    assert post(hub, STRUCTURED, ENVELOPE | data).status_code == 201
    assert Signal.objects.get().body["attributes"] == attributes | {"ce_id": "1"}
    assert Case.objects.get().domain_id == "default"


def test_text_is_evidence_and_bytes_are_kept(hub):
    post(hub, BINARY | {"content-type": "text/plain"}, "The disk is full.")
    post(hub, BINARY | {"ce-id": "2", "content-type": "application/octet-stream"}, b"a\x00b")
    assert Evidence.objects.get().text == "The disk is full."
    assert Signal.objects.order_by("case_id").last().body["attributes"]["data_base64"] == "YQBi"


@pytest.mark.parametrize(
    ("headers", "body", "cause"),
    [
        (STRUCTURED, {"specversion": "1.0", "source": "/", "type": "t"}, "id: a CloudEvent needs"),
        (BINARY | {"ce-id": ""}, "", "id: a CloudEvent needs"),
        (STRUCTURED, ENVELOPE | {"specversion": "0.3"}, "must be '1.0'"),
        (STRUCTURED, ENVELOPE | {"time": "Monday"}, "RFC 3339"),
        (STRUCTURED, ENVELOPE | {"time": "2030-01-01T10:00:00"}, "time"),
        (STRUCTURED, ENVELOPE | {"data_base64": "not base64 at all!!"}, "Base64"),
        (STRUCTURED, ENVELOPE | {"data": {"a": 1}, "data_base64": "YQ=="}, "data_base64"),
        (BINARY | {"content-type": "application/json"}, '{"amount": 4', "not valid JSON"),
        (BINARY | {"content-type": "application/json"}, '{"n": 0.12345678901234567890123}', "exactly"),
        (BINARY, '{"n": 0.12345678901234567890123}', "exactly"),
        ({"content-type": "application/cloudevents+avro"}, "x", "Only the JSON format"),
    ],
)
def test_a_malformed_event_is_refused_with_its_cause(hub, headers, body, cause):
    response = post(hub, headers, body)
    assert (response.status_code, cause in response.json()["detail"]) == (400, True), response.json()
    assert not Signal.objects.exists()


def test_a_bad_event_of_a_batch_loses_no_other(hub):
    replies = post(hub, BATCH, [ENVELOPE, {"id": "2"}, 7, ENVELOPE | {"id": "4"}]).json()
    assert [reply.get("status") for reply in replies] == [None, 400, 400, None]
    assert post(hub, BATCH, []).json() == []
    assert post(hub, BATCH, [ENVELOPE] * 1001).status_code == 413


def test_a_batch_that_meets_a_full_backlog_is_to_be_sent_again(hub):
    hub.configure(backlog={"refuse_above": 1})
    assert post(hub, BATCH, [ENVELOPE, ENVELOPE | {"id": "2"}], "work").status_code == 503
    assert Case.objects.count() == 1
