"""Whether there is room to store anything."""

import errno
import math
import shutil
import time

from django.conf import settings

FULL_BYTES = 2**20
RESERVE_BYTES = 50 * 2**20
"""Imports and scrubs leave this much for answers. With less, the disk counts as nearly full."""
REMEMBERED_SECONDS = 15
"""Longer than a participant's page waits before it sends a refused answer again."""
NO_ROOM = {
    "errno": (errno.ENOSPC, errno.EDQUOT, errno.EFBIG),
    # A quota, or a limit on a file's size, reaches SQLite as a write that failed. pysqlite3 does
    # not say which kind of I/O error it was.
    "sqlite_errorname": (
        "SQLITE_FULL",
        "SQLITE_IOERR",
        "SQLITE_IOERR_WRITE",
        "SQLITE_IOERR_SHMSIZE",
    ),
    "sqlstate": ("53100",),
}

_refused_at = -math.inf


def note(error: BaseException | None) -> bool:
    """Whether the error is for want of room. If so, this process takes the disk for full a while.

    The free space alone would miss a quota, and PostgreSQL's own disk.
    """
    global _refused_at
    while error is not None:
        if any(getattr(error, name, None) in codes for name, codes in NO_ROOM.items()):
            _refused_at = time.monotonic()
            return True
        error = error.__cause__
    return False


def is_full() -> bool:
    return time.monotonic() - _refused_at < REMEMBERED_SECONDS or _free() < FULL_BYTES


def has_room(size: int = 0) -> bool:
    """For so many bytes in the data folder, with the reserve left over."""
    return _free() >= size + RESERVE_BYTES


def state() -> str:
    return "full" if is_full() else "ok" if has_room() else "low"


def _free() -> int:
    return shutil.disk_usage(settings.DATA).free
