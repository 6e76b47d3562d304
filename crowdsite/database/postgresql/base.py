"""The PostgreSQL backend."""

import math
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base

from crowdsite.database.refusals import NotesRefusals

STATEMENTS = 100
"""As many as psycopg keeps prepared."""
TRUSTED_SECONDS = 0.2
"""No server restarts this quickly."""
# What the `options` of DATABASE_URL have set has the source "client", and stands.
CONFIGURE = """
    SELECT set_config(name, wanted, false)
    FROM unnest(%s::text[], %s::text[]) AS ours (name, wanted) JOIN pg_settings USING (name)
    WHERE source != 'client'
"""


class DatabaseWrapper(NotesRefusals, base.DatabaseWrapper):
    def init_connection_state(self) -> None:
        """By a statement, since PgBouncer refuses a connection that brings startup options."""
        super().init_connection_state()
        self._checked_at = -math.inf
        # psycopg knows a statement again only if it is the very same string.
        self._prepared = lru_cache(STATEMENTS)(lambda sql: (psycopg.Cursor(self.connection), sql))
        wanted = {
            "jit": "off",
            "lock_timeout": f"{settings.LOCK_SECONDS}s",
            # Within a minute, the server gives up on a machine that has vanished, and its locks.
            "tcp_keepalives_idle": "20",
            "tcp_keepalives_interval": "10",
            "tcp_keepalives_count": "3",
        }
        with self.connection.cursor() as cursor:
            cursor.execute(CONFIGURE, [list(wanted), list(wanted.values())])

    def run_often(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Run a statement that will come again, and give any rows.

        It keeps a cursor of its own, which remembers how to convert its columns, and which sends
        the values apart from the statement, so that the server keeps its plan.
        """
        wrapper = self.cursor()
        wrapper.cursor, sql = self._prepared(sql)
        wrapper.execute(sql, values)
        return [] if wrapper.cursor.rownumber is None else wrapper.cursor.fetchall()

    def is_usable(self) -> bool:
        """Django asks before each request, which a busy site can do without."""
        now = time.monotonic()
        if self.errors_occurred or now - self._checked_at > TRUSTED_SECONDS:
            self._checked_at = now
            return super().is_usable()
        return not self.connection.closed
