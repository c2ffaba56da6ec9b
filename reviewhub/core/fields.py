"""Column types that several apps use."""

from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import orjson
from django.db import models

if TYPE_CHECKING:
    _Field = models.Field[Any, Any]
    _CharField = models.CharField[str, str]
else:
    _Field, _CharField = models.Field, models.CharField


class DocumentField(_Field):
    """JSON kept as text, because jsonb reorders keys and rewrites numbers.

    Replace a document to change it: `rows.update` does not notice one that was changed in place.
    """

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else orjson.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else orjson.dumps(value).decode()

    as_input = get_prep_value

    def value_to_string(self, obj: models.Model) -> Any:
        return self.value_from_object(obj)


class DigestField(_Field):
    """Hexadecimal in Python, and stored as the bytes that it spells."""

    def get_internal_type(self) -> str:
        return "BinaryField"

    def from_db_value(self, value: bytes | None, expression: Any, connection: Any) -> str | None:
        return None if value is None else value.hex()

    def get_prep_value(self, value: Any) -> bytes | None:
        return None if value is None else bytes.fromhex(value)

    def as_input(self, value: str | None) -> str | None:
        """As PostgreSQL reads it from text."""
        return None if value is None else rf"\x{value}"


class KeyField(_CharField):
    """A key that is only ever matched whole. PostgreSQL compares it as bytes, and Django adds no index for LIKE."""

    def db_type(self, connection: Any) -> str | None:
        if connection.vendor == "postgresql":
            return f'character varying({self.max_length}) COLLATE "C"'
        return super().db_type(connection)

    def cast_db_type(self, connection: Any) -> str | None:
        return super().db_type(connection)


# For a link to a row that is never deleted. A constraint would make every writer share a lock on that one row.
LASTING: dict[str, Any] = {"on_delete": models.PROTECT, "db_constraint": False, "db_index": False, "related_name": "+"}


def where_set(*fields: str, name: str, present: str | None = None) -> models.Index:
    """An index over only those rows that have a value, which both databases use for any comparison on it."""
    return models.Index(fields=fields, name=name, condition=models.Q(**{f"{present or fields[0]}__isnull": False}))


def choices(members: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(member.value, member.value.replace("_", " ").capitalize()) for member in members]
