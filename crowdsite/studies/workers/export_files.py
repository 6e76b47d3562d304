"""Where long exports wait to be fetched, and when they go.

A file counts only through its job's row, and only once that is done. Backups leave them out.
"""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from crowdsite.files.durable import sync_folder
from crowdsite.studies.models import Job

EXPORT = "export"
KEPT_FOR = timedelta(hours=1)


def folder() -> Path:
    return settings.DATA / "exports"


def path_of(job: Job) -> Path:
    """Each attempt has its own, since one that was given up for dead may still be writing."""
    return folder() / f"{job.arguments['token']}-{job.attempt}"


def current() -> QuerySet[Job]:
    return Job.objects.filter(name=EXPORT).exclude(_expired())


def withdraw_all() -> None:
    """Call it in the transaction that erases something. Nothing made before is then served.

    It stops the exports of other studies too, since each keeps SQLite's log from being emptied.
    """
    Job.objects.filter(name=EXPORT).delete()


def remove_all() -> None:
    """Call it after that transaction. An export makes its file before it reads, so none escapes."""
    withdraw_all()
    if files := _files():
        for file in files:
            file.unlink(missing_ok=True)
        sync_folder(folder())


def tidy() -> None:
    """Remove what has expired, has been replaced, or was left by a process that died."""
    files = _files()  # First, since a row comes before its file.
    if (expired := Job.objects.filter(_expired(), name=EXPORT)).exists():
        expired.delete()
    wanted = {path_of(job) for job in current().exclude(state=Job.State.FAILED)} if files else ()
    for file in files:
        if file not in wanted:
            with suppress(PermissionError):  # Windows keeps a file that is open.
                file.unlink(missing_ok=True)


def _files() -> list[Path]:
    return list(folder().glob("*"))


def _expired() -> Q:
    over = (Job.State.DONE, Job.State.FAILED)
    return Q(state__in=over, heartbeat__lt=timezone.now() - KEPT_FOR)
