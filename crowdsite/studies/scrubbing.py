"""Removing the bytes that deleted rows and files leave behind."""

import shutil

from django.db import OperationalError, connection

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies import jobs
from crowdsite.studies.models import Job, Study


def is_unfinished() -> bool:
    """Whether something that was deleted may still be readable on the disk."""
    return Job.objects.filter(name="scrub").exclude(state=Job.State.DONE).exists()


def order(folder: str = "") -> Job:
    """A row, so that the sweep finishes the work if this process does not."""
    return Job.objects.create(name="scrub", arguments={"folder": folder})


@jobs.work("scrub")
def scrub(job: Job, progress: Progress) -> Plain:
    """Deleted rows linger in SQLite's free pages and its log until both are written anew."""
    if folder := job.arguments["folder"]:
        shutil.rmtree(Study(key=folder).uploads, ignore_errors=True)
    if connection.vendor == "sqlite":
        try:
            with connection.cursor() as cursor:
                cursor.execute("VACUUM")
                # Writers queue behind a checkpoint, so it must not wait long for a slow reader.
                cursor.execute("PRAGMA busy_timeout=2000")
                blocked = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except OperationalError as error:
            raise jobs.Postponed from error
        finally:
            connection.close()
        if blocked:
            raise jobs.Postponed
    return {}
