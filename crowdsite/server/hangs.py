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
    last, looks = None, 0
    while True:
        time.sleep(1)
        stopped = _stopped_child()
        last, looks = stopped, looks + 1 if stopped == last else 1
        if stopped and looks >= STOPPED_SECONDS:
            logger.error("A worker has stopped, and is replaced. Its task will be run again.")
            note()
            with suppress(ProcessLookupError):
                os.kill(stopped, signal.SIGKILL)


def _stopped_child() -> int | None:
    with suppress(ChildProcessError):
        if found := os.waitid(os.P_ALL, 0, os.WSTOPPED | os.WNOHANG | os.WNOWAIT):
            return found.si_pid
    return None
