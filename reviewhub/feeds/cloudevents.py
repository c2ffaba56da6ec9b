"""CloudEvents 1.0 over HTTP, read by the official SDK, as signals."""

import base64
from collections.abc import Callable, Mapping
from typing import Any

import orjson
from cloudevents.core.base import BaseCloudEvent
from cloudevents.core.bindings.http import HTTPMessage, from_binary
from cloudevents.core.exceptions import CloudEventValidationError
from cloudevents.core.formats.json import JSONFormat
from cloudevents.core.v1.event import REQUIRED_ATTRIBUTES, CloudEvent

from policies.signal import SignalBody
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Invalid, TooLarge

MAPPED = {*REQUIRED_ATTRIBUTES, "subject", "time", "datacontenttype"}
# What brokers and tracers stamp on each delivery, which would make a retry look like another event.
IN_TRANSIT = ("traceparent", "tracestate", "knative")
FROM_DATA = frozenset(SignalBody.model_fields) - {"id", "domain", "type", "source"}


class ExactJson(JSONFormat):
    """The SDK would take broken JSON for text, and round a number that is too long."""

    def read_data(self, body: bytes, datacontenttype: str | None) -> Any:
        data = super().read_data(body, datacontenttype or None)
        is_json = self.JSON_CONTENT_TYPE_PATTERN.match((datacontenttype or "").lower().replace(" ", ""))
        if body and (is_json or not isinstance(data, str | bytes)):
            return documents.load(body)
        return body if isinstance(data, str) and "\x00" in data else data


def _as_sent(attributes: dict[str, Any], data: Any = None) -> CloudEvent:
    """The SDK makes up a missing id and time, and a retry would then be a new event."""
    if missing := [name for name in REQUIRED_ATTRIBUTES if name not in attributes]:
        raise Invalid(f"{missing[0]}: a CloudEvent needs this attribute", field=missing[0])
    event = CloudEvent(dict(attributes), data)
    if "time" not in attributes:
        del event.get_attributes()["time"]
    return event


def _read(reading: Callable[[], BaseCloudEvent]) -> BaseCloudEvent:
    try:
        return reading()
    except CloudEventValidationError as refusal:
        name, causes = next(iter(refusal.errors.items()))
        raise Invalid(f"{name}: {causes[0]}", field=name) from None
    except RecursionError:
        raise TooLarge(documents.TOO_DEEP, code="too_deep") from None
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        raise Invalid("An event's time must be RFC 3339, as 2027-01-02T09:12:00Z is, and data_base64 Base64.") from None


def _as_header(value: Any) -> Any:
    """Binary mode has only text, in which the SDK writes `True` and others `true`. A retry may come in any mode."""
    return str(value).lower() if isinstance(value, int) or value in ("True", "False") else value


def _signal(event: BaseCloudEvent, domain: str) -> dict[str, Any]:
    moment, data = event.get_time(), event.get_data()
    envelope = {"subject": event.get_subject(), "occurred_at": moment and moment.isoformat()}
    signal: dict[str, Any] = {name: value for name, value in envelope.items() if value}
    if isinstance(data, dict):
        # Another system's `priority` or `risk` means something else, so only data written for us gives fields.
        is_ours = "statement" in data or "effects" in data
        fields = FROM_DATA - signal.keys() if is_ours else frozenset()
        signal |= {key: value for key, value in data.items() if key in fields}
        attributes = {key: value for key, value in data.items() if key not in fields}
    elif isinstance(data, str):
        signal["evidence"], attributes = [{"source": event.get_source(), "text": data}] if data.strip() else [], {}
    elif isinstance(data, bytes):
        attributes = {"data_base64": base64.b64encode(data).decode()}
    else:
        attributes = {} if data is None else {"data": data}
    stated = signal.get("attributes") or {}
    if not isinstance(stated, dict):
        raise Invalid("data.attributes: must be an object", field="data.attributes")
    if twice := [key for key in attributes if stated.get(key, attributes[key]) != attributes[key]]:
        raise Invalid(f"data.{twice[0]}: data.attributes holds another value under this name", field=f"data.{twice[0]}")
    extensions = {
        f"ce_{name}": _as_header(value)
        for name, value in event.get_attributes().items()
        if name not in MAPPED and not name.startswith(IN_TRANSIT)
    }
    return signal | {
        "id": f"cloudevent:{digest([event.get_source(), event.get_id()])}",
        "domain": domain,
        "type": event.get_type(),
        "source": event.get_source(),
        "attributes": stated | attributes | extensions | {"ce_id": event.get_id()},
    }


def signal_of_structured(item: Any, domain: str) -> dict[str, Any]:
    """`item` is one event's JSON, from `documents.parse`."""
    documents.check(item)
    if not isinstance(item, dict):
        raise Invalid("A structured CloudEvent must be a JSON object. Binary mode needs a ce-specversion header.")
    present = orjson.dumps({name: value for name, value in item.items() if value is not None})

    def with_bytes_read(attributes: dict[str, Any], data: Any = None) -> CloudEvent:
        if isinstance(data, bytes):
            base64.b64decode("".join(item["data_base64"].split()), validate=True)  # The SDK skips what is not Base64.
            data = ExactJson().read_data(data, attributes.get("datacontenttype"))
        return _as_sent(attributes, data)

    event = _read(lambda: ExactJson().read(with_bytes_read, present))
    return _signal(event, domain)


def signal_of_binary(headers: Mapping[str, str], body: bytes, domain: str) -> dict[str, Any]:
    message = HTTPMessage({name: value for name, value in headers.items() if value}, body)
    event = _read(lambda: from_binary(message, ExactJson(), _as_sent))
    return _signal(event, domain)
