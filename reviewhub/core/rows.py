"""Read and write many rows in one statement.

The ORM compiles each statement anew and `bulk_update` writes a CASE for every cell, which together cost more than all
of ReviewHub's own rules. The few statements that every case passes through are therefore written once, here.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self, TypeVar

import orjson
from django.db import connections, models

from reviewhub.core.fields import DocumentField


class Row(models.Model):
    """A model that remembers what it was read with, so that only changed columns are written."""

    _stored: dict[str, Any]

    class Meta:
        abstract = True

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any], **more: Any) -> Self:
        row = super().from_db(db, field_names, values, **more)
        row._stored = row.__dict__.copy()
        return row


R = TypeVar("R", bound=Row)


@dataclass(frozen=True)
class _Table:
    name: str
    key: str
    fields: dict[str, "models.Field[Any, Any]"]
    documents: frozenset[str]
    converters: list[tuple[str, Callable[..., Any], Any]]


@cache
def _table(model: type[Row]) -> _Table:
    connection, meta = connections["default"], model._meta
    fields = {field.attname: field for field in meta.concrete_fields}
    converters = [
        (name, convert, column)
        for name, column in ((name, field.get_col(meta.db_table)) for name, field in fields.items())
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    documents = frozenset(name for name, field in fields.items() if isinstance(field, DocumentField))
    return _Table(meta.db_table, meta.pk.attname, fields, documents, converters)


def _listed(names: Iterable[str], pattern: str = '"{0}"') -> str:
    return ", ".join(map(pattern.format, names))


def fetch(model: type[R], column: str, values: Collection[Any], *, lock: bool = False) -> list[R]:
    """The rows whose `column` is among `values`, by primary key, which is also the order that they are locked in."""
    if not values:
        return []
    connection, table = connections["default"], _table(model)
    if len(values) == 1:
        test, parameter = "= %s", next(iter(values))
    elif connection.vendor == "postgresql":
        test, parameter = "= ANY(%s)", list(values)
    else:
        test, parameter = "IN (SELECT value FROM json_each(%s))", orjson.dumps(list(values)).decode()
    locking = " FOR NO KEY UPDATE" if lock and connection.features.has_select_for_update else ""
    with connection.cursor() as cursor:
        cursor.execute(_select(model, column, test) + locking, [parameter])
        records = cursor.fetchall()
    rows = []
    for record in records:
        cells = dict(zip(table.fields, record, strict=True))
        for name, convert, expression in table.converters:
            cells[name] = convert(cells[name], expression, connection)
        row = model.__new__(model)
        row.__dict__.update(cells, _stored=cells, _state=models.base.ModelState())
        row._state.adding, row._state.db = False, "default"
        rows.append(row)
    return rows


@cache
def _select(model: type[Row], column: str, test: str) -> str:
    table = _table(model)
    return f'SELECT {_listed(table.fields)} FROM "{table.name}" WHERE "{column}" {test} ORDER BY "{table.key}"'


def allocate_ids(model: type[Row], count: int) -> list[int]:
    """Primary keys for rows that others must point at before they are written. Call it inside a transaction."""
    if not count:
        return []
    connection, table = connections["default"], _table(model)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(f"SELECT nextval('{table.name}_id_seq') FROM generate_series(1, %s::integer)", [count])
            return [number for (number,) in cursor.fetchall()]
        # An IMMEDIATE transaction is SQLite's only writer, so nobody else can take these.
        cursor.execute(
            "INSERT INTO sqlite_sequence SELECT %s, 0 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = %s)",
            [table.name, table.name],
        )
        cursor.execute("UPDATE sqlite_sequence SET seq = seq + %s WHERE name = %s", [count, table.name])
        cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [table.name])
        (last,) = cursor.fetchone()
    return list(range(last - count + 1, last + 1))


def insert(rows: Sequence[Row]) -> None:
    """Insert rows of one model. Keys that the database makes are not read back."""
    if rows:
        model, table = type(rows[0]), _table(type(rows[0]))
        names = tuple(name for name in table.fields if name != table.key or rows[0].pk is not None)
        _write(_insertion(model, names), table, names, rows)


def update(rows: Sequence[Row]) -> None:
    """Write what changed in rows of one model, which the caller has locked."""
    if not rows:
        return
    model, table = type(rows[0]), _table(type(rows[0]))
    changed: set[str] = set()
    dirty = []
    for row in rows:
        now, before = row.__dict__, row._stored
        # Documents compare by identity, as Python holds True equal to 1.
        if names := [
            name
            for name in table.fields
            if now[name] is not before[name] and (name in table.documents or now[name] != before[name])
        ]:
            changed.update(names)
            dirty.append(row)
    if dirty:
        columns = tuple(sorted(changed))
        _write(_alteration(model, columns), table, (*columns, table.key), dirty)


def _from_json(table: _Table) -> str | None:
    postgresql = connections["default"].vendor == "postgresql"
    return f'json_populate_recordset(NULL::"{table.name}", %s::json)' if postgresql else None


@cache
def _insertion(model: type[Row], names: tuple[str, ...]) -> str:
    table = _table(model)
    source = _from_json(table)
    values = f"SELECT {_listed(names)} FROM {source}" if source else f"VALUES ({_listed(names, '%s')})"
    return f'INSERT INTO "{table.name}" ({_listed(names)}) {values}'


@cache
def _alteration(model: type[Row], names: tuple[str, ...]) -> str:
    table = _table(model)
    if source := _from_json(table):
        assignments = _listed(names, '"{0}" = sent."{0}"')
        match = f'stored."{table.key}" = sent."{table.key}"'
        return f'UPDATE "{table.name}" stored SET {assignments} FROM {source} sent WHERE {match}'
    assignments = _listed(names, '"{0}" = %s')
    return f'UPDATE "{table.name}" SET {assignments} WHERE "{table.key}" = %s'


def _write(statement: str, table: _Table, names: tuple[str, ...], rows: Sequence[Row]) -> None:
    connection = connections["default"]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            records = [{name: row.__dict__[name] for name in names} for row in rows]
            for name in table.documents.intersection(names):
                prepare = table.fields[name].get_prep_value
                for record in records:
                    record[name] = prepare(record[name])
            cursor.execute(statement, [orjson.dumps(records).decode()])
        else:
            savers = [(name, table.fields[name].get_db_prep_save) for name in names]
            cursor.executemany(
                statement, [[save(row.__dict__[name], connection) for name, save in savers] for row in rows]
            )
    for row in rows:
        row._state.adding = False
        row.__dict__.pop("_stored", None)
        row._stored = row.__dict__.copy()
