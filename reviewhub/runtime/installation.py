"""Brings the database up to date and checks the secret key, safely when several processes start at once."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from policies.domains import ensure_default_domain
from reviewhub.core.keys import keyed
from reviewhub.core.models import Installation
from reviewhub.runtime import environment
from reviewhub.runtime.private_files import create_private_file

logger = logging.getLogger(__name__)

START_LOCK = int.from_bytes(b"RevwHub")
SHORTEST_KEY = 32


def prepare_installation() -> None:
    with changing_installation():
        _migrate()
        _check_key()
        ensure_default_domain()


@contextmanager
def changing_installation() -> Iterator[None]:
    """No other process starts meanwhile."""
    try:
        with _start_lock():
            yield
    except (DatabaseError, connection.Database.OperationalError) as error:  # type: ignore[attr-defined]
        name = connection.settings_dict["NAME"]
        cause = " ".join(str(error).split())
        raise ImproperlyConfigured(f"Cannot use the database {name}: {cause}") from None
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot write {error.filename}: {error.strerror}. Check REVIEWHUB_DATA.") from None
    if not connection.in_atomic_block:
        connection.close()


@contextmanager
def _start_lock() -> Iterator[None]:
    """Both kinds of lock end with their holder, so a crash leaves nothing to clean up."""
    if connection.vendor == "sqlite":
        with create_private_file(Path(f"{connection.settings_dict['NAME']}.lock")).open("w") as lock_file:
            locks.lock(lock_file, locks.LOCK_EX)
            yield
    else:
        with _connect() as holder:
            _require_suitable(holder)
            holder.execute("SELECT pg_advisory_lock(%s)", [START_LOCK])
            yield


def _connect() -> closing[Any]:
    """Outside the pool, which would report a time-out in place of the reason that it cannot connect."""
    driver = connection.Database  # type: ignore[attr-defined]
    return closing(driver.connect(**connection.get_connection_params(), autocommit=True))


def _require_suitable(database: Any) -> None:
    if (encoding := database.info.parameter_status("server_encoding")) != "UTF8":
        raise DatabaseError(f"its encoding is {encoding}. Create it with ENCODING 'UTF8' TEMPLATE template0.")
    asking = "SELECT pg_backend_pid()"
    if database.execute(asking).fetchone() == (database.info.backend_pid,):
        return  # There is no pooler, as one would have made up a number of its own.
    # If clients share a session, the start lock outlives its holder, and every later start waits for ever.
    with _connect() as other:
        if database.execute(asking).fetchone() == other.execute(asking).fetchone():
            raise DatabaseError("its pooler shares sessions. Put the pooler in session mode, or connect past it.")


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    # With no fingerprint, a first start may have died after its last migration but before permissions were made.
    if pending or not _stored_fingerprint():
        if pending and executor.loader.applied_migrations:
            logger.info("Updating the database")
        call_command("createcachetable", verbosity=0)
        call_command("migrate", interactive=False, verbosity=0)


def _stored_fingerprint() -> str:
    return Installation.objects.values_list("key_fingerprint", flat=True).first() or ""


def _check_key() -> None:
    stored = _stored_fingerprint()
    key_file = settings.SECRET_KEY_FILE
    # Read again: another process may have generated the key since this one loaded its settings.
    key = environment.secret_key(key_file)
    if not key and stored:
        raise ImproperlyConfigured(
            f"This database was set up with a secret key, but REVIEWHUB_SECRET_KEY is not set and {key_file} "
            "does not exist. Provide the original key in either place."
        )
    if key and not stored and len(key) < SHORTEST_KEY:
        raise ImproperlyConfigured(
            f"The secret key must have at least {SHORTEST_KEY} characters. Make one with `openssl rand -hex 32`."
        )
    settings.SECRET_KEY = key or _write_key(key_file, secrets.token_urlsafe(48))
    fingerprint = keyed("installation", "fingerprint")
    if not stored:
        Installation.objects.update_or_create(defaults={"key_fingerprint": fingerprint})
    elif stored != fingerprint:
        source = "REVIEWHUB_SECRET_KEY" if environment.variable("SECRET_KEY") else key_file
        raise ImproperlyConfigured(
            f"The secret key in {source} is not the one that this database was set up with. "
            "Tokens and the audit trail depend on the original key."
        )


def adopt_key(key: str) -> Path | None:
    """Makes it this installation's key. Another that was here may open another database, so it is only set aside."""
    key_file, aside = settings.SECRET_KEY_FILE, None
    if environment.secret_key(key_file) != key:
        if key_file.exists():
            aside = key_file.rename(key_file.with_name(f"{key_file.name}.replaced-{secrets.token_hex(4)}"))
        _write_key(key_file, key)
    return aside


def _write_key(key_file: Path, key: str) -> str:
    with create_private_file(key_file).open("w") as file:
        print(key, file=file, flush=True)
        os.fsync(file.fileno())
    return key
