"""Getting the right to write, which SQLite gives to one connection at a time."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.db import OperationalError, connection, transaction

RETRY_MILLISECONDS = 3
"""SQLite's own pauses grow to 100 ms, and would miss the short gaps that a busy site leaves."""

_in_this_process = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite's writers sleep and try again, so those of one process queue here."""
    with ExitStack() as stack:
        if connection.vendor != "sqlite" or connection.in_atomic_block:
            stack.enter_context(transaction.atomic())
        elif _in_this_process.acquire(timeout=settings.LOCK_SECONDS):
            stack.callback(_in_this_process.release)
            _begin(stack)
        else:
            raise OperationalError("The database is locked.")
        yield


def _begin(stack: ExitStack) -> None:
    connection.ensure_connection()
    sqlite, patience = connection.connection, connection.settings_dict["OPTIONS"]["timeout"]
    deadline = time.monotonic() + patience
    sqlite.execute(f"PRAGMA busy_timeout={RETRY_MILLISECONDS}")
    try:
        while True:
            try:
                return stack.enter_context(transaction.atomic())
            except OperationalError as error:
                if "is locked" not in str(error) or time.monotonic() > deadline:
                    raise
            time.sleep(0.001)
    finally:
        sqlite.execute(f"PRAGMA busy_timeout={1000 * patience:.0f}")
