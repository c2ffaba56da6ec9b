"""A queryset's SQL, kept to be run again. Building and compiling a long filter costs more than running it."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)


class Compiled(Generic[M]):
    """It holds the question and never an answer, so nothing in it goes stale. It cannot follow `select_related`."""

    def __init__(self, rows: "QuerySet[M, Any]") -> None:
        self._model = rows.model
        try:
            self._sql, self._parameters = rows.query.sql_with_params()
        except EmptyResultSet:
            self._sql, self._parameters = "", ()

    def rows(self) -> list[M]:
        return list(self._model._default_manager.raw(self._sql, self._parameters)) if self._sql else []

    def counts(self, *tests: str, parameters: Sequence[Any] = ()) -> tuple[int, ...]:
        """How many rows there are, and then how many pass each test, which is SQL over their columns."""
        if not self._sql:
            return (0,) * (1 + len(tests))
        passing = "".join(f", COUNT(*) FILTER (WHERE {test})" for test in tests)
        adapted = [connection.ops.adapt_unknown_value(value) for value in parameters]
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT COUNT(*){passing} FROM ({self._sql}) found", [*adapted, *self._parameters])
            return tuple(cursor.fetchone())
