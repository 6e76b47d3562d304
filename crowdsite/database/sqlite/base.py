"""The SQLite backend."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.db.backends.sqlite3 import base

from crowdsite.database.refusals import NotesRefusals
from crowdsite.database.sqlite import waiting, wal


class DatabaseWrapper(NotesRefusals, base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        wal.prepare(connection)
        waiting.prepare(connection)
        return connection

    def create_cursor(self, name: object = None) -> Any:
        return self._cursor_of(_PatientCursor)

    def _cursor_of(self, kind: type["_PatientCursor"]) -> Any:
        cursor = self.connection.cursor(kind)
        cursor.patience = self.settings_dict["OPTIONS"]["timeout"]
        return cursor

    def close_if_unusable_or_obsolete(self) -> None:
        """Django asks around each request, and several may share a transaction."""
        if not self.in_atomic_block:
            super().close_if_unusable_or_obsolete()

    def run_often(self, sql: str, values: Sequence[Any]) -> list[Any]:
        """Run a statement that will come again, and give any rows."""
        wrapper = self.cursor()
        wrapper.cursor = self._cursor_of(_RememberingCursor)
        wrapper.execute(sql, values)
        with self.wrap_database_errors:
            return list(wrapper.cursor.fetchall())


class _PatientCursor(base.SQLiteCursorWrapper):
    """`executemany` cannot be tried again. It belongs in a transaction, which has the lock."""

    patience: float

    def execute(self, query: str, params: Any = None) -> Any:
        return waiting.patiently(self.patience, super().execute, query, params)


class _RememberingCursor(_PatientCursor):
    """Django's searches each statement for its placeholders anew."""

    def convert_query(self, query: str, **_: object) -> str:
        return _with_question_marks(query)


@lru_cache(maxsize=256)
def _with_question_marks(sql: str) -> str:
    return sql.replace("%s", "?")
