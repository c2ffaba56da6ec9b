"""Fills an unused database from a backup, all or nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import DatabaseError, OperationalError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from cases.models import Case
from policies.models import PolicyDecision
from reviewhub.backups import tables
from reviewhub.backups.archive import Header, parts_of
from reviewhub.backups.taking import TAKEN
from reviewhub.core.changes import SYSTEM
from reviewhub.core.errors import Conflict, Invalid
from reviewhub.core.models import Change, User

NOT_MODELS = {"django_migrations", "reviewhub_cache"}
ELSEWHERE = "Point REVIEWHUB_DATA or REVIEWHUB_DATABASE_URL at an empty one."


def _require_unused() -> None:
    name, present = connection.settings_dict["NAME"], set(connection.introspection.table_names())
    if foreign := sorted(present - tables.models_by_table(apps).keys() - NOT_MODELS):
        raise Conflict(f"The database {name} is not empty: it has the table {foreign[0]}. {ELSEWHERE}")
    # An installation that was only started holds nothing to lose.
    by_anyone = Change.objects.exclude(actor=SYSTEM).exclude(kind=TAKEN)
    for rows in (User.objects.all(), Case.objects.all(), PolicyDecision.objects.all(), by_anyone):
        if rows.model._meta.db_table in present and rows.exists():
            raise Conflict(f"The database {name} is not empty, and a restore overwrites nothing. {ELSEWHERE}")


def _is_in_use() -> bool:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
                "AND backend_type = 'client backend' AND application_name LIKE 'reviewhub %' "
                "AND application_name <> current_setting('application_name')"
            )
            return bool(cursor.fetchone()[0])
        try:
            cursor.execute("PRAGMA busy_timeout = 0")
            cursor.execute("PRAGMA journal_mode = DELETE")  # Only the sole user of a file may leave WAL mode.
        except OperationalError:
            return True
        return False


@contextmanager
def replacing_everything() -> Iterator[None]:
    """One transaction, so that a failure leaves the database as it was, and none is ever seen half restored."""
    _require_unused()
    if _is_in_use():
        raise Conflict("ReviewHub is running on this database. Stop `serve` and `worker` first.")
    # SQLite changes a schema inside a transaction only if this was done before it.
    with connection.constraint_checks_disabled(), transaction.atomic():
        tables.wait_for_the_disk()
        tables.drop_every_table()
        yield


def load_tables(path: Path, header: Header) -> int:
    """Builds the schema that the backup had, fills it, and brings it up to date. Returns the number of rows."""
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if unknown := [".".join(key) for key in header.migrations if key not in graph.nodes]:
        raise Invalid(
            f"{path} was made by release {header.release}, whose change {unknown[0]} this one lacks. "
            "Restore it with that release or a later one."
        )
    order = dict.fromkeys(key for target in header.migrations for key in graph.forwards_plan(target))
    state = executor.migrate(header.migrations, plan=[(graph.nodes[key], False) for key in order])
    tables.defer_constraints()
    models, count = tables.models_by_table(state.apps), 0
    for part in parts_of(path):
        if isinstance(part, dict):
            table, model = part, models.get(part["table"])
            if model is None or set(table["columns"]) != tables.columns_of(model).keys():
                raise Invalid(f"{table['table']} differs in this release. Restore {path} with {header.release}.")
            tables.empty_table(model)  # A migration may have put rows there.
            tables.set_last_id(model, table["last_id"])
            continue
        try:
            tables.write_rows(models[table["table"]], table["columns"], part)
        except DatabaseError as error:
            raise Invalid(f"A row of {table['table']} cannot be stored, so nothing was restored: {error}") from None
        count += len(part)
    connection.check_constraints()
    ContentType.objects.clear_cache()
    call_command("createcachetable", verbosity=0)
    call_command("migrate", interactive=False, verbosity=0)
    tables.defer_constraints()
    return count
