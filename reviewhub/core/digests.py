"""Digests of content, and keyed ones that nobody can make from the database alone."""

import hashlib
import hmac
from typing import Any

from reviewhub.core.documents import canonical

LENGTH = 40


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()[:LENGTH]


def keyed(purpose: str, text: str | bytes) -> str:
    from django.conf import settings  # Imported here so that pure rules can use `digest` without Django.

    message = text.encode() if isinstance(text, str) else text
    return hmac.digest(str(settings.SECRET_KEY).encode(), purpose.encode() + b"\0" + message, "sha256").hex()[:LENGTH]
