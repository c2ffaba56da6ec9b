"""Log lines, as JSON or as text. Each names its case where it has one, and secrets are cut out of all of them."""

import json
import logging
import os
import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

HIDDEN = "[hidden]"
SHORTEST_SECRET = 8  # Hiding every occurrence of a shorter value would cut up ordinary words.
SECRET_VARIABLE = re.compile(r"REVIEWHUB_KEY_.*|.*(_API_KEY|_SECRET|_TOKEN|PASSWORD)")
URL_PASSWORD = r"(://[^\s/:@]*:)([^\s/]+)(?=@)"
# The first group of each stays, and the rest goes.
SECRET_SHAPES = [
    re.compile(shape)
    for shape in (
        URL_PASSWORD,
        r"(\brh_|\bwhsec_)[\w+/=-]{20,}",
        r"(\b(?:Bearer|Basic) )[\w.~+/=-]{12,}",
        r"(/accounts/welcome/\d+/|/demo/enter/)[\w-]+",
        r"(?i)(\b(?:\w*_)?(?:password|secret|token)['\"]?(?:=|: ?['\"])['\"]?)[^\s&'\"]+",
        r"(?i)([?&](?:\w*key|code|state|sig|signature)=)[^\s&'\"]+",
    )
]
CASE_LABEL = re.compile(r"\bRC-\d+\b")


def _secrets_in_environment() -> set[str]:
    values = {value.strip() for name, value in os.environ.items() if SECRET_VARIABLE.fullmatch(name)}
    for name in ("REVIEWHUB_DATABASE_URL", "REVIEWHUB_REDIS_URL"):
        values.update(unquote(password) for _, password in re.findall(URL_PASSWORD, os.environ.get(name, "")))
    return {value for value in values if len(value) >= SHORTEST_SECRET}


def _installations_key() -> set[str]:
    try:
        return {str(settings.SECRET_KEY)}
    except ImproperlyConfigured:  # The first start has not made it yet.
        return set()


class TextLines(logging.Formatter):
    """Name a record's case with `extra={"case_id": number}`, or by its label in the message."""

    def __init__(self) -> None:
        super().__init__()
        self._secrets = _secrets_in_environment()

    def without_secrets(self, text: str) -> str:
        for secret in sorted(self._secrets | _installations_key(), key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        for shape in SECRET_SHAPES:
            text = shape.sub(rf"\1{HIDDEN}", text)
        return text

    def fields(self, record: logging.LogRecord) -> dict[str, Any]:
        message = self.without_secrets(record.getMessage())
        number, named = getattr(record, "case_id", None), CASE_LABEL.search(message)
        fields = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": message,
            "case_id": f"RC-{number}" if number else named and named[0],
            "actor": getattr(record, "actor", None),
            "exception": record.exc_info and self.without_secrets(self.formatException(record.exc_info)),
        }
        return {name: value for name, value in fields.items() if value}

    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        head = " ".join(fields[name] for name in ("at", "level", "logger", "case_id", "actor") if name in fields)
        body = "\n".join(fields[name] for name in ("message", "exception") if name in fields)
        # Indented, so that nothing in a message can pass for a line of its own.
        return f"{head}: " + "\n  ".join(body.splitlines())


class JsonLines(TextLines):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.fields(record))
