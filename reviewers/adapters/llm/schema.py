"""The reply's JSON schema, in the subset that every provider can enforce."""

from collections.abc import Iterable
from typing import Any

from policies.vocabulary import DisagreementType
from reviewers.exchange import Critical, Verdict

Schema = dict[str, Any]


def _object(**properties: Schema) -> Schema:
    # OpenAI's strict mode wants every key required. The parser asks only for verdict and confidence.
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _text() -> Schema:
    return {"type": "string"}


def _one_of(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": [str(name) for name in names]}


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [{"type": "null"}, schema]}


def response_format(can_search: bool, limits_lists: bool = True) -> dict[str, Any]:
    """Reasons come before the verdict, so that the verdict can follow from them."""

    def list_of(items: Schema, most: int) -> Schema:
        return {"type": "array", "items": items} | ({"maxItems": most} if limits_lists else {})

    argument = _object(
        claim=_text(),
        evidence_ids=list_of(_text(), 10),
        position=_one_of(Verdict),
        type=_one_of(DisagreementType),
        answers=list_of(_text(), 5),
    )
    review = _object(
        arguments=list_of(argument, 4),
        unknowns=list_of(_text(), 4),
        verdict=_one_of(Verdict),
        # llama.cpp enforces bounds on integers, but not on other numbers.
        confidence={"type": "integer", "minimum": 0, "maximum": 100},
        evidence_used=list_of(_text(), 20),
        flagged_evidence=list_of(_text(), 10),
        reason_codes=list_of(_text(), 4),
        critical=_or_null(_one_of(Critical)),
        recommended_action=_or_null(_text()),
        risk=_or_null(_one_of(["R3", "R4"])),
        propose_quarantine={"type": "boolean"},
        **({"queries": list_of(_text(), 3)} if can_search else {}),
    )
    return {"type": "json_schema", "json_schema": {"name": "review", "strict": True, "schema": review}}
