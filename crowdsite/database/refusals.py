"""Noticing that the database has no room, whoever goes on to handle the error."""

from functools import cached_property
from types import TracebackType

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import DatabaseErrorWrapper

from crowdsite.server import disk


class NotesRefusals(BaseDatabaseWrapper):
    """Django's `execute_wrapper` would miss commits, which is where SQLite writes."""

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _Noting(self)


class _Noting(DatabaseErrorWrapper):
    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if error is not None:
            disk.note(error)
        super().__exit__(kind, error, traceback)
