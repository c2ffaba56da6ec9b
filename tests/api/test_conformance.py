"""schemathesis, over every route: no fault, and no reply that the OpenAPI document does not describe."""

import re

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import connections
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.support.generating import offline, undone
from tests.support.routes import routes
from tests.test_every_url import BODIES, Workspace, body_for

__all__ = ["offline"]

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_headers_conformance,
    response_schema_conformance,
]
EXAMPLES = max(settings.default.max_examples // 10, 1)


@pytest.fixture
def one_connection(monkeypatch):
    """It would be closed around each request, and with it the transaction that undoes the request."""
    monkeypatch.setattr(connections["default"], "close", lambda: None)


class Things:
    """Something real for each route to name, since a made-up id reaches only a 404."""

    def __init__(self, hub):
        self.workspace = Workspace(hub)
        self.caller = hub.account("everyone", "reviewer", "authority", "operator", "auditor", "admin", "agent")
        self.undecided = hub.submitter.send(statement="Still open.")
        goals = [hub.reviewer.ok("goals", domain="work", description=task)["id"] for task in ("Add.", "Check.")]
        record = hub.submitter.ok("records", domain="work", statement="It is so.", evidence=[{"text": "Seen."}])
        hub.run()
        self.caller.ok("goals/claim", domain="work")
        outlets = {name: [BODIES[name]["id"]] for name in ("notifications", "subscriptions")}
        for name in outlets:
            self.caller.ok(name, BODIES[name])
        self.ids = {"goals": goals, "records": [record["id"]], "review-cases": [self.undecided], **outlets}

    def named_by(self, template):
        if template.endswith("/test"):  # It would send something.
            return []
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template)
        shape = re.sub(r"\{.*?\}", "*", template)
        paths = [
            path
            for route, _ in routes()
            if re.sub("<.*?>", "*", f"/{route}") == shape
            for path in self.workspace.addresses(route)
        ]
        ids = self.ids.get(template.split("/")[3], ()) if "{id}" in template else ()
        return [*({"id": one} for one in ids), *(re.fullmatch(pattern, path).groupdict() for path in paths)]


def sound_body(operation):
    try:
        return {"body": body_for(operation.path[1:]), "media_type": "application/json"} if operation.body else {}
    except KeyError:  # A route that every role may call has none listed.
        return {}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("reads", [True, False], ids=["reading", "writing"])
def test_no_route_has_a_fault_or_departs_from_the_document(hub, offline, one_connection, reads):
    things = Things(hub)
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", WSGIHandler(), headers={"Host": "localhost"})
    headers = {"Authorization": f"Bearer {things.caller.token}", "Host": "localhost"}
    operations = [result.ok() for result in schema.get_all_operations()]
    operations = [one for one in operations if (one.method.upper() == "GET") == reads]
    failures, succeeded = {}, set()

    def check(case):
        if case.query:
            case.query.pop("wait", None)
        if reads:
            response = case.call(headers=headers)
        else:
            with undone():
                response = case.call(headers=headers)
        if response.status_code < 300:
            succeeded.add(case.operation.label)
        try:
            case.validate_response(response, checks=CHECKS)
        except schemathesis.errors.FailureGroup as group:
            failures.setdefault(case.operation.label, f"{case.operation.label}: {group.message}"[:2000])

    for operation in operations:
        known = things.named_by(operation.path)
        for values in known:
            check(operation.Case(path_parameters=values, **sound_body(operation)))
        modes = [operation.as_strategy(mode) for mode in (GenerationMode.POSITIVE, GenerationMode.NEGATIVE)]

        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(st.one_of(modes), st.sampled_from([*known, None]))
        def explore(case, values):
            if values is not None:
                case.path_parameters = values
                for part in (case.body, case.query):
                    if isinstance(part, dict) and "domain" in part:
                        part["domain"] = "work"
            check(case)

        explore()
    assert not failures, "\n\n".join(failures.values())
    assert len(succeeded) > len(operations) / 2, sorted({one.label for one in operations} - succeeded)
