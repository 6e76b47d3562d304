"""Getting the right to write, which SQLite gives to one connection at a time."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.db import OperationalError, connection, transaction

_in_this_process = threading.RLock()


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite's writers sleep and try again, so those of one process queue here."""
    with ExitStack() as stack:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            if not _in_this_process.acquire(timeout=settings.LOCK_SECONDS):
                raise OperationalError("The database is locked.")
            stack.callback(_in_this_process.release)
        with transaction.atomic():
            yield
