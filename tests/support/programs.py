"""Finds the outside programs and services that some tests need."""

import os
import shutil
from functools import cache
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).resolve().parents[2]
HUB_PROBE = "https://huggingface.co/cross-encoder/nli-deberta-v3-xsmall/resolve/main/config.json"


def search_path():
    """PATH, then the checkout's tools, then where Debian keeps PostgreSQL's server."""
    extra = [*sorted(CHECKOUT.glob(".tools/*/bin")), *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    return os.pathsep.join(dict.fromkeys([*os.get_exec_path(), *map(str, extra)]))


def find(name):
    return shutil.which(name, path=search_path())


@cache
def why_missing(name):
    if name != "model-hub":
        return None if find(name) else f"{name} is not installed"
    try:
        httpx.get(HUB_PROBE, follow_redirects=True, timeout=20).raise_for_status()
    except httpx.HTTPError as error:
        return f"huggingface.co cannot be reached: {error}"
    return None
