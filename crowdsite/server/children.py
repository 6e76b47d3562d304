"""Calling functions in a child process, with a deadline. Free of Django."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from multiprocessing.process import AuthenticationString  # type: ignore[attr-defined]
from typing import Any, TypeVar

from pebble import ProcessPool

from crowdsite.server import interpreter

T = TypeVar("T")

SPAWN: Any = multiprocessing.get_context("spawn")
"""A fork would copy the locks that other threads hold, and the database connections."""


class Child:
    """A pool of one process, so that a caller can come back to what it left in memory there."""

    def __init__(self, prepare: Callable[[], None] | None = None) -> None:
        """Each new process calls `prepare` first."""
        self._prepare = prepare
        self._pool: ProcessPool | None = None

    def start(self) -> ProcessPool:
        """Unless it is running already."""
        if self._pool is None or not self._pool.active:
            self.close()
            interpreter.limit_threads()
            # Python denies children to a daemonic process, such as a Celery worker's, for fear of
            # orphans. Celery also keeps the key in a class that Python cannot pass on.
            this: Any = multiprocessing.current_process()
            this._config.update(daemon=False, authkey=AuthenticationString(this.authkey))
            self._pool = ProcessPool(1, initializer=_begin, initargs=[self._prepare], context=SPAWN)
            _ = self._pool.active  # Asking starts it.
        return self._pool

    def call(self, function: Callable[..., T], *arguments: object, seconds: float) -> T:
        """Raises what the function does, or TimeoutError. The next call then gets a new process."""
        try:
            # Pebble's own timeout would miss a process that hangs before it takes the call.
            return self.start().schedule(function, arguments).result(seconds)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()


def _begin(prepare: Callable[[], None] | None) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if prepare:
        prepare()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)  # Any task may be cut off.
