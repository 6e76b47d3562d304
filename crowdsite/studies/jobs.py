"""Long work, kept as rows so that it shows progress and outlives a crash."""

import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeAlias

from django.db.models import F, Q
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.simulator import Progress
from crowdsite.studies import dispatch
from crowdsite.studies.models import Job, Study

Work: TypeAlias = Callable[[Job, Progress], Plain]

PRESUMED_DEAD = timedelta(minutes=2)
"""A running job that has reported no progress for this long is started again."""
MAX_ATTEMPTS = 3
REPORT_SECONDS = 0.5

_work: dict[str, Work] = {}


class Superseded(Exception):
    """The job was deleted, or another attempt has taken it over."""


class Postponed(Exception):
    """It cannot be done now. The job then counts as dead, and so is started again."""


def work(name: str) -> Callable[[Work], Work]:
    """Register what a job of this name does. It must be safe to start again from the top."""

    def register(function: Work) -> Work:
        _work[name] = function
        return function

    return register


def start(study: Study | None, name: str, /, **arguments: Any) -> Job:
    job = Job.objects.create(study=study, name=name, arguments=arguments)
    dispatch.send(dispatch.JOB, job.pk)
    return job


def latest(study: Study, name: str) -> Job | None:
    return study.jobs.filter(name=name).order_by("pk").last()


def revive() -> None:
    for pk in Job.objects.filter(_claimable()).values_list("pk", flat=True):
        dispatch.send(dispatch.JOB, pk)


def run(job_id: int) -> None:
    claim = {"state": Job.State.RUNNING, "attempt": F("attempt") + 1, "heartbeat": timezone.now()}
    if not Job.objects.filter(_claimable(), pk=job_id).update(**claim):
        return
    job = Job.objects.get(pk=job_id)
    mine = Job.objects.filter(pk=job_id, attempt=job.attempt)
    reported = time.monotonic()

    def progress(done: int, total: int) -> None:
        nonlocal reported
        if time.monotonic() - reported >= REPORT_SECONDS:
            reported = time.monotonic()
            if not mine.update(progress=done / max(total, 1), heartbeat=timezone.now()):
                raise Superseded

    try:
        if job.attempt > MAX_ATTEMPTS:
            raise BadInput("This was interrupted several times. Nothing was changed.")
        finish(job, _work[job.name](job, progress))
    except Superseded:
        pass
    except Postponed:
        mine.update(attempt=0)
    except BadInput as error:
        mine.update(state=Job.State.FAILED, error=str(error))
    except Exception:
        mine.update(state=Job.State.FAILED, error="The server failed at this. Please try again.")
        raise


def finish(job: Job, result: Plain) -> None:
    """Work that must not happen twice calls this in the transaction that completes it."""
    mine = Job.objects.filter(pk=job.pk, attempt=job.attempt)
    if not mine.update(state=Job.State.DONE, progress=1, result=result):
        raise Superseded


def _claimable() -> Q:
    silent = Q(state=Job.State.RUNNING, heartbeat__lt=timezone.now() - PRESUMED_DEAD)
    return Q(state=Job.State.WAITING) | silent
