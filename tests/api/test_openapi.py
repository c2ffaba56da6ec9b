import json
import re
from collections import defaultdict

from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.validation import validate_schema

from cases.vocabulary import Status
from effects.models import Effect
from tests.support.programs import CHECKOUT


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


def test_the_manuals_map_has_every_route_and_no_other(hub):
    paths = hub.submitter.get("openapi.json").data["paths"]
    served = {(method.upper(), path.removeprefix("/api/v1")) for path, methods in paths.items() for method in methods}
    mapped = set()
    page = (CHECKOUT / "docs" / "api.md").read_text()
    for base, *cells in re.findall(r"^\| `(/\S+)` \|(.*?)\|(.*?)\|", page, re.MULTILINE):
        for method, cell in zip(("GET", "POST"), cells, strict=True):
            for other, rest in re.findall(r"(?:and ([A-Z]+) )?`(.+?)`", cell):
                method = other or method
                mapped.add((method, base + rest.removeprefix(".")))
    assert mapped == served


def test_no_two_shapes_share_a_name_since_the_document_would_describe_only_the_first(hub, monkeypatch):
    meanings, describe = defaultdict(set), PydanticExtension.map_serializer

    def noting(extension, *arguments):
        shape = extension.target if isinstance(extension.target, type) else type(extension.target)
        schema = shape.model_json_schema(mode="serialization")
        for name, part in (schema.get("$defs", {}) | {shape.__name__: schema}).items():
            meanings[name].add(tuple(part.get("properties") or part.get("enum") or ()))
        return describe(extension, *arguments)

    monkeypatch.setattr(PydanticExtension, "map_serializer", noting)
    hub.submitter.get("openapi.json")
    assert "CaseOut" in meanings
    assert {name: found for name, found in meanings.items() if len(found) > 1} == {}
