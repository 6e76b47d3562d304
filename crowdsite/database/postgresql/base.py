"""The PostgreSQL backend."""

import psycopg
from django.conf import settings
from django.db.backends.postgresql import base
from django.db.backends.utils import CursorWrapper

from crowdsite.database.refusals import NotesRefusals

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

    def preparing_cursor(self) -> CursorWrapper:
        """One that sends the values apart from the statement, so that the server keeps its plan."""
        wrapper = self.cursor()
        wrapper.cursor = psycopg.Cursor(self.connection)
        return wrapper
