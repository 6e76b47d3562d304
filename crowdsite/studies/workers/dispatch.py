"""Getting Celery tasks run: by a worker through Redis, or else by the web process's lanes.

A burst of requests for one task and id collapses into one run. No failure here reaches the caller:
the sweep finds whatever work is left over. A request only leaves a note for a thread, so it never
waits for Redis.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

import django
from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection, transaction

from crowdsite.celery import JOB_SECONDS, SCORES_SECONDS, app
from crowdsite.database.sqlite import wal
from crowdsite.server import broker, disk, hangs, interpreter
from crowdsite.server.children import Child
from crowdsite.studies.workers.lanes import REST_SECONDS, Call, Lane

logger = logging.getLogger(__name__)

T = TypeVar("T")

SWEEP, JOB = "studies.sweep", "studies.run_job"
CHILDREN_A_LANE = 2
GUARD_SECONDS = 5
"""If a worker dies with a task, the task can be sent again after this long."""

_lanes: dict[bool, Lane] = {}
"""By whether the task is a job, so that long jobs never hold up the scores."""
_for_parent: list[Call] | None = None
"""In a lane's child, what the present task has sent."""
_one_apart = threading.Lock()


def start_threads() -> None:
    """Web processes call this. Any other process without Redis runs its tasks in line."""
    if not _lanes:
        for is_job in (False, True):
            children = [Child(_prepare_child) for _ in range(CHILDREN_A_LANE)]
            if not (is_job or settings.REDIS_URL):
                children[0].start()  # The first answer need not wait for its imports.
            _lanes[is_job] = Lane(children, _publish_or_run)
        threading.Thread(target=_sweep_for_ever, daemon=True, name="sweep").start()
        hangs.watch_children()


def send(task: str, pk: int) -> None:
    """Have a task run for this id, once the present transaction has committed."""
    transaction.on_commit(lambda: _send(task, pk), robust=True)


def release(task: str, pk: int) -> None:
    """A task calls this as it ends, so that it can be sent again."""
    broker.attempt(lambda: broker.client().delete(_guard(task, pk)))


def apart(function: Callable[..., T], *arguments: object) -> T:
    """Call it and wait. A web process uses a child, whose memory is given back, one at a time."""
    if not _lanes:
        return function(*arguments)
    with _one_apart, closing(Child(_prepare_child)) as child:
        return child.call(function, *arguments, seconds=SCORES_SECONDS)


def _send(task: str, pk: int) -> None:
    if _for_parent is not None:
        _for_parent.append((task, pk))
    elif _lanes:
        _lanes[task == JOB].put((task, pk))
    elif settings.REDIS_URL:
        broker.attempt(lambda: _publish(task, pk))
    else:
        app.tasks[task].apply((pk,))


def _publish_or_run(child: Child, task: str, pk: int) -> None:
    if not broker.attempt(lambda: _publish(task, pk)):
        seconds = JOB_SECONDS if task == JOB else SCORES_SECONDS
        try:
            calls = child.call(_run_in_child, task, pk, seconds=seconds)
        except TimeoutError:
            hangs.note()
            raise
        for call in calls:
            _send(*call)


def _publish(task: str, pk: int) -> None:
    """Unless it is on its way to a worker already."""
    if broker.client().set(_guard(task, pk), 1, nx=True, ex=GUARD_SECONDS):
        # Answers gather meanwhile. With Celery's `countdown` a worker would do the waiting,
        # and take the task however busy it is.
        threading.Timer(REST_SECONDS, broker.attempt, [lambda: _hand_over(task, pk)]).start()


def _hand_over(task: str, pk: int) -> None:
    impatient = {"max_retries": 0, **broker.TIMEOUTS}
    with app.connection_for_write(transport_options=impatient) as to_redis:
        app.send_task(task, (pk,), connection=to_redis, retry=False, ignore_result=True)


def _guard(task: str, pk: int) -> str:
    return f"crowdsite:{task}:{pk}"


def _prepare_child() -> None:
    django.setup()
    interpreter.tune_for_tasks()


def _run_in_child(task: str, pk: int) -> list[Call]:
    global _for_parent
    _for_parent = []
    _run_here(task, pk)
    return _for_parent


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
