"""Checkpoints of SQLite's write-ahead log that are safe in every version.

Older versions can corrupt the file if one connection starts the log anew just as another begins a
checkpoint: the WAL-reset bug. With those, SQLite's own checkpoints are off, and ours hold the write
lock, so that the two cannot meet. The one that the last connection makes as it closes has the file
to itself. A rollback journal would be safe too, but then each export would hold up all answers.
"""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db.backends.base.base import BaseDatabaseWrapper

from crowdsite.database.sqlite.waiting import patiently

MENDED_FROM = (3, 51, 3)
BACKPORTS = {(3, 44): 6, (3, 50): 7}
PATIENCE = 45.0
"""Seconds for which a slow reader is waited for, with no lock held."""
HOLD_SECONDS = 0.05
"""Writers queue behind a checkpoint, so each try gives readers only this long to finish."""
QUEUE_SECONDS = 2.0


class StillRead(Exception):
    """A reader needs the database as it was before the latest changes."""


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


def empty(database: BaseDatabaseWrapper, waiting: Callable[[], object] = bool) -> bool:
    """Leave nothing in the log that was written before now. False if a reader still needs it."""
    with database.wrap_database_errors, _another(database) as writer:
        return any(_try_emptying(database, writer) for _ in _tries(waiting))


@contextmanager
def all_in_file(database: BaseDatabaseWrapper, waiting: Callable[[], object]) -> Iterator[None]:
    """Within it the main file holds the latest version of every page, and nobody writes.

    It ends with a commit, at which every connection drops the pages that it has cached.
    """
    with database.wrap_database_errors, _another(database) as writer:
        for _ in _tries(waiting):
            if not has_reset_bug():
                _copy_back(database)  # Most of the work, with no lock.
            _write(writer, "BEGIN IMMEDIATE")
            deadline = time.monotonic() + HOLD_SECONDS
            while not (is_whole := _copy_back(database)) and time.monotonic() < deadline:
                time.sleep(HOLD_SECONDS / 10)
            if is_whole:
                yield
                writer.execute("PRAGMA user_version=0")
                writer.commit()
                return
            writer.rollback()
    raise StillRead


def _tries(waiting: Callable[[], object]) -> Iterator[None]:
    deadline, pause = time.monotonic() + PATIENCE, HOLD_SECONDS
    while True:
        yield
        if time.monotonic() + pause > deadline:
            return
        waiting()
        time.sleep(pause)
        pause = min(2 * pause, 1)


def _try_emptying(database: BaseDatabaseWrapper, writer: sqlite3.Connection) -> bool:
    if not has_reset_bug():
        _copy_back(database)
        writer.execute(f"PRAGMA busy_timeout={1000 * HOLD_SECONDS:.0f}")
        return not writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    # TRUNCATE goes on without the write lock if it cannot get it. So here a write follows the
    # checkpoint: it starts the log anew, and cuts it down to itself.
    log = Path(f"{database.settings_dict['NAME']}-wal")
    _write(writer, "PRAGMA user_version=0")  # Or an empty log could not get shorter.
    _write(writer, "PRAGMA user_version=0")
    before = log.stat().st_size
    _checkpoint(database, writer)
    _write(writer, "PRAGMA user_version=0")
    return log.stat().st_size < before


def _checkpoint(database: BaseDatabaseWrapper, writer: sqlite3.Connection) -> None:
    """A connection cannot make one within its own transaction, so it takes two."""
    _write(writer, "BEGIN IMMEDIATE")
    try:
        _copy_back(database)
    finally:
        writer.rollback()


def _copy_back(database: BaseDatabaseWrapper) -> bool:
    """Whether the whole log is now in the main file."""
    with database.cursor() as cursor:
        ((is_busy, logged, copied),) = cursor.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    return not is_busy and logged == copied


def _write(writer: sqlite3.Connection, sql: str) -> None:
    patiently(QUEUE_SECONDS, writer.execute, sql)


def _another(database: BaseDatabaseWrapper) -> "closing[sqlite3.Connection]":
    parameters = {**database.get_connection_params(), "isolation_level": None}
    return closing(database.get_new_connection(parameters))
