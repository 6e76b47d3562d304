"""Whose request a web process serves next."""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

T = TypeVar("T")
Call: TypeAlias = tuple[Callable[[], Any], Future[Any]]


class Turns:
    """A pool of threads at which queues take turns, however long each is.

    The calls of one queue run one at a time, in order. The threads do not hold up the exit.
    """

    def __init__(self, threads: int, name: str) -> None:
        self._lock = threading.Lock()
        self._queues: dict[Hashable, deque[Call]] = {}
        self._ready: SimpleQueue[Hashable] = SimpleQueue()
        for _ in range(threads):
            threading.Thread(target=self._work, daemon=True, name=name).start()

    def submit(self, function: Callable[[], T], queue: Hashable = None) -> Future[T]:
        """By default, in a queue of its own."""
        future: Future[T] = Future()
        queue = future if queue is None else queue
        with self._lock:
            if queue not in self._queues:
                self._queues[queue] = deque()
                self._ready.put(queue)
            self._queues[queue].append((function, future))
        return future

    def _work(self) -> None:
        while True:
            self._take_turn(self._ready.get())

    def _take_turn(self, queue: Hashable) -> None:
        with self._lock:
            function, future = self._queues[queue].popleft()
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except BaseException as error:
                future.set_exception(error)
        with self._lock:
            if self._queues[queue]:
                self._ready.put(queue)
            else:
                del self._queues[queue]
