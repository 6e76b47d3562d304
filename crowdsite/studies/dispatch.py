"""Getting Celery tasks run: by a worker through Redis, or else on threads of this process.

A burst of requests for one task and id collapses into one run. No failure here reaches the caller:
the sweep finds whatever work is left over. A request only leaves a note for a thread, so it never
waits for Redis.
"""

import logging
import threading
import time
from functools import cache
from typing import Any

import redis
from django.conf import settings
from django.db import close_old_connections, transaction
from kombu.exceptions import KombuError

from crowdsite.celery import app

logger = logging.getLogger(__name__)

SWEEP, JOB = "studies.sweep", "studies.run_job"
GATHER_SECONDS = 0.3
"""Between runs for one study, answers gather for at least this long."""
LONGEST_REST = 2.0
GUARD_SECONDS = 5
"""If a worker dies with a task, the task can be sent again after this long."""
REDIS_TIMEOUT = 1.0
REDIS_RETRY_SECONDS = 5
FIRE_AND_FORGET: dict[str, Any] = {"retry": False, "ignore_result": True}


class Lane:
    """Threads that pass tasks on to Redis or else run them, in turn, and no task twice at once."""

    def __init__(self, threads: int) -> None:
        self._change = threading.Condition()
        self._wanted: dict[tuple[str, int], None] = {}
        self._resting_until: dict[tuple[str, int], float] = {}
        for _ in range(threads):
            threading.Thread(target=self._work, daemon=True, name="tasks").start()

    def put(self, task: str, pk: int) -> None:
        with self._change:
            if (task, pk) not in self._wanted:
                self._wanted[task, pk] = None
                self._change.notify()

    def _take(self) -> tuple[str, int]:
        with self._change:
            while True:
                now = time.monotonic()
                self._resting_until = {k: t for k, t in self._resting_until.items() if t > now}
                for key in self._wanted:
                    if key not in self._resting_until:
                        del self._wanted[key]
                        self._resting_until[key] = float("inf")
                        return key
                self._change.wait(0.05 if self._wanted else None)

    def _work(self) -> None:
        while True:
            key = self._take()
            began = time.monotonic()
            if not _publish(*key):
                _run_here(*key)
            # Resting in proportion leaves most of the process to the participants' requests.
            rest = min(max(GATHER_SECONDS, 2 * (time.monotonic() - began)), LONGEST_REST)
            with self._change:
                self._resting_until[key] = time.monotonic() + rest


_lanes: dict[bool, Lane] = {}
_redis_down_until = 0.0


def start_threads() -> None:
    """Web processes call this. Any other process without Redis runs its tasks in line."""
    if not _lanes:
        _lanes.update({is_job: Lane(threads=2) for is_job in (False, True)})
        threading.Thread(target=_sweep_for_ever, daemon=True, name="sweep").start()


def send(task: str, pk: int) -> None:
    """Have a task run for this id, once the present transaction has committed."""
    transaction.on_commit(lambda: _send(task, pk), robust=True)


def release(task: str, pk: int) -> None:
    """A task calls this as it ends, so that it can be sent again."""
    if _redis_is_up():
        try:
            broker().delete(_guard(task, pk))
        except redis.RedisError:
            _note_redis_down()


@cache
def broker() -> redis.Redis:
    return redis.Redis.from_url(
        settings.REDIS_URL, socket_timeout=REDIS_TIMEOUT, socket_connect_timeout=REDIS_TIMEOUT
    )


def _send(task: str, pk: int) -> None:
    if _lanes:
        _lanes[task == JOB].put(task, pk)
    elif settings.REDIS_URL:
        _publish(task, pk)
    else:
        app.tasks[task].apply((pk,))


def _publish(task: str, pk: int) -> bool:
    """Whether Redis has the task now, or had it already."""
    if not _redis_is_up():
        return False
    impatient = {
        "max_retries": 0,
        "socket_timeout": REDIS_TIMEOUT,
        "socket_connect_timeout": REDIS_TIMEOUT,
    }
    try:
        if broker().set(_guard(task, pk), 1, nx=True, ex=GUARD_SECONDS):
            with app.connection_for_write(transport_options=impatient) as connection:
                app.send_task(
                    task, (pk,), connection=connection, countdown=GATHER_SECONDS, **FIRE_AND_FORGET
                )
    except (redis.RedisError, KombuError, OSError):
        _note_redis_down()
        return False
    return True


def _guard(task: str, pk: int) -> str:
    return f"crowdsite:{task}:{pk}"


def _redis_is_up() -> bool:
    return bool(settings.REDIS_URL) and time.monotonic() >= _redis_down_until


def _note_redis_down() -> None:
    global _redis_down_until
    _redis_down_until = time.monotonic() + REDIS_RETRY_SECONDS
    logger.warning("Redis does not answer. Web processes run the tasks until it does.")


def _run_here(task: str, *arguments: int) -> None:
    close_old_connections()
    app.tasks[task].apply(arguments)


def _sweep_for_ever() -> None:
    while True:
        _run_here(SWEEP)
        time.sleep(settings.SWEEP_SECONDS)
