"""PostgreSQL through a pool that recovers at once from a restart of the server."""

import selectors
import time
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base, schema
from psycopg.types.datetime import TimestamptzLoader

from reviewhub.core.statements import Prepared

# Statements are prepared once, often while a table is still tiny. The scan that is cheapest then would be kept as the
# table grows, and every frequent query has an index. JIT would fire on the penalty that this setting adds.
PLANNING = "SET enable_seqscan = off; SET jit = off"
# What is read after a lock must be current, and Django leaves the level to the server.
ISOLATION = "SET default_transaction_isolation = 'read committed'"
# A process that freezes inside a transaction, or whose machine is gone, would hold its locks for hours.
ABANDONING = "SET idle_in_transaction_session_timeout = {milliseconds}"
# In the same way a query would wait for hours on a server that is gone. A slow query is not affected.
KEEPALIVE = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3, "tcp_user_timeout": 25_000}
WIDTHS = {"bigint": 8, "double precision": 8, "timestamp with time zone": 8, "integer": 4, "smallint": 2}


class Cursor(base.ServerBindingCursor):
    def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
        return super().execute(query, params, **options | {"prepare": isinstance(query, Prepared)})  # type: ignore[misc]


class SchemaEditor(schema.DatabaseSchemaEditor):
    def table_sql(self, model: Any) -> Any:
        """The widest columns come first, so that no row is padded to align them."""
        declared = model._meta.local_fields
        model._meta.local_fields = sorted(declared, key=lambda field: -WIDTHS.get(field.db_type(self.connection), 0))
        try:
            return super().table_sql(model)
        finally:
            model._meta.local_fields = declared


def _needs_no_check(connection: Any) -> bool:
    """It was checked within a second, and the server has not since written to it, as it does when it stops."""
    if time.monotonic() < getattr(connection, "trusted_until", 0):
        with selectors.DefaultSelector() as selector:
            selector.register(connection.fileno(), selectors.EVENT_READ)
            return not selector.select(0)
    connection.trusted_until = time.monotonic() + 1
    return False


class DatabaseWrapper(base.DatabaseWrapper):
    SchemaEditorClass = SchemaEditor

    def get_connection_params(self) -> dict[str, Any]:
        return {**KEEPALIVE, **super().get_connection_params(), "cursor_factory": Cursor}

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = super().create_cursor(name)
        # Django reads each time in Python, to give it a zone. The session is in UTC, so psycopg's C gives the same.
        cursor.adapters.register_loader("timestamptz", TimestamptzLoader)
        return cursor

    def _configure_connection(self, connection: Any) -> bool:
        abandoning = ABANDONING.format(milliseconds=round(2000 * max(settings.LEASE_SECONDS, 5)))
        connection.execute(f"{PLANNING}; {ISOLATION}; {abandoning}")
        return bool(super()._configure_connection(connection))  # type: ignore[misc]

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        if not self.pool or _needs_no_check(connection):
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            # The pool's own health check backs off after each dead connection, and a restart kills all ten.
            self.pool.putconn(connection)
            self.pool.check()
            return super().get_new_connection(conn_params)
        return connection
