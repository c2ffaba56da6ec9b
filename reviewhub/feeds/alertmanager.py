"""Alertmanager's webhook, version 4, as signals."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import orjson
from pydantic import ConfigDict, Field, SkipValidation, field_validator

from policies.signal import Sent
from reviewhub.core import documents
from reviewhub.core.digests import digest
from reviewhub.core.errors import Problem
from reviewhub.core.shapes import Moment, read_shape
from reviewhub.feeds.batches import each_or_its_problem

MOST_ALERTS = 20_000
LONGEST_SUBJECT = 500
LONGEST_TEXT = 100_000
LONGEST_URL = 4000
OWN_ATTRIBUTES = ("status", "fingerprint", "ends_at", "truncated_alerts")

AlertStatus = Literal["firing", "resolved"]


class FromGo(Sent):
    # Each release of Alertmanager may add fields.
    model_config = ConfigDict(extra="ignore")


class Alert(FromGo):
    status: AlertStatus
    labels: dict[str, str]
    annotations: dict[str, str] = {}
    starts_at: Moment = Field(alias="startsAt")
    ends_at: Moment | None = Field(None, alias="endsAt")
    generator_url: str = Field("", alias="generatorURL")
    fingerprint: str = Field("", max_length=100)

    @field_validator("ends_at", mode="before")
    @classmethod
    def _year_one_is_never(cls, value: Any) -> Any:
        return None if isinstance(value, str) and value.startswith("0001-") else value

    @property
    def name(self) -> str:
        return self.labels.get("alertname", "")

    @property
    def identity(self) -> str:
        return self.fingerprint or digest(self.labels)

    @property
    def subject(self) -> str:
        """As Prometheus writes it, so that each set of labels has a subject of its own."""
        others = sorted(pair for pair in self.labels.items() if pair[0] != "alertname")
        whole = self.name + "{" + ", ".join(f"{key}={orjson.dumps(value).decode()}" for key, value in others) + "}"
        if len(whole) <= LONGEST_SUBJECT:
            return whole if others or not self.name else self.name
        return f"{whole[: LONGEST_SUBJECT - len(self.identity) - 2]}… {self.identity}"


class AlertGroup(FromGo):
    version: Literal["4"] = "4"
    status: AlertStatus = Field("firing", description="Of the group. Each alert has its own.")
    truncated: int = Field(0, alias="truncatedAlerts", ge=0, lt=2**63)
    # Each is checked by itself, so that a bad one loses no other.
    alerts: list[SkipValidation[Alert]] = Field(max_length=MOST_ALERTS)


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def _evidence(alert: Alert) -> dict[str, Any]:
    if alert.status == "resolved":
        ended = f" at {_when(alert.ends_at)}" if alert.ends_at else ""
        return {"source": "Alertmanager", "text": f"Resolved{ended}, after firing since {_when(alert.starts_at)}."}
    notes = dict(alert.annotations)
    lines = [notes.pop(key, "") for key in ("summary", "description")]
    lines += [*(f"{key}: {value}" for key, value in sorted(notes.items())), f"Firing since {_when(alert.starts_at)}."]
    text = "\n".join(filter(None, lines))
    # The link holds the rule's whole query, and a part of it would lead nowhere.
    url = alert.generator_url if len(alert.generator_url) <= LONGEST_URL else ""
    return {"source": "Alertmanager", "text": text[:LONGEST_TEXT] + "…" * (len(text) > LONGEST_TEXT), "url": url}


def _signal(alert: Alert, domain: str, truncated: int) -> dict[str, Any]:
    firing = alert.status == "firing"
    ended_at = alert.ends_at.isoformat() if alert.ends_at and not firing else None
    own = dict(zip(OWN_ATTRIBUTES, (alert.status, alert.identity, ended_at, truncated), strict=True))
    labels = {f"label_{key}" if key in own else key: value for key, value in alert.labels.items()}
    return {
        "id": f"alertmanager:{alert.identity}:{alert.starts_at.isoformat()}:{alert.status}",
        "domain": domain,
        "type": "alert",
        "subject": alert.subject,
        # Not the summary, whose figures change: an alert that fires again must join its open case.
        "statement": " ".join(f"The alert {alert.name[:200]} needs attention.".split()) if firing else "",
        "occurred_at": ended_at or alert.starts_at.isoformat(),
        "attributes": labels | {key: value for key, value in own.items() if value},
        "evidence": [_evidence(alert)],
    }


def _truncation(group: AlertGroup, sent: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """A signal of its own, since the alerts that did come are usually repeats, which store nothing."""
    beside = next((signal for signal in sent if signal["statement"]), sent[0])
    text = f"Alertmanager left {group.truncated:,} more of this group's alerts out, because of its max_alerts setting."
    return beside | {
        "id": f"{beside['id']}:truncated:{group.truncated}:{group.status}",
        "attributes": beside["attributes"] | {"status": group.status},
        "evidence": [{"source": "Alertmanager", "text": text}],
    }


def read_group(body: bytes) -> AlertGroup:
    sent = documents.parse(body)
    documents.check(sent | {"alerts": []} if isinstance(sent, dict) else sent)
    return read_shape(AlertGroup, sent)


def signals_of(group: AlertGroup, domain: str) -> list[dict[str, Any] | Problem]:
    """One for each alert, in order, then one more if any were left out."""

    def signal_of(item: Any) -> dict[str, Any]:
        documents.check(item)
        return _signal(read_shape(Alert, item), domain, group.truncated)

    read = each_or_its_problem(signal_of, group.alerts)
    signals = [entry for entry in read if isinstance(entry, dict)]
    return [*read, _truncation(group, signals)] if signals and group.truncated else read
