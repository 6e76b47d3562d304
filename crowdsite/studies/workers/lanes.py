"""A web process's stand-in for a Celery queue and its workers.

Python runs one thread at a time, so the sums go to child processes, where they hold up no request.
"""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from crowdsite.server.children import Child

logger = logging.getLogger(__name__)

Call: TypeAlias = tuple[str, int]
"""A task's name, and the id that it gets."""

REST_SECONDS = 0.2
"""Between runs for one study, answers gather for this long."""


class Lane:
    """Calls take turns at a few children. A burst of one call collapses into one run."""

    def __init__(self, children: Sequence[Child], run: Callable[[Child, str, int], None]) -> None:
        self._run = run
        self._change = threading.Condition()
        self._wanted: dict[Call, None] = {}
        self._resting_until: dict[Call, float] = {}
        self._idle = list(children)
        self._last_child: dict[Call, Child] = {}
        for _ in children:
            threading.Thread(target=self._work, daemon=True, name="tasks").start()

    def put(self, call: Call) -> None:
        with self._change:
            if call not in self._wanted:
                self._wanted[call] = None
                self._change.notify()

    def _take(self) -> tuple[Call, Child]:
        with self._change:
            while True:
                now = time.monotonic()
                self._resting_until = {k: t for k, t in self._resting_until.items() if t > now}
                if call := next((c for c in self._wanted if c not in self._resting_until), None):
                    break
                self._change.wait(REST_SECONDS / 4 if self._wanted else None)
            del self._wanted[call]
            self._resting_until[call] = math.inf
            # The one that has this study's log in memory, or else the one that ran last.
            warm = self._last_child.get(call)
            child = self._last_child[call] = warm if warm and warm in self._idle else self._idle[0]
            self._idle.remove(child)
            return call, child

    def _work(self) -> None:
        while True:
            call, child = self._take()
            try:
                self._run(child, *call)
            except Exception:
                logger.exception("The task %s was not run to its end. It will be again.", call[0])
            with self._change:
                self._idle.insert(0, child)
                self._resting_until[call] = time.monotonic() + REST_SECONDS
