"""Reading and filling any model's table, whichever app it belongs to."""

from collections.abc import Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import connection, models

from reviewhub.backups.cells import Column, converted, decoder, encoder

Model = type[models.Model]

# Few, as one row may hold megabytes of evidence.
ROWS_AT_ONCE = 100


def models_by_table(apps: Apps) -> dict[str, Model]:
    every = apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in every if model._meta.managed and not model._meta.proxy}


def columns_of(model: Model) -> dict[str, Column]:
    fields = model._meta.local_concrete_fields
    return {str(field.column): field for field in fields if not field.generated}


def _quoted(*names: str) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def wait_for_the_disk() -> None:
    """PostgreSQL would take a transaction that waits for a slow file for that of a frozen process, and end it."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")


def defer_constraints() -> None:
    """On PostgreSQL, a migration that adds a foreign key has it checked at once for the rest of the transaction."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")


def read_rows(model: Model) -> Iterator[list[list[Any]]]:
    columns = columns_of(model)
    encoders = [encoder(column) for column in columns.values()]
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {_quoted(*columns)} FROM {_quoted(model._meta.db_table)}")
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            yield converted(rows, encoders)


def write_rows(model: Model, names: list[str], rows: list[list[Any]]) -> None:
    columns, target = columns_of(model), f"{_quoted(model._meta.db_table)} ({_quoted(*names)})"
    rows = converted(rows, [decoder(columns[name]) for name in names])
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})", rows)
        else:
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)


def empty_table(model: Model) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {_quoted(model._meta.db_table)}")


def drop_every_table() -> None:
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"DROP TABLE {_quoted(table)}{' CASCADE' * (connection.vendor == 'postgresql')}")


def last_id(model: Model) -> int:
    """The highest id ever given out, which no row need still have."""
    table, counted = model._meta.db_table, model._meta.auto_field
    if counted is None:
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, counted.column])
        (given,) = cursor.fetchone()
        cursor.execute(f"SELECT max({_quoted(str(counted.column))}) FROM {_quoted(table)}")
        return int(max(given or 0, cursor.fetchone()[0] or 0))


def set_last_id(model: Model, number: int) -> None:
    table, counted = model._meta.db_table, model._meta.auto_field
    if counted is None or not number:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, number])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, counted.column, number])
