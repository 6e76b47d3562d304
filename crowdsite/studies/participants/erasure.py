"""Removing people and studies for good."""

from django.db.models import F, QuerySet

from crowdsite.studies import kinds
from crowdsite.studies.log.ledger import locked, log_change, rebuild_after
from crowdsite.studies.models import (
    Browser,
    FormPost,
    Lease,
    Ledger,
    Link,
    Participant,
    Receipt,
    StoredResults,
    Study,
)
from crowdsite.studies.participants import links
from crowdsite.studies.workers import jobs, scrubbing


def withdraw(browser: Browser, *, keep_record: bool) -> None:
    """A browser that only knew a platform id can withdraw no more than its own answers."""
    if browser.vouched:
        erase(browser.participant, by="", keep_record=keep_record, browser=browser)
        return
    participant = browser.participant
    study, leases = participant.study, withdrawable(browser)
    with rebuild_after(study):
        if not leases.exists():
            return
        with kinds.of(study).contents.forgetting(study, study.answers.filter(lease__in=leases)):
            leases.delete()
            participant.leases.filter(turn=None).update(sent={})
        log_change(study, "", "A participant withdrew some of their answers.")
        job = scrubbing.order()
    jobs.run(job.pk)


def withdrawable(browser: Browser) -> QuerySet[Lease]:
    """What such a browser can withdraw. Checks stay, so that this clears no failed one."""
    return browser.leases.exclude(purpose=Lease.Purpose.ATTENTION)


def receipt_for(participant: Participant, browser: Browser | None = None) -> Receipt:
    """Not yet saved: the least that pays this person, and keeps a failed check in force."""
    study = participant.study
    receipt = Receipt(study=study, cohort=participant.cohort, paid=participant.paid)
    receipt.code_hash = browser.code_hash if browser else ""
    failed = participant.answers.filter(purpose=Lease.Purpose.ATTENTION, correct=False).count()
    receipt.name = participant.link.name if participant.link and study.cost_per_answer else ""
    may_return = participant.route == Study.Platform.OPEN and browser is not None
    if participant.platform_id or receipt.name or (failed and may_return):
        receipt.route, receipt.exit = participant.route, participant.exit
        receipt.platform_id, receipt.submission = participant.platform_id, participant.submission
        receipt.token_hash, receipt.checks_failed = browser.token_hash if browser else "", failed
    return receipt


def erase(
    participant: Participant, by: str, *, keep_record: bool = False, browser: Browser | None = None
) -> None:
    study = participant.study
    with rebuild_after(study):
        if (stored := study.participants.filter(pk=participant.pk).first()) is None:
            return
        receipt = receipt_for(stored, browser)
        with kinds.of(study).contents.forgetting(study, stored.answers.all()):
            for link in Link.objects.filter(participant=stored):
                links.remove(link)
            study.participants.filter(pk=stored.pk).delete()
        for rows in (study.changes, study.decisions):
            rows.filter(mentions__contains=stored.tag).delete()
        # The results are rebuilt soon, but no copy of their line may outlast the scrub.
        for results in StoredResults.objects.filter(study=study).only("people"):
            results.people.pop(str(stored.number), None)
            results.save(update_fields=["people"])
        if not stored.is_test:
            (receipt if keep_record else _anonymous(receipt)).save()
            Ledger.objects.filter(study=study).update(erased=F("erased") + 1)
            log_change(study, by, "Erased a participant." if by else "A participant withdrew.")
        job = scrubbing.order()
    jobs.run(job.pk)


def erase_record(receipt: Receipt, by: str) -> None:
    with locked(receipt.study):
        _anonymous(receipt).save()
        log_change(receipt.study, by, "Erased the pay record of a participant who withdrew.")
        job = scrubbing.order()
    jobs.run(job.pk)


def _anonymous(receipt: Receipt) -> Receipt:
    kept = ("pk", "study", "cohort", "paid", "code_hash")
    return Receipt(**{name: getattr(receipt, name) for name in kept})


def delete_study(study: Study) -> None:
    with locked(study):
        # In pieces, since Django loads what it deletes.
        while some := list(study.leases.values_list("pk", flat=True)[:5000]):
            Lease.objects.filter(pk__in=some).delete()
        study.participants.all().delete()
        FormPost.objects.filter(led_to__startswith=study.get_absolute_url()).delete()
        job = scrubbing.order(folder=study.key)
        study.delete()
    jobs.run(job.pk)
