"""Digests under the installation's key, which nobody can make from the database alone."""

import hmac

from django.conf import settings

from reviewhub.core.digests import LENGTH


def keyed(purpose: str, text: str | bytes) -> str:
    message = text.encode() if isinstance(text, str) else text
    return hmac.digest(str(settings.SECRET_KEY).encode(), purpose.encode() + b"\0" + message, "sha256").hex()[:LENGTH]
