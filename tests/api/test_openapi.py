import json
import re

from drf_spectacular.validation import validate_schema

from cases.vocabulary import Status
from effects.models import Effect


def test_the_document_is_valid_openapi_that_a_client_can_be_generated_from(hub):
    document = hub.submitter.get("openapi.json").data
    validate_schema(document)
    names = set(document["components"]["schemas"])
    assert [name for name in names if not re.fullmatch(r"[\w.-]+", name)] == []
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(document))) <= names


def test_cases_and_effects_are_each_described_with_their_own_statuses(hub):
    schemas = hub.submitter.get("openapi.json").data["components"]["schemas"]

    def statuses(name):
        status = schemas[name]["properties"]["status"]
        return schemas.get(status.get("$ref", "").rpartition("/")[2], status)["enum"]

    assert statuses("CaseSummary") == statuses("CaseOut") == list(Status)
    assert statuses("EffectSummary") == statuses("EffectOut") == Effect.Status.values
