"""Read and write many rows in one statement.

The ORM compiles each statement anew and `bulk_update` writes a CASE for every cell, which together cost more than all
of ReviewHub's own rules. The few statements that every case passes through are therefore written once, here.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import compress
from operator import attrgetter, is_not, itemgetter
from typing import Any, Self, TypeVar

import orjson
from django.db import connections, models
from django.db.models.base import ModelState

from reviewhub.core.fields import DigestField, DocumentField
from reviewhub.core.statements import Prepared

BINARY = 1  # psycopg reads binary times in C, and text ones through a Python loader of Django's.

Converters = list[tuple[int, Callable[..., Any], Any]]  # The place of a cell, a converter, and its column.


class Row(models.Model):
    """A model that remembers what it was read with, so that only changed columns are written."""

    _stored: Sequence[Any]  # In the order of its columns.

    class Meta:
        abstract = True

    def __init__(self, *args: Any, **cells: Any) -> None:
        fixed, made = _defaults(type(self))
        if args or not cells.keys() <= fixed.keys():
            super().__init__(*args, **cells)
        else:  # Plain columns need none of the descriptors and signals, which take ten times as long.
            self.__dict__.update(fixed, **cells, _state=ModelState())
            for name, make in made:
                if name not in cells:
                    self.__dict__[name] = make()

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any], **more: Any) -> Self:
        return cls._as_read(field_names, tuple(values))

    def note_written(self, **cells: Any) -> None:
        """Take on values that another statement has stored, so that they are not written again."""
        self.__dict__.update(cells)
        self._stored = [cells.get(name, old) for name, old in zip(_table(type(self)).fields, self._stored, strict=True)]

    @classmethod
    def _as_read(cls, names: Collection[str], cells: Sequence[Any]) -> Self:
        row, state = cls.__new__(cls), ModelState()
        state.adding, state.db = False, "default"
        row.__dict__ = dict(zip(names, cells, strict=True))
        row._stored, row._state = cells, state
        return row


R = TypeVar("R", bound=Row)


@cache
def _defaults(model: type[Row]) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    fields = model._meta.concrete_fields
    made = [(field.attname, field.get_default) for field in fields if field.has_default() and callable(field.default)]
    return {field.attname: field.get_default() for field in fields}, made


@dataclass(frozen=True)
class _Table:
    name: str
    key: str
    fields: dict[str, "models.Field[Any, Any]"]
    documents: frozenset[str]
    converters: Converters
    cells_of: Callable[[dict[str, Any]], Sequence[Any]]
    on_postgresql: bool

    def among(self, column: str, values: Collection[Any], *, as_bytes: bool = False) -> tuple[str, Sequence[Any]]:
        """A test for the column, and its parameters."""
        listed = list(map(bytes.fromhex, values) if as_bytes else values)
        if len(listed) == 1:
            return f"{column} = %s", listed
        if self.on_postgresql:
            return f"{column} = ANY(%s)", [listed]
        if as_bytes:  # JSON cannot carry them.
            return f"{column} IN ({', '.join(['%s'] * len(listed))})", listed
        return f"{column} IN (SELECT value FROM json_each(%s))", [orjson.dumps(listed).decode()]

    @property
    def from_json(self) -> str:
        return f'json_populate_recordset(NULL::"{self.name}", %s::json)'


@cache
def _table(model: type[Row]) -> _Table:
    connection, meta = connections["default"], model._meta
    fields = {field.attname: field for field in meta.concrete_fields}
    converters = [
        (place, convert, column)
        for place, column in enumerate(field.get_col(meta.db_table) for field in fields.values())
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    documents = frozenset(name for name, field in fields.items() if isinstance(field, DocumentField))
    on_postgresql = connection.vendor == "postgresql"
    return _Table(meta.db_table, meta.pk.attname, fields, documents, converters, itemgetter(*fields), on_postgresql)


def _listed(names: Iterable[str], pattern: str = '"{0}"') -> str:
    return ", ".join(map(pattern.format, names))


def fetch(model: type[R], column: str, values: Collection[Any], *, lock: bool = False) -> list[R]:
    """The rows whose `column` is among `values`, by primary key, which is also the order that they are locked in."""
    if not values:
        return []
    connection, table = connections["default"], _table(model)
    test, parameters = table.among(f'"{column}"', values, as_bytes=isinstance(table.fields[column], DigestField))
    with connection.cursor() as cursor:
        if table.on_postgresql:
            cursor.cursor.format = BINARY
        cursor.execute(_selection(model, test, lock), parameters)
        records = cursor.fetchall()
    rows = rows_from(model, table.fields, records, table.converters)
    # Sorted here, as ORDER BY would tempt the planner to walk the primary key instead of the column's index.
    return sorted(rows, key=attrgetter(table.key))


def rows_from(model: type[R], names: Collection[str], records: Iterable[Any], converters: Converters) -> list[R]:
    connection, rows = connections["default"], []
    for record in records:
        cells = list(record)
        for place, convert, column in converters:
            if (cell := cells[place]) is not None:
                cells[place] = convert(cell, column, connection)
        rows.append(model._as_read(names, cells))
    return rows


@lru_cache(1000)
def _selection(model: type[Row], test: str, lock: bool) -> str:
    table = _table(model)
    locking = f' ORDER BY "{table.key}" FOR NO KEY UPDATE' if lock and table.on_postgresql else ""
    return Prepared(f'SELECT {_listed(table.fields)} FROM "{table.name}" WHERE {test}{locking}')


def allocate_ids(model: type[Row], count: int) -> list[int]:
    """Primary keys for rows that others must point at before they are written. Call it inside a transaction."""
    if not count:
        return []
    connection, table = connections["default"], _table(model)
    with connection.cursor() as cursor:
        if table.on_postgresql:
            statement = f"SELECT nextval('{table.name}_id_seq') FROM generate_series(1, %s::integer)"
            cursor.execute(Prepared(statement), [count])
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


def insert(*batches: Sequence[Row]) -> None:
    """Each batch holds rows of one model. Keys that the database makes are not read back."""
    _execute(_insertions(batches))


def update(*batches: Sequence[Row]) -> None:
    """Write what changed. Each batch holds rows of one model, which the caller has locked."""
    _execute(_alterations(batches))


def write(read: Iterable[Sequence[Row]], new: Iterable[Sequence[Row]]) -> None:
    """As `update` and then `insert`."""
    alterations, insertions = _alterations(read), _insertions(new)
    # The parts of one statement run in no fixed order, and changing a row may free the key that a new one takes.
    if {part.table.name for part in alterations}.isdisjoint(part.table.name for part in insertions):
        _execute(alterations + insertions)
    else:
        _execute(alterations)
        _execute(insertions)


def _insertions(batches: Iterable[Sequence[Row]]) -> list["_Write"]:
    writes = []
    for rows in filter(None, batches):
        model, table = type(rows[0]), _table(type(rows[0]))
        names = tuple(name for name in table.fields if name != table.key or rows[0].pk is not None)
        writes.append(_Write(_insertion(model, names), table, names, rows))
    return writes


def _alterations(batches: Iterable[Sequence[Row]]) -> list["_Write"]:
    writes = []
    for rows in filter(None, batches):
        model, table = type(rows[0]), _table(type(rows[0]))
        changes = [(row, names) for row in rows if (names := _changed(row, table))]
        if changes:
            columns = tuple(sorted({name for _, names in changes for name in names}))
            dirty = [row for row, _ in changes]
            # Naming the keys keeps PostgreSQL on the index, whatever size it takes the JSON to be.
            test, keys = table.among(f'stored."{table.key}"', [row.__dict__[table.key] for row in dirty])
            writes.append(_Write(_alteration(model, columns, test), table, (*columns, table.key), dirty, keys))
    return writes


def _changed(row: Row, table: _Table) -> list[str]:
    now, before = table.cells_of(row.__dict__), row._stored
    replaced = compress(zip(table.fields, now, before, strict=True), map(is_not, now, before))
    # Documents compare by identity, as Python holds True equal to 1.
    return [name for name, new, old in replaced if name in table.documents or new != old]


@cache
def _insertion(model: type[Row], names: tuple[str, ...]) -> str:
    table = _table(model)
    listed = _listed(names)
    values = f"SELECT {listed} FROM {table.from_json}" if table.on_postgresql else f"VALUES ({_listed(names, '%s')})"
    return f'INSERT INTO "{table.name}" ({listed}) {values}'


@cache
def _alteration(model: type[Row], names: tuple[str, ...], test: str) -> str:
    table = _table(model)
    if table.on_postgresql:
        assignments = _listed(names, '"{0}" = sent."{0}"')
        match = f'stored."{table.key}" = sent."{table.key}" AND {test}'
        return f'UPDATE "{table.name}" stored SET {assignments} FROM {table.from_json} sent WHERE {match}'
    assignments = _listed(names, '"{0}" = %s')
    return f'UPDATE "{table.name}" SET {assignments} WHERE "{table.key}" = %s'


@dataclass
class _Write:
    statement: str
    table: _Table
    names: tuple[str, ...]
    rows: Sequence[Row]
    keys: Sequence[Any] = ()

    def as_json(self) -> str:
        cells_of, inputs = itemgetter(*self.names), _inputs(type(self.rows[0]), self.names)
        records = [dict(zip(self.names, cells_of(row.__dict__), strict=True)) for row in self.rows]
        for name, as_input in inputs:
            for record in records:
                record[name] = as_input(record[name])
        return orjson.dumps(records).decode()


@cache
def _inputs(model: type[Row], names: tuple[str, ...]) -> list[tuple[str, Callable[[Any], Any]]]:
    fields = ((name, _table(model).fields[name]) for name in names)
    return [(name, field.as_input) for name, field in fields if isinstance(field, DocumentField | DigestField)]


@cache
def _as_one(*statements: str) -> str:
    earlier = ", ".join(f"part_{number} AS ({statement})" for number, statement in enumerate(statements[:-1]))
    return Prepared(f"WITH {earlier} {statements[-1]}" if earlier else statements[-1])


def _execute(writes: Sequence[_Write]) -> None:
    if not writes:
        return
    connection = connections["default"]
    with connection.cursor() as cursor:
        if writes[0].table.on_postgresql:
            parameters = [parameter for part in writes for parameter in (part.as_json(), *part.keys)]
            cursor.execute(_as_one(*(part.statement for part in writes)), parameters)
        else:
            for part in writes:
                savers = [(name, part.table.fields[name].get_db_prep_save) for name in part.names]
                records = [[save(cells[name], connection) for name, save in savers] for cells in map(vars, part.rows)]
                cursor.executemany(part.statement, records)
    for part in writes:
        for row in part.rows:
            row._state.adding = False
            row._stored = part.table.cells_of(row.__dict__)
