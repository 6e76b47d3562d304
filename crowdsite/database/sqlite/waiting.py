"""Waiting for SQLite's write lock.

SQLite's own pauses grow to 100 ms, and would miss the short gaps that a busy site leaves. So it
gives up almost at once, and the statement, which has then done nothing, is tried again from here.
"""

import sqlite3
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

TRY_MILLISECONDS = 3


def prepare(connection: sqlite3.Connection) -> None:
    connection.execute(f"PRAGMA busy_timeout={TRY_MILLISECONDS}")


def patiently(seconds: float, execute: Callable[..., T], *statement: object) -> T:
    deadline = time.monotonic() + seconds
    while True:
        try:
            return execute(*statement)
        except sqlite3.OperationalError as error:
            if "database is locked" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.001)
