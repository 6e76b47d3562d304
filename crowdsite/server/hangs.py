"""Ending workers that hang, and telling the site's other processes of it."""

import logging
import os
import signal
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

logger = logging.getLogger(__name__)

STOPPED_SECONDS = 5
"""A stopped worker may hold the database's lock, and writers wait for that longer than this."""
TOLD_SECONDS = 15 * 60


def watch_children() -> None:
    """End any child of this process that stays stopped. Its pool then starts another.

    A task's deadline would take minutes, and in Celery never begins for a child that was idle.
    """
    if hasattr(os, "waitid"):  # Not on Windows, nor on macOS before Python 3.13.
        threading.Thread(target=_watch, daemon=True, name="hangs").start()


def note() -> None:
    """In a file, since the worker may have hung with the database locked."""
    with suppress(OSError):
        _marker().touch()


def latest() -> datetime | None:
    """When a hung worker was last replaced, if that is still news."""
    with suppress(OSError):
        if time.time() - (at := _marker().stat().st_mtime) < TOLD_SECONDS:
            return datetime.fromtimestamp(at, UTC)
    return None


def _marker() -> Path:
    return Path(settings.DATA) / "worker-replaced"


def _watch() -> None:
    # Looks are counted, and not the time: this process may have been stopped along with it.
    looks: dict[int, int] = {}
    while True:
        time.sleep(1)
        with suppress(ChildProcessError):  # There is no child.
            while news := os.waitid(os.P_ALL, 0, os.WSTOPPED | os.WCONTINUED | os.WNOHANG):
                looks.pop(news.si_pid, None)
                if news.si_code == os.CLD_STOPPED:
                    looks[news.si_pid] = 0
        looks = {pid: count + 1 for pid, count in looks.items() if count < STOPPED_SECONDS}
        for pid in (pid for pid, count in looks.items() if count == STOPPED_SECONDS):
            _end(pid)


def _end(pid: int) -> None:
    with suppress(ChildProcessError, ProcessLookupError):
        # This raises if it has gone meanwhile, and its id may be another's.
        if not os.waitid(os.P_PID, pid, os.WCONTINUED | os.WNOHANG):
            logger.error("A worker has stopped, and is replaced. Its task will be run again.")
            note()
            os.kill(pid, signal.SIGKILL)
