"""SQLite, from the pysqlite3 package where that brings a newer one than Python's own.

Django loads this package before its own backend, in every process that uses the database.
"""

import sys
from contextlib import suppress
from importlib import import_module


def _prefer_newer() -> None:
    """For the whole process: two copies of SQLite in one would undo each other's file locks."""
    packaged = import_module("pysqlite3")
    with suppress(ImportError):  # Python can be built without SQLite.
        if import_module("sqlite3").sqlite_version_info >= packaged.sqlite_version_info:
            return
    sys.modules.update({"sqlite3": packaged, "sqlite3.dbapi2": packaged.dbapi2})


with suppress(ImportError):  # It has no wheel for some platforms.
    _prefer_newer()
