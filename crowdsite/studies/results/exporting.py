"""Making a study's file: at once if it is small, and otherwise in a job.

Either way it is whole before anyone reads it, so a slow reader holds nothing but an open file.
"""

import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import datetime
from typing import IO, NamedTuple

from django.contrib.auth.models import User
from django.core.exceptions import ObjectDoesNotExist
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.durable import make_folder, sync_file, sync_folder
from crowdsite.files.errors import BadInput
from crowdsite.files.writers import BATCH
from crowdsite.server import disk
from crowdsite.simulator import Progress
from crowdsite.studies import kinds
from crowdsite.studies.kinds.results import Download
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Job, Lease, Ledger, Study
from crowdsite.studies.models.study import new_token
from crowdsite.studies.results import bundling
from crowdsite.studies.workers import export_files, jobs

ROWS_AT_ONCE = 10_000
"""So many take a request about a second."""
IN_MEMORY = 2**20
PATIENCE, LOOK_SECONDS = 5, 0.1
"""How many seconds an export waits for the scores, and how often it looks."""


class Order(NamedTuple):
    name: str
    """That of one of the study's downloads, or with `picked`, of one of its kind's selections."""
    picked: Plain | None = None

    def download(self, study: Study) -> Download | None:
        if self.picked is not None:
            return kinds.of(study).exports.SELECTIONS[self.name](**self.picked)
        return next((each for each in bundling.downloads(study) if each.name == self.name), None)


def write(
    study: Study, download: Download, file: IO[bytes], progress: Progress = lambda done, total: None
) -> datetime:
    """All of a file is from one moment, however many answers arrive meanwhile.

    Gives a time up to which it holds everything.
    """
    moment = timezone.now()
    with _with_results(study) as study:
        jobs.check_whole(study)
        total = download.rows(study)
        try:
            for steps, chunk in enumerate(download.chunks(study)):
                file.write(chunk)
                progress(min(steps * BATCH, total), total)
        except Exception as error:
            # A half-read cursor in those frames would keep SQLite's snapshot, and bar writing.
            traceback.clear_frames(error.__traceback__)
            raise
    return moment


@contextmanager
def _with_results(study: Study) -> Iterator[Study]:
    """A snapshot. While people answer, the stored results never quite reach the end of the log.

    Working a long one through takes longer than writing the file. So this waits a little until
    they have all that was there at the start, and the export then ends where they do.
    """
    wanted = Ledger.objects.get(study=study).last_seq
    deadline = time.monotonic() + PATIENCE
    while True:
        with snapshot():
            study = Study.objects.select_related("ledger").get(pk=study.pk)
            ledger = study.ledger
            is_slow = ledger.is_behind and wanted > ROWS_AT_ONCE
            if is_slow and ledger.cursor >= wanted and _only_lacks_answers(study):
                study.exported_up_to, is_slow = ledger.cursor, False
            if not is_slow or time.monotonic() >= deadline:
                yield study
                return
        time.sleep(LOOK_SECONDS)


def _only_lacks_answers(study: Study) -> bool:
    """A confirmation's figures are not stored, so they would have the later answers."""
    ledger = study.ledger
    confirming = study.answers.filter(seq__gt=ledger.cursor, purpose=Lease.Purpose.CONFIRM)
    followed = (ledger.computed_attendance, ledger.computed_undos) == (
        ledger.attendance,
        ledger.undos,
    )
    return followed and not ledger.is_outdated and not confirming.exists()


def is_small(study: Study, download: Download) -> bool:
    """Results that trail the log are worked out for the export, which then reads all of it."""
    ledger = study.ledger
    return max(download.rows(study), ledger.last_seq * ledger.is_behind) <= ROWS_AT_ONCE


def at_once(study: Study, download: Download) -> IO[bytes]:
    """An open file with no name, which is gone when it is closed."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.SpooledTemporaryFile(IN_MEMORY))
        write(study, download, file)
        file.seek(0)
        on_failure.pop_all()
    return file


def start(study: Study, user: User, order: Order, download: Download) -> Job:
    """It takes the place of their earlier one, which could lack what they have just changed."""
    for earlier in ordered_by(study, user).filter(arguments__file=download.name):
        if earlier.state == Job.State.WAITING and _order_of(earlier) == order:
            return earlier
        earlier.delete()
    about = {"file": download.name, "role": download.role, "user": user.pk}
    return jobs.start(study, export_files.EXPORT, order=order, token=new_token(), **about)


def ordered_by(study: Study, user: User) -> QuerySet[Job]:
    """Nobody else gets them, since a selection can follow what only this person may see.

    `study.role` must be theirs. A role that has been taken away since counts.
    """
    theirs = export_files.current().filter(study=study, arguments__user=user.pk)
    return theirs.filter(arguments__role__lte=int(study.role)).order_by("pk")


def moment_of(job: Job) -> datetime | None:
    """When the study was as the file says. None unless the file is there, and whole."""
    is_there = job.state == Job.State.DONE and export_files.path_of(job).exists()
    return datetime.fromisoformat(job.result["moment"]) if is_there else None


def opened(job: Job) -> IO[bytes] | None:
    with suppress(FileNotFoundError):
        return export_files.path_of(job).open("rb") if job.state == Job.State.DONE else None
    return None


@jobs.work(export_files.EXPORT)
def _export(job: Job, progress: Progress) -> Plain:
    assert job.study
    if (download := _order_of(job).download(job.study)) is None:
        raise BadInput("The study no longer has this file.")
    path = export_files.path_of(job)
    make_folder(path.parent, mode=0o700)
    try:
        with path.open("wb") as file, _reporting(progress) as report:
            moment = write(job.study, download, file, report)
            sync_file(file)
        sync_folder(path.parent)
        jobs.finish(job, result := {"moment": moment.isoformat()})
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, ObjectDoesNotExist) and not Job.objects.filter(pk=job.pk).exists():
            raise jobs.Superseded from error  # The study has just been deleted.
        raise
    return result


def _order_of(job: Job) -> Order:
    return Order(*job.arguments["order"])


@contextmanager
def _reporting(progress: Progress) -> Iterator[Progress]:
    """From another thread, since a connection cannot write while it holds a snapshot."""
    latest, is_over = (0, 1), threading.Event()

    def keep_reporting() -> None:
        with closing(connection):
            while not is_over.wait(jobs.REPORT_SECONDS):
                progress(*latest)

    def report(done: int, total: int) -> None:
        nonlocal latest
        latest = done, total
        if reporter.done():
            reporter.result()  # Such as that the job is no longer wanted.
        if not disk.has_room():  # The rest is for answers.
            raise BadInput(jobs.DISK_FULL)

    with ThreadPoolExecutor(1) as pool:
        reporter = pool.submit(keep_reporting)
        try:
            yield report
        finally:
            is_over.set()
