import re

import pytest
from django.db import OperationalError

from reviewhub.api.routing import ROUTES
from tests.support.steps import NOTE, fields, refusal, waiting


def test_every_refusal_is_a_problem_document_with_a_stable_code(hub, client):
    anonymous = client.get("/api/v1/review-cases")
    assert anonymous["WWW-Authenticate"] == "Bearer"
    for response, expected in [
        (anonymous, (401, "unauthenticated")),
        (hub.reviewer.get("review-cases/"), (404, "no_such_route")),
        (hub.reviewer.get("review-cases/RC-" + "9" * 30), (404, "not_found")),
        (hub.authority.post(f"locks/{2**63}/lift", reason="Done."), (404, "not_found")),
        (hub.reviewer.get("review-cases/%00"), (400, "invalid")),
        (hub.reviewer.request("DELETE", "signals"), (405, "method_not_allowed")),
    ]:
        assert response["Content-Type"] == "application/problem+json"
        assert (response.status_code, response.json()["code"]) == fields(response.json(), "status", "code") == expected
        assert all(fields(response.json(), "type", "title", "detail"))


def test_no_route_of_a_case_answers_a_malformed_body_with_a_fault(hub):
    hub.configure()
    case_id = waiting(hub, NOTE)
    everyone = hub.account("everyone", "authority", "operator", "admin")
    odd = ["null", "[]", "{", '{"reason": "\\u0000"}', '{"reason": 1e999}', '{"text": "\\ud800"}', '{"reason": ["a"]}']
    odd += ['{"decision": "EDIT", "revision": 99999999999999999999, "effects": [null]}', '{"\\u0000": 1}']
    for path, route in ROUTES.items():
        for method in route.who.keys() - {"GET"} if path.startswith(("review-cases", "effects", "signals")) else ():
            for body in odd:
                assert everyone.request(method, re.sub("<.*?>", case_id, path), body).status_code < 500, (path, body)


@pytest.mark.tampers
@pytest.mark.parametrize(
    ("error", "expected"),
    [(OperationalError("inner"), (503, "unavailable")), (KeyError("inner"), (500, "server_error"))],
)
def test_an_outage_or_a_fault_is_a_problem_that_shows_nothing_inside(hub, monkeypatch, error, expected):
    def fail(*arguments, **keywords):
        raise error

    monkeypatch.setattr("reviewhub.api.cases.page_of_cases", fail)
    response = hub.reviewer.get("review-cases")
    assert (refusal(response), b"inner" in response.content) == (expected, False)
    assert ("Retry-After" in response) == (response.status_code == 503)
