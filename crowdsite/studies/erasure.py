"""Removing people and studies for good."""

import shutil

from django.db import OperationalError, connection
from django.db.models import F

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies import jobs, kinds
from crowdsite.studies.ledger import locked, log_change, revising
from crowdsite.studies.models import (
    Browser,
    Job,
    Lease,
    Ledger,
    Link,
    Participant,
    StoredResults,
    Study,
)


def withdraw(browser: Browser) -> None:
    """A browser that only knew a platform id can withdraw no more than its own answers."""
    participant = browser.participant
    if browser.vouched:
        erase(participant, by="")
        return
    study, answers = participant.study, participant.answers.filter(lease__browser=browser)
    with revising(study):
        with kinds.of(study).materials.forgetting(study, answers):
            browser.delete()
        log_change(study, "", "A participant withdrew some of their answers.")
        job = _order_scrub()
    jobs.run(job.pk)


def erase(participant: Participant, by: str) -> None:
    study = participant.study
    with revising(study):
        with kinds.of(study).materials.forgetting(study, participant.answers.all()):
            Link.objects.filter(participant=participant).delete()
            removed, _ = Participant.objects.filter(pk=participant.pk).delete()
        study.changes.filter(about__contains=participant.tag).delete()
        # The results are rebuilt soon, but no copy of their line may outlast the scrub.
        for stored in StoredResults.objects.filter(study=study).only("people"):
            stored.people.pop(str(participant.number), None)
            stored.save(update_fields=["people"])
        if removed and not participant.is_test:
            Ledger.objects.filter(study=study).update(erased=F("erased") + 1)
            log_change(study, by, "Erased a participant." if by else "A participant withdrew.")
        job = _order_scrub()
    jobs.run(job.pk)


def delete_study(study: Study) -> None:
    with locked(study):
        # In pieces, since Django loads what it deletes.
        while some := list(study.leases.values_list("pk", flat=True)[:5000]):
            Lease.objects.filter(pk__in=some).delete()
        study.participants.all().delete()
        job = _order_scrub(folder=study.key)
        study.delete()
    jobs.run(job.pk)


def _order_scrub(folder: str = "") -> Job:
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
