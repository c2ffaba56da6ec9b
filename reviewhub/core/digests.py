"""Digests of content."""

import hashlib
from typing import Any

from reviewhub.core.documents import canonical

LENGTH = 40


def digest(value: Any) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()[:LENGTH]
