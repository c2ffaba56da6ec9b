"""Secrets that configuration may name. The prefix keeps an admin's file from reading any other variable."""

import os
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

PREFIX = "REVIEWHUB_KEY_"


class MissingSecret(Exception):
    pass


def check_secret_name(name: str) -> str:
    if not name.startswith(PREFIX) or not name.isidentifier():
        # What is no variable's name may be the secret itself, pasted by mistake.
        given = name if name.isidentifier() and name.isupper() else "the secret itself"
        raise ValueError(f"only a variable that starts with {PREFIX} can be named, not {given}")
    return name


def _check_endpoint(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http or https address")
    if parts.username or parts.password:
        raise ValueError(f"must not hold a password; name a {PREFIX}* variable instead")
    return url


SecretName = Annotated[str, AfterValidator(check_secret_name)]
Endpoint = Annotated[str, AfterValidator(_check_endpoint)]


def read_secret(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise MissingSecret(f"the variable {name} is not set")
    return value
