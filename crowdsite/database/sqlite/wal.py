"""Checkpoints of SQLite's write-ahead log that are safe in every version.

Older versions can corrupt the file if one connection starts the log anew just as another begins a
checkpoint: the WAL-reset bug. With those, SQLite's own checkpoints are off, and ours hold the write
lock, so that the two cannot meet. The one that the last connection makes as it closes has the file
to itself. A rollback journal would be safe too, but then each export would hold up all answers.
"""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from django.db.backends.base.base import BaseDatabaseWrapper

MENDED_FROM = (3, 51, 3)
BACKPORTS = {(3, 44): 6, (3, 50): 7}
PATIENCE = 2.0
"""Seconds. Writers queue behind a checkpoint, so it must not wait long for a slow reader."""


def has_reset_bug() -> bool:
    major, minor, patch = version = sqlite3.sqlite_version_info
    return version < MENDED_FROM and patch < BACKPORTS.get((major, minor), patch + 1)


def prepare(connection: sqlite3.Connection) -> None:
    if has_reset_bug():
        connection.execute("PRAGMA wal_autocheckpoint=0")
        connection.execute("PRAGMA journal_size_limit=0")  # `empty` relies on it.


def keep_short(database: BaseDatabaseWrapper) -> None:
    """Call it every second or so. It stands in for SQLite's own checkpoints where they are off."""
    if database.vendor == "sqlite" and has_reset_bug():
        with database.wrap_database_errors, _another(database) as writer:
            _checkpoint(database, writer)


def empty(database: BaseDatabaseWrapper) -> bool:
    """Leave nothing in the log that was written before now. False if a reader still needs it."""
    with database.wrap_database_errors, _another(database) as writer:
        if not has_reset_bug():
            return not writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        # TRUNCATE goes on without the write lock if it cannot get it. So here a write follows the
        # checkpoint: it starts the log anew, and cuts it down to itself.
        log = Path(f"{database.settings_dict['NAME']}-wal")
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            writer.execute("PRAGMA user_version=0")  # Or an empty log could not get shorter.
            writer.execute("PRAGMA user_version=0")
            before = log.stat().st_size
            _checkpoint(database, writer)
            writer.execute("PRAGMA user_version=0")
            if log.stat().st_size < before:
                return True
            time.sleep(PATIENCE / 20)
        return False


def _checkpoint(database: BaseDatabaseWrapper, writer: sqlite3.Connection) -> None:
    """A connection cannot make one within its own transaction, so it takes two."""
    writer.execute("BEGIN IMMEDIATE")
    try:
        with database.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    finally:
        writer.rollback()


def _another(database: BaseDatabaseWrapper) -> "closing[sqlite3.Connection]":
    options = {**database.get_connection_params(), "timeout": PATIENCE, "isolation_level": None}
    return closing(database.get_new_connection(options))
