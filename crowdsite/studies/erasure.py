"""Removing people and studies for good."""

from django.db.models import F

from crowdsite.studies import jobs, kinds, scrubbing
from crowdsite.studies.ledger import locked, log_change, revising
from crowdsite.studies.models import (
    Browser,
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
        job = scrubbing.order()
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
        job = scrubbing.order()
    jobs.run(job.pk)


def delete_study(study: Study) -> None:
    with locked(study):
        # In pieces, since Django loads what it deletes.
        while some := list(study.leases.values_list("pk", flat=True)[:5000]):
            Lease.objects.filter(pk__in=some).delete()
        study.participants.all().delete()
        job = scrubbing.order(folder=study.key)
        study.delete()
    jobs.run(job.pk)
