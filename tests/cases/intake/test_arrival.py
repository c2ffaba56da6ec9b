import json

import orjson

from cases.models import Case
from tests.support.hub import effect
from tests.support.steps import NOTE, act, fields, refusal, rule, state, waiting

ODD = {
    "z": [2**64 - 1, -(2**63), 48.0, 0.1, 1e-7, 1e22, -0.0, True, None, [], {}],
    "": "'; DROP TABLE cases; --",
    "a\tb": "<b>=1+1</b> \\u0000 %s \u2028 \U0001f600 e\u0301",
}


def nested(depth):
    return {"in": nested(depth - 1)} if depth > 1 else {}


def test_each_limit_is_refused_at_once_by_name_and_what_just_fits_is_taken(hub):
    for fits, too_much, named in [
        ({"statement": "x" * 999_000}, {"statement": "x" * 1_000_001}, "1 MB"),
        ({"evidence": [{"text": str(n)} for n in range(200)]}, {"evidence": [{"text": "x"}] * 201}, "200"),
        ({"effects": [NOTE] * 50}, {"effects": [NOTE] * 51}, "50"),
        ({"attributes": nested(31)}, {"attributes": nested(32)}, "32 deep"),
    ]:
        assert hub.submitter.post("signals", type="x", **fits).status_code == 201
        response = hub.submitter.post("signals", type="x", **too_much)
        assert (response.status_code, named in response.data["detail"]) == (413, True)
    for body, named in [([{"type": "x"}] * 1001, "1,000"), (" " * 11 * 2**20, "10 MB"), ("[" * 100_000, "32 deep")]:
        response = hub.submitter.post("signals", body)
        assert (response.status_code, named in response.data["detail"]) == (413, True)
    assert Case.objects.count() == 4


def test_the_size_of_a_signal_also_limits_later_evidence_and_edits(hub):
    hub.configure()
    case_id, long = waiting(hub, NOTE), "x" * 1_000_001
    assert refusal(act(hub.submitter, case_id, "evidence", text=long)) == (413, "too_large")
    assert refusal(hub.reviewer.decide(case_id, "EDIT", effects=[effect("add_note", text=long)])) == (413, "too_large")


def test_odd_json_is_shown_and_delivered_exactly_as_it_was_sent(hub):
    hub.configure(["first"], rules=[rule("HUMAN_GATE", "size(signal.attributes) > 0")])
    sent = {"domain": "work", "statement": ODD["a\tb"], "subject": "\U0001f600" * 500, "attributes": ODD}
    reply = hub.submitter.ok("signals", sent | {"effects": [effect("add_note", **ODD)]})
    hub.run()
    case = hub.reviewer.decide(reply["case_id"]).data
    hub.run()
    body = hub.submitter.get(f"signals/{reply['signal_id']}").data["body"]
    assert reply["reason_codes"] == []
    assert fields(case, "statement", "subject") == fields(sent, "statement", "subject")
    for kept in (case["effects"][0]["params"], body["attributes"], hub.deliveries[0]["params"]):
        assert json.dumps(kept) == json.dumps(ODD)


def test_a_malformed_signal_is_refused_with_the_field_named(hub):
    for text, field in [
        ('{"statment": "x"}', "statment"),
        ('{"statement": 5}', "statement"),
        ('{"statement": "a\\u0000b"}', "statement"),
        ('{"type": "x", "attributes": {"\\ud800": 1}}', "attributes"),
        ('{"type": "x", "expires_at": "0001-01-01T00:00:00+14:00"}', "expires_at"),
        ('{"type": "x", "occurred_at": true}', "occurred_at"),
        ('{"type": "x", "domain": "absent"}', "domain"),
        ('{"type": "x", "evidence": [{"source": "a"}]}', "evidence[0]"),
        ('{"type": "x", "evidence": [{"text": "a", "published_at": "2026-13"}]}', "evidence[0].published_at"),
        ('{"effects": [{"action": "a", "params": [1]}]}', "effects[0].params"),
        ('{"effects": [{"action": "a", "params": {"n": 1e999}}]}', "effects[0].params.n"),
        ('{"type": "x", "depends_on": [{"case_id": "RC-99999999999999999999"}]}', "depends_on"),
        ('{"subject": "only"}', ""),
        ("null", ""),
    ]:
        response = hub.submitter.post("signals", text)
        assert (response.status_code, response.data["field"]) == (400, field), text
    for raw in (b"", b"{", b'{"statement": "\xff"}'):
        assert refusal(hub.submitter.post("signals", raw)) == (400, "invalid_json")
    assert not Case.objects.exists()


def test_far_times_and_bare_signals_are_taken_with_their_defaults(hub):
    for year in ("0002", "9998"):
        moment = f"{year}-01-01T00:00:00Z"
        case_id = hub.submitter.ok("signals", type="x", expires_at=moment, occurred_at=moment, subject=None)["case_id"]
        assert state(hub, case_id, "domain", "source", "expires_at") == ("default", "submitter", moment)
    hub.run()


def test_a_batch_is_answered_in_order_and_a_bad_item_loses_no_other(hub):
    items = [{"statement": "One."}, {}, 7, {"type": "x", "domain": "absent"}, {"statement": "Two."}]
    response = hub.submitter.post("signals", orjson.dumps(items)[:-1] + b', {"type": "x", "attributes": {"n": NaN}}]')
    assert response.status_code == 200
    assert [item.get("status") for item in response.data] == [None, 400, 400, 400, None, 400]
    assert [state(hub, response.data[at]["case_id"], "statement") for at in (0, 4)] == ["One.", "Two."]
    assert hub.submitter.post("signals", []).data == []
