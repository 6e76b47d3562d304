"""The SQLite backend."""

from typing import Any

from django.db.backends.sqlite3 import base

from crowdsite.database.refusals import NotesRefusals
from crowdsite.database.sqlite import wal


class DatabaseWrapper(NotesRefusals, base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        wal.prepare(connection)
        return connection
