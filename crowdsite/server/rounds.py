"""Participants' requests on SQLite, served in rounds that share one commit.

No reply leaves before its round's commit. If anything fails, nothing of the round is stored, and
each of its requests is served again on its own.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from typing import Generic, TypeVar

from django.db import close_old_connections, connection, transaction

from crowdsite.server.turns import Turns
from crowdsite.server.writers import writing

T = TypeVar("T")

REQUESTS = 8
"""The most in a round. Other writers wait for its end, and a small study for that of the next."""
YIELD_SECONDS = 0.05
"""The event loop stands still for a round, up to this long. Side by side, it and the thread would
pass Python's global lock to and fro at each statement, which slows both."""
LOOP_STEPS = 6
"""Between rounds: enough for the loop to send the replies, and to read the new requests."""


class Rounds(Generic[T]):
    """Queues take turns for the places in a round, however long each is."""

    def __init__(self, has_failed: Callable[[T], bool]) -> None:
        self._has_failed = has_failed
        self._thread = Turns(1, "participants")
        self._queues: dict[Hashable, deque[tuple[Callable[[], T], asyncio.Future[T]]]] = {}
        self._running: asyncio.Task[None] | None = None

    def submit(self, call: Callable[[], T], queue: Hashable) -> asyncio.Future[T]:
        future: asyncio.Future[T] = asyncio.Future()
        self._queues.setdefault(queue, deque()).append((call, future))
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(self._run())
        return future

    async def _run(self) -> None:
        while self._queues:
            calls, futures = zip(*self._next_round(), strict=True)
            served = self._thread.submit(partial(self._serve, calls))
            wait([served], YIELD_SECONDS)
            results = served.result() if served.done() else await asyncio.wrap_future(served)
            for future, result in zip(futures, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
            for _ in range(LOOP_STEPS):
                await asyncio.sleep(0)

    def _next_round(self) -> list[tuple[Callable[[], T], asyncio.Future[T]]]:
        chosen: list[tuple[Callable[[], T], asyncio.Future[T]]] = []
        while self._queues and len(chosen) < REQUESTS:
            name = next(iter(self._queues))
            queue = self._queues.pop(name)
            chosen.append(queue.popleft())
            if queue:
                self._queues[name] = queue
        return chosen

    def _serve(self, calls: Sequence[Callable[[], T]]) -> Sequence[T | Exception]:
        if len(calls) > 1:
            with suppress(Exception):  # It shows again, in the request that it belongs to.
                close_old_connections()
                with writing():
                    return [self._sharing(call) for call in calls]
        return [_alone(call) for call in calls]

    def _sharing(self, call: Callable[[], T]) -> T:
        result = call()
        # SQLite itself rolls back after some errors, and a later COMMIT then says nothing.
        is_lost = transaction.get_rollback() or not connection.connection.in_transaction
        if is_lost or self._has_failed(result):
            raise transaction.TransactionManagementError("The round cannot be stored.")
        return result


def _alone(call: Callable[[], T]) -> T | Exception:
    try:
        return call()
    except Exception as error:
        return error
