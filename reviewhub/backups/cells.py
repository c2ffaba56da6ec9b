"""One column's values in a form that SQLite and PostgreSQL share.

Cells are copied as they are stored, past any conversion that a field adds, so a seal over them still holds.
"""

from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias
from uuid import UUID

from django.db import connections, models

Column: TypeAlias = "models.Field[Any, Any]"
Convert = Callable[[Any], Any]

MICROSECOND = timedelta(microseconds=1)
# For each stored type, to JSON and back. Text, whole numbers, JSON (read as text) and addresses need neither.
FORMS: dict[str, tuple[Convert, Convert]] = {
    "BinaryField": (lambda cell: b64encode(cell).decode(), b64decode),
    "BooleanField": (bool, bool),
    "DateField": (date.isoformat, date.fromisoformat),
    "DateTimeField": (datetime.isoformat, datetime.fromisoformat),
    "DecimalField": (str, Decimal),
    # SQLite holds microseconds already.
    "DurationField": (lambda cell: cell if isinstance(cell, int) else cell // MICROSECOND, MICROSECOND.__mul__),
    "FloatField": (repr, float),  # JSON has no infinity.
    "TimeField": (time.isoformat, time.fromisoformat),
    "UUIDField": (str, UUID),
}


def _stored_as(column: Column) -> Column:
    return _stored_as(column.target_field) if isinstance(column, models.ForeignKey) else column


def encoder(column: Column) -> Convert | None:
    connection, stored = connections["default"], _stored_as(column)
    if stored.get_internal_type() not in FORMS:
        return None
    expression = stored.get_col("")
    converters, (encode, _) = connection.ops.get_db_converters(expression), FORMS[stored.get_internal_type()]

    def convert(cell: Any) -> Any:
        for converter in converters:
            cell = converter(cell, expression, connection)
        return encode(cell)

    return convert


def decoder(column: Column) -> Convert | None:
    connection, kind = connections["default"], _stored_as(column).get_internal_type()
    if kind not in FORMS:
        return None
    _, decode = FORMS[kind]
    if connection.vendor == "postgresql":
        return decode
    plain = getattr(models, kind)()
    return lambda cell: plain.get_db_prep_value(decode(cell), connection, prepared=True)


def converted(rows: list[Any], converters: list[Convert | None]) -> list[list[Any]]:
    rows = [list(row) for row in rows]
    for position, convert in enumerate(converters):
        if convert:
            for row in rows:
                if row[position] is not None:
                    row[position] = convert(row[position])
    return rows
