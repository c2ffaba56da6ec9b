"""A queryset's SQL, kept to be run again. Building, compiling and planning a long filter cost more than running it."""

from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import QuerySet

from reviewhub.core.rows import Row, rows_from
from reviewhub.core.statements import Prepared

R = TypeVar("R", bound=Row)


class Compiled(Generic[R]):
    """It holds the question and never an answer, so nothing in it goes stale. It cannot follow `select_related`."""

    def __init__(self, rows: "QuerySet[R, Any]") -> None:
        compiler: Any = rows.all().query.get_compiler(DEFAULT_DB_ALIAS)
        try:
            self._sql, self._parameters = compiler.as_sql()
        except EmptyResultSet:
            self._sql, self._parameters = "", ()
        self._model, self._kind = rows.model, str
        self._names = [alias or column.target.attname for column, _, alias in compiler.select]
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        self._converters = [(place, one, column) for place, (some, column) in converters.items() for one in some]

    def planned(self) -> Self:
        """For one that will be run often. Its values are written into it, so the plan that is kept suits them."""
        if self._sql and connection.vendor == "postgresql":
            whole = connection.ops.compose_sql(self._sql, self._parameters)  # type: ignore[attr-defined]
            self._sql, self._parameters, self._kind = whole.replace("%", "%%"), (), Prepared
        return self

    def _run(self, statement: str, *leading: Any) -> list[Any]:
        with connection.cursor() as cursor:
            cursor.execute(self._kind(statement), [*leading, *self._parameters])
            return list(cursor.fetchall())

    def rows(self) -> list[R]:
        """For reading only, with their annotations."""
        return rows_from(self._model, self._names, self._run(self._sql), self._converters) if self._sql else []

    def counts(self, *tests: str, parameters: Sequence[Any] = ()) -> tuple[int, ...]:
        """How many rows there are, and then how many pass each test, which is SQL over their columns."""
        if not self._sql:
            return (0,) * (1 + len(tests))
        passing = "".join(f", COUNT(*) FILTER (WHERE {test})" for test in tests)
        adapted = map(connection.ops.adapt_unknown_value, parameters)
        return tuple(self._run(f"SELECT COUNT(*){passing} FROM ({self._sql}) found", *adapted)[0])
