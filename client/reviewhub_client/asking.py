"""A call as a signal that asks for one grant."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any, TypeAlias, TypedDict, TypeVar, cast

from reviewhub_client.cases import get_case, open_case
from reviewhub_client.errors import Problem
from reviewhub_client.shapes import Case, EvidenceItem, Signal
from reviewhub_client.steps import Request, Steps, path

V = TypeVar("V")
PerCall: TypeAlias = V | Callable[[Mapping[str, Any]], V]


class Options(TypedDict, total=False):
    """How calls are put to ReviewHub. A function here is given the call's arguments, by name."""

    domain: str
    wait: float | None  # Seconds. None, the default, is until the case ends.
    expires_in: float | None
    target: PerCall[str]
    subject: PerCall[str]
    statement: PerCall[str]
    evidence: PerCall[Sequence[EvidenceItem]]
    attributes: PerCall[Mapping[str, Any]]
    type: str
    source: str
    risk: PerCall[str]
    priority: PerCall[str]


def require_known(options: Mapping[str, Any]) -> None:
    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"There is no option named {unknown[0]}.")


def for_call(option: PerCall[V], arguments: Mapping[str, Any]) -> V:
    return option(arguments) if callable(option) else option


def same(one: Any, other: Any) -> bool:
    """As JSON: 48 is 48.0, but true is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(value, other[key]) for key, value in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


@dataclass(frozen=True)
class Call:
    action: str
    params: dict[str, Any]
    key: Sequence[Any] | None = None  # Calls to one action with the same key get the same case.
    editable: bool = True


def ask(call: Call, options: Options, arguments: Mapping[str, Any]) -> Steps[Case]:
    fields = {name: for_call(value, arguments) for name, value in options.items() if value is not None}
    fields.pop("wait", None)
    effect = {"action": call.action, "target": str(fields.pop("target", "")), "params": call.params}
    if (seconds := options.get("expires_in")) is not None:
        del fields["expires_in"]
        fields["expires_at"] = datetime.now(UTC) + timedelta(seconds=seconds)
    if call.key is not None:
        fields["id"] = sha256(json.dumps([call.action, *call.key], sort_keys=True).encode()).hexdigest()
    if not call.editable:
        fields["editable"] = False
    try:
        return (yield from open_case(cast(Signal, fields | {"effects": [effect]})))
    except Problem as problem:
        if problem.code != "retry_key_reused" or "signal_id" not in problem.document:
            raise
        # Its expiry or its wording may have moved on since. It is the same request if it asks for the same thing.
        earlier = yield Request("GET", path("signals", problem.document["signal_id"]))
        asked = [{"target": "", "params": {}} | sent for sent in (earlier["body"] or {}).get("effects", ())]
        if not same(asked, [effect]):
            detail = f"This key was already used for a call to {call.action} with other arguments."
            raise Problem(problem.document | {"detail": detail, "case_id": earlier["case_id"]}) from None
        return (yield from get_case(earlier["case_id"]))
