"""Getting Celery tasks run: by a worker through Redis, or else by the web process's lanes.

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
from django.db import DatabaseError, close_old_connections, connection, transaction
from kombu.exceptions import KombuError

from crowdsite.celery import app
from crowdsite.database.sqlite import wal
from crowdsite.server import disk, interpreter
from crowdsite.studies.workers.lanes import REST_SECONDS, Lane, Parent

logger = logging.getLogger(__name__)

SWEEP, JOB = "studies.sweep", "studies.run_job"
LANE_THREADS = 2
GUARD_SECONDS = 5
"""If a worker dies with a task, the task can be sent again after this long."""
REDIS_TIMEOUT = 1.0
REDIS_RETRY_SECONDS = 5
FIRE_AND_FORGET: dict[str, Any] = {"retry": False, "ignore_result": True}


_lanes: dict[bool, Lane | Parent] = {}
"""By whether the task is a job, so that long jobs never hold up the scores."""
_redis_down_until = 0.0


def start_threads() -> None:
    """Web processes call this. Any other process without Redis runs its tasks in line."""
    if not _lanes:
        scores, jobs = (Lane(LANE_THREADS, _publish, _send) for _ in range(2))
        if not settings.REDIS_URL:
            scores.warm_up()
        _lanes.update({False: scores, True: jobs})
        threading.Thread(target=_sweep_for_ever, daemon=True, name="sweep").start()


def work_for_parent() -> None:
    """The life of a lane's child process."""
    parent = Parent()
    interpreter.tune_for_tasks()
    _lanes.update({False: parent, True: parent})
    parent.serve(_run_here)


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
        _lanes[task == JOB].put((task, pk))
    elif settings.REDIS_URL:
        _publish(task, pk)
    else:
        app.tasks[task].apply((pk,))


def _publish(task: str, pk: int) -> bool:
    """Whether the task is on its way to a worker now, or was already."""
    if not _redis_is_up():
        return False
    try:
        if broker().set(_guard(task, pk), 1, nx=True, ex=GUARD_SECONDS):
            # Answers gather meanwhile. With Celery's `countdown` a worker would do the waiting,
            # and take the task however busy it is.
            threading.Timer(REST_SECONDS, _hand_over, (task, pk)).start()
    except redis.RedisError:
        _note_redis_down()
        return False
    return True


def _hand_over(task: str, pk: int) -> None:
    impatient = {
        "max_retries": 0,
        "socket_timeout": REDIS_TIMEOUT,
        "socket_connect_timeout": REDIS_TIMEOUT,
    }
    try:
        with app.connection_for_write(transport_options=impatient) as to_redis:
            app.send_task(task, (pk,), connection=to_redis, **FIRE_AND_FORGET)
    except (redis.RedisError, KombuError, OSError):
        _note_redis_down()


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
        # Each second, since a busy site adds over 10 MB to SQLite's log in that time.
        for _ in range(settings.SWEEP_SECONDS):
            try:
                wal.keep_short(connection)
            except DatabaseError as error:
                # Another writer is in the way now and then, which is no cause for alarm.
                level = logging.WARNING if disk.is_full() else logging.INFO
                logger.log(level, "A checkpoint was put off: %s", error)
            time.sleep(1)
