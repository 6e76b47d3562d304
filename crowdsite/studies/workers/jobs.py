"""Long work, kept as rows so that it shows progress and outlives a crash."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeAlias

from django.core.exceptions import ObjectDoesNotExist
from django.db import DatabaseError, InterfaceError
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadField, BadInput
from crowdsite.server import disk
from crowdsite.server.logs import describe
from crowdsite.simulator import Progress
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import dispatch

logger = logging.getLogger(__name__)

Work: TypeAlias = Callable[[Job, Progress], Plain]

PRESUMED_DEAD = timedelta(minutes=2)
"""A running job that has reported no progress for this long is started again."""
MAX_ATTEMPTS = 3
REPORT_SECONDS = 0.5
HURRY_SECONDS = 0.4
"""A request does this much of a job itself, so that a small one needs no worker."""
PLAN = "plan"
RETRY_AFTER = timedelta(seconds=30)
DISK_FULL = "The disk is full. Ask whoever runs the site to free some space, and try again."

_work: dict[str, Work] = {}
_until_done: set[str] = set()
TIDYING: dict[tuple[str, str], Callable[[Study, Job], None]] = {}
"""By a job's name and kind, what removes its half-done work. It fails only once that is gone."""


class Superseded(Exception):
    """The job was deleted, or another attempt has taken it over."""


class Postponed(Exception):
    """Something is in the way of work that goes on until done. The message is logged."""


class Busy(BadInput):
    """The same would work once another job is over."""


class NotYet(Exception):
    """Nothing is wrong, but it is another job's turn. The next sweep sends this one again."""


class _TooLong(Exception):
    """For the request that began it."""


def work(name: str, *, until_done: bool = False) -> Callable[[Work], Work]:
    """Register what a job of this name does. It must be safe to start again from the top.

    With `until_done` it never fails: whatever goes wrong is logged, and it is tried again.
    """

    def register(function: Work) -> Work:
        _work[name] = function
        if until_done:
            _until_done.add(name)
        return function

    return register


def start(study: Study | None, name: str, /, **arguments: Any) -> Job:
    job = order(study, name, **arguments)
    dispatch.send(dispatch.JOB, job.pk)
    return job


def order(study: Study | None, name: str, /, **arguments: Any) -> Job:
    """Only its row. `hurry` begins it, or else the next sweep does."""
    return Job.objects.create(study=study, name=name, arguments=arguments)


def hurry(job: Job, seconds: float | None = None) -> Job:
    """Do it here if it is quick, or else hand it to a worker. Call it outside any transaction."""
    run(job.pk, HURRY_SECONDS if seconds is None else seconds)
    with suppress(Job.DoesNotExist, DatabaseError, InterfaceError):
        job.refresh_from_db()
    return job


def commit(job: Job, **plan: Any) -> None:
    """Pass the point of no return, with the study locked, in a change that takes many steps.

    The job then goes on until done, and finds its plan in `plan_of` if it starts again. Until then
    the study is half changed: see `changing`.
    """
    arguments = {**job.arguments, PLAN: plan}
    if not Job.objects.filter(pk=job.pk, attempt=job.attempt).update(arguments=arguments):
        raise Superseded
    job.arguments = arguments


def plan_of(job: Job) -> Plain | None:
    return job.arguments.get(PLAN)  # type: ignore[no-any-return]


def changing(study: Study) -> Job | None:
    """A job that has the study half changed. People answer on, but nothing may show or score it."""
    begun = study.jobs.filter(state__in=(Job.State.WAITING, Job.State.RUNNING))
    return begun.filter(arguments__has_key=PLAN).defer("arguments").first()


def check_whole(study: Study) -> None:
    if changing(study):
        raise Busy("A large change to this study is under way. Please try again in a moment.")


def stand_by(name: str, /, **arguments: Any) -> tuple[Job, Progress]:
    """A job that starts by itself once its progress is no longer reported, as after a crash."""
    job = Job.objects.create(name=name, arguments=arguments, state=Job.State.RUNNING)
    return job, _reporter(job, math.inf)


def latest(study: Study, name: str) -> Job | None:
    return study.jobs.filter(name=name).order_by("pk").last()


def revive() -> None:
    for pk in Job.objects.filter(_claimable()).values_list("pk", flat=True):
        dispatch.send(dispatch.JOB, pk)


def run(job_id: int, seconds: float = math.inf) -> None:
    this = Job.objects.filter(pk=job_id)
    claim = {"state": Job.State.RUNNING, "attempt": F("attempt") + 1, "heartbeat": timezone.now()}
    try:
        if this.filter(_claimable()).update(**claim) and (job := this.first()):
            _attempt(job, _reporter(job, seconds))
    except (DatabaseError, InterfaceError):
        # Its row still says that it waits or runs, so the sweep comes back to it.
        logger.exception("The database failed job %s.", job_id)


def _reporter(job: Job, seconds: float) -> Progress:
    began = reported = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() - began > seconds:
            raise _TooLong
        if time.monotonic() - reported >= REPORT_SECONDS:
            reported = time.monotonic()
            if not _mine(job).update(progress=done / max(total, 1), heartbeat=timezone.now()):
                raise Superseded

    return progress


def _attempt(job: Job, progress: Progress) -> None:
    try:
        if job.attempt > MAX_ATTEMPTS and _may_fail(job):
            raise BadInput("This was interrupted several times. Nothing was changed.")
        finish(job, _work[job.name](job, progress))
    except Superseded:
        pass
    except (NotYet, _TooLong) as why:
        _mine(job).update(state=Job.State.WAITING, attempt=job.attempt - 1)
        if isinstance(why, _TooLong):
            dispatch.send(dispatch.JOB, job.pk)
    except Exception as error:
        if isinstance(error, ObjectDoesNotExist) and not Job.objects.filter(pk=job.pk).exists():
            return  # Its study has just been deleted.
        if not _may_fail(job):
            _postpone(job, error)
        elif isinstance(error, BadInput):
            _fail(job, str(error), error.field if isinstance(error, BadField) else None)
        elif disk.note(error):
            logger.error("The disk is full, and the %s job has stopped: %s", job.name, error)
            _fail(job, DISK_FULL)
        else:
            _fail(job, "The server failed at this. Please try again.")
            raise


def _may_fail(job: Job) -> bool:
    """By its row, since the transaction in which it committed may have been rolled back."""
    is_committed = Job.objects.filter(pk=job.pk, arguments__has_key=PLAN).exists
    return job.name not in _until_done and not is_committed()


def _postpone(job: Job, error: Exception) -> None:
    why = str(error) if isinstance(error, Postponed) else describe(error)
    logger.error("The %s job is not finished, and will be tried again. %s", job.name, why)
    _mine(job).update(state=Job.State.WAITING, heartbeat=timezone.now() + RETRY_AFTER, error=why)


def _fail(job: Job, why: str, field: str | None = None) -> None:
    if job.study and (tidy := TIDYING.get((job.name, job.study.kind))) and _mine(job).exists():
        tidy(job.study, job)
    _mine(job).update(state=Job.State.FAILED, error=why, result={"field": field} if field else {})


def _mine(job: Job) -> QuerySet[Job]:
    """Its row, unless that is over, or another attempt has it."""
    return Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING)


def finish(job: Job, result: Plain) -> None:
    """Work that must not happen twice calls this in the transaction that completes it."""
    mine = Job.objects.filter(pk=job.pk, attempt=job.attempt)
    if not mine.update(state=Job.State.DONE, progress=1, result=result):
        raise Superseded


def under_way() -> Q:
    return Q(state=Job.State.RUNNING, heartbeat__gte=timezone.now() - PRESUMED_DEAD)


def _claimable() -> Q:
    """A postponed job's heartbeat says when it is due."""
    now = timezone.now()
    due = Q(state=Job.State.WAITING) & (Q(error="") | Q(heartbeat__lte=now))
    silent = Q(state=Job.State.RUNNING, heartbeat__lt=now - PRESUMED_DEAD)
    # A database from an earlier version may hold such rows.
    given_up = Q(state=Job.State.FAILED, name__in=sorted(_until_done))
    return due | silent | given_up
