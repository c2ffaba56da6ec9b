"""A backup of a running installation."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from reviewhub.backups.archive import Header, writing_archive
from reviewhub.backups.tables import columns_of, last_id, models_by_table, read_rows, wait_for_the_disk
from reviewhub.core.changes import log_change
from reviewhub.core.errors import Conflict

TAKEN = "backup.taken"


@contextmanager
def _at_one_moment() -> Iterator[None]:
    """Every read sees the same moment, and no writer waits."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # Django's own transaction would take the write lock.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
    else:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            wait_for_the_disk()
            yield


def _applied_migrations() -> list[tuple[str, str]]:
    loader = MigrationLoader(connection)
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    if unknown := sorted(loader.applied_migrations.keys() - loader.disk_migrations.keys() - replaced):
        raise Conflict(f"A later release has changed this database ({'.'.join(unknown[0])}). Back it up with that one.")
    return sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())


def take_backup(actor: str, path: Path) -> int:
    """Returns the number of rows."""
    count, now = 0, timezone.now()
    with _at_one_moment():
        key, migrations = str(settings.SECRET_KEY), _applied_migrations()
        header = Header(release=version("reviewhub"), taken_at=now, secret_key=key, migrations=migrations)
        with writing_archive(path, header) as write:
            for table, model in models_by_table(apps).items():
                write({"table": table, "columns": list(columns_of(model)), "last_id": last_id(model)})
                for rows in read_rows(model):
                    write(rows)
                    count += len(rows)
    log_change(actor, TAKEN, path.name, rows=count)
    return count
