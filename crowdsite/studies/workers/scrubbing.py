"""Removing the bytes that deleted rows and files leave behind."""

import shutil
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.database.sqlite import gaps, wal
from crowdsite.files.durable import sync_folder
from crowdsite.server import disk
from crowdsite.simulator import Progress
from crowdsite.studies.models import Job, Study
from crowdsite.studies.workers import export_files, jobs

SCRUB, DELETE, ERASE = "scrub", "delete", "erase"
"""The last two delete many rows in steps, and then order a scrub."""
USUAL_AT_MOST = timedelta(minutes=1)


def is_unfinished() -> bool:
    """Whether something that was deleted may still be readable on the disk."""
    return _unfinished(SCRUB, DELETE, ERASE).exists()


def state() -> str:
    """A scrub is overdue where it has met trouble, rather than being merely under way."""
    slow = Q(heartbeat__lt=timezone.now() - USUAL_AT_MOST)
    if _unfinished(SCRUB, DELETE, ERASE).filter(slow | Q(attempt__gt=1) | ~Q(error="")).exists():
        return "overdue"
    return "under way" if is_unfinished() else "ok"


def order(folder: str = "") -> Job:
    """A row, so that the sweep finishes the work if this process does not."""
    export_files.withdraw_all()
    return jobs.order(None, SCRUB, folder=folder)


@jobs.work(SCRUB, until_done=True)
def scrub(job: Job, progress: Progress) -> Plain:
    """One run serves every order that was given before it began."""
    if _unfinished(SCRUB).filter(jobs.under_way(), pk__lt=job.pk).exists():
        raise jobs.NotYet
    orders = dict(_unfinished(SCRUB).values_list("pk", "arguments"))
    try:
        export_files.remove_all()
        for folder in filter(None, (each["folder"] for each in orders.values())):
            remove_folder(folder)
    finally:  # A file that will not go is no reason to keep the rows' bytes.
        if connection.vendor == "sqlite":
            _overwrite(progress)
    Job.objects.filter(pk__in=orders).update(state=Job.State.DONE, progress=1, error="")
    return {}


def remove_folder(key: str) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(Study(key=key).uploads)
        sync_folder(settings.MEDIA_ROOT)


def _overwrite(progress: Progress) -> None:
    """Deleted rows linger in SQLite's log, and in the gaps of its pages."""
    try:
        if gaps.can_zero(connection):
            gaps.zero(connection, progress)
        else:
            _empty_log(progress)  # Or each retry would add a whole copy to the log.
            _write_anew()
        _empty_log(progress)
    except wal.StillRead as error:
        raise jobs.Postponed("A long export or backup is still reading the database.") from error


def _write_anew() -> None:
    with connection.cursor() as cursor:
        (size,) = cursor.execute(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        # The new copy passes through the log, and would take the room that answers need.
        if not disk.has_room(size):
            needed = (size + disk.RESERVE_BYTES) // 2**20 + 1
            raise jobs.Postponed(f"It needs {needed:,} MB free on the disk.")
        cursor.execute("VACUUM")


def _empty_log(progress: Progress) -> None:
    if not wal.empty(connection, lambda: progress(1, 1)):
        raise wal.StillRead


def _unfinished(*names: str) -> QuerySet[Job]:
    return Job.objects.filter(name__in=names).exclude(state=Job.State.DONE)
