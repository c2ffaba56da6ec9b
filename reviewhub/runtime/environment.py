"""Reads the REVIEWHUB_* variables. Nothing here writes to the disk, so settings can be imported anywhere."""

import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured

LONGEST_LEASE = 30
LOOPBACK = ("localhost", "127.0.0.1", "::1")

# Not a REVIEWHUB_* variable, so that no setting can bring the demo's way of signing in to `serve`.
is_demo = False


def variable(name: str) -> str:
    """An empty variable counts as unset, which is what container tools make of a missing one."""
    return os.environ.get(f"REVIEWHUB_{name}", "").strip()


def data_folder() -> Path:
    return Path(variable("DATA") or platformdirs.user_data_dir("reviewhub", appauthor=False)).expanduser().resolve()


def isolate_demo() -> None:
    """The demo signs people in by a link, so it must never open the real database."""
    global is_demo
    is_demo = True
    os.environ["REVIEWHUB_DATA"] = str(data_folder() / "demo")
    signing_in = ("REQUIRE_TOTP", "OIDC_ISSUER", "OIDC_CLIENT_ID")
    for name in ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "BASE_URL", "ALLOWED_HOSTS", *signing_in):
        os.environ.pop(f"REVIEWHUB_{name}", None)


def secret_key(key_file: Path) -> str:
    try:
        return variable("SECRET_KEY") or key_file.read_text().strip()
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot read {key_file}: {error.strerror}. Check REVIEWHUB_DATA.") from None


def number(name: str, default: int, least: int, most: int) -> int:
    text = variable(name) or str(default)
    if not text.isdecimal() or not least <= int(text) <= most:
        raise ImproperlyConfigured(f"REVIEWHUB_{name} must be a whole number from {least} to {most}, not {text!r}.")
    return int(text)


def choice(name: str, default: str, *others: str) -> str:
    text = variable(name).lower() or default
    if text != default and text not in others:
        raise ImproperlyConfigured(f"REVIEWHUB_{name} must be {' or '.join([default, *others])}, not {text!r}.")
    return text


def address(name: str, *schemes: str) -> SplitResult | None:
    if not (text := variable(name)):
        return None
    try:
        parts = urlsplit(text)
        if parts.scheme in schemes and parts.port != 0:
            return parts
    except ValueError:
        pass
    # The value is left out because it may hold a password.
    starts = " or ".join(f"{scheme}://" for scheme in schemes)
    raise ImproperlyConfigured(f"REVIEWHUB_{name} must be a well-formed address that starts with {starts}")


def base_url() -> SplitResult | None:
    url = address("BASE_URL", "https", "http")
    if url and (not url.hostname or url.path.strip("/") or url.query or url.username):
        raise ImproperlyConfigured("REVIEWHUB_BASE_URL must be a host with no path, like https://review.example.com")
    return url


def database(folder: Path) -> dict[str, Any]:
    url = address("DATABASE_URL", "postgresql", "postgres", "sqlite")
    given: dict[str, Any] = environ.Env.db_url_config(variable("DATABASE_URL")) if url else {}
    if url and url.scheme != "sqlite":
        if not given["NAME"]:
            raise ImproperlyConfigured("REVIEWHUB_DATABASE_URL must end with the name of a database.")
        # A short reconnect_timeout keeps the pool's back-off from outlasting a restart of the server.
        pool = {"min_size": 1, "max_size": 10, "timeout": 5, "reconnect_timeout": 3}
        options = {"pool": pool, "server_side_binding": True, "prepare_threshold": 2, "connect_timeout": 5}
        # By this name, a restore tells its own connections from those of a ReviewHub that is running.
        options["fallback_application_name"] = f"reviewhub {secrets.token_hex(4)}"
        return {**given, "ENGINE": "reviewhub.runtime.postgresql", "OPTIONS": options | given.get("OPTIONS", {})}
    if given.get("NAME") == ":memory:":
        raise ImproperlyConfigured("REVIEWHUB_DATABASE_URL must name a file, like sqlite:////srv/reviewhub.sqlite3")
    return {
        "ENGINE": "reviewhub.runtime.sqlite",
        "NAME": given.get("NAME", str(folder / "reviewhub.sqlite3")),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A deferred transaction that reads and then writes fails at once when another writer got in between.
            "transaction_mode": "IMMEDIATE",
            "timeout": 60,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864; "
                # Each thread has a cache of its own, which any other's write empties. The system's cache is shared.
                "PRAGMA cache_size=-512"
            ),
        },
    }
