"""Removing people for good."""

from functools import partial

from django.db.models import F, QuerySet

from crowdsite.analysis import Plain
from crowdsite.simulator import Progress
from crowdsite.studies import kinds
from crowdsite.studies.log.ledger import locked, log_change, rebuild_after
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import (
    Answer,
    Browser,
    Job,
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

AT_ONCE = 200
"""Someone who has had more questions than this is erased by a job, in steps."""


def withdraw(browser: Browser, *, keep_record: bool) -> None:
    """A browser that only knew a platform id can withdraw no more than its own answers."""
    erase(browser.participant, by="", keep_record=keep_record, browser=browser)


def withdrawable(browser: Browser) -> QuerySet[Lease]:
    """What such a browser can withdraw. Checks stay, so that this clears no failed one."""
    theirs = Lease.objects.filter(browser__in=browser.in_every_wave())
    return theirs.exclude(purpose=Lease.Purpose.ATTENTION)


def receipt_for(participant: Participant, browser: Browser | None = None) -> Receipt:
    """Not yet saved: the least that pays this person, and keeps them out if they were."""
    participant = participant.first or participant
    study, later = participant.study, participant.in_every_wave().exclude(first=None)
    receipt = Receipt(study=study, cohort=participant.cohort, paid=participant.paid)
    receipt.waves = {str(each.wave): {"paid": each.paid} for each in later}
    receipt.code_hash = browser.code_hash if browser else ""
    failed = participant.answers.filter(purpose=Lease.Purpose.ATTENTION, correct=False).count()
    receipt.name = participant.link.name if participant.link and study.cost_per_answer else ""
    may_return = participant.route == Study.Platform.OPEN and browser is not None
    is_barred = failed or participant.is_turned_away
    if participant.platform_id or receipt.name or (is_barred and may_return):
        receipt.route, receipt.exit = participant.route, participant.exit
        receipt.platform_id, receipt.submission = participant.platform_id, participant.submission
        receipt.token_hash, receipt.checks_failed = browser.token_hash if browser else "", failed
        for each in later:
            kept = receipt.waves[str(each.wave)]
            kept.update(route=each.route, platform_id=each.platform_id, exit=each.exit)
            if browser and browser.participant_id == each.pk:
                kept["token_hash"] = browser.token_hash
    return receipt


def erase(
    participant: Participant, by: str, *, keep_record: bool = False, browser: Browser | None = None
) -> None:
    study = participant.study
    with rebuild_after(study):
        stored = study.participants.filter(pk=participant.person_id).first()
        if stored is None or is_under_way(stored, browser):
            return
        if _in_steps(stored, browser).count() > AT_ONCE:
            job = jobs.order(study, scrubbing.ERASE, person=stored.pk, browser=_part(browser))
            jobs.commit(job, by=by, keep_record=keep_record, code=browser and browser.pk)
        else:
            job = _erase_rest(stored, browser, by, keep_record)
    jobs.hurry(job)


def is_under_way(participant: Participant, browser: Browser | None) -> bool:
    begun = participant.study.jobs.filter(
        name=scrubbing.ERASE, arguments__person=participant.person_id
    )
    return any(job.arguments["browser"] in (None, _part(browser)) for job in begun)


def _part(browser: Browser | None) -> int | None:
    """The id of the browser to whose answers the erasure is limited."""
    return browser.pk if browser and not browser.vouched else None


def _in_steps(participant: Participant, browser: Browser | None) -> QuerySet[Lease]:
    """Their checks go last, since the receipt counts the failed ones."""
    if browser and _part(browser):
        return withdrawable(browser)
    leases = Lease.objects.filter(participant__in=participant.in_every_wave())
    return leases.exclude(purpose=Lease.Purpose.ATTENTION)


@jobs.work(scrubbing.ERASE)
def run_erasure(job: Job, progress: Progress) -> Plain:
    study, plan = job.study, jobs.plan_of(job)
    assert study is not None and plan is not None
    person = study.participants.filter(pk=job.arguments["person"])
    browser = Browser.objects.filter(pk=plan["code"]).first()
    if stored := person.first():
        Steps(study, progress).over(_in_steps(stored, browser), partial(_forget, study), share=1)
    with rebuild_after(study):
        # Its row would lead from their receipt to their place among the participants.
        if not Job.objects.filter(pk=job.pk, attempt=job.attempt).delete()[0]:
            raise jobs.Superseded
        if stored := person.first():
            scrub = _erase_rest(stored, browser, plan["by"], plan["keep_record"], is_begun=True)
        else:
            scrub = scrubbing.order()
    jobs.hurry(scrub)
    return {}


def _forget(study: Study, leases: QuerySet[Lease]) -> None:
    with kinds.of(study).contents.forgetting(study, Answer.objects.filter(lease__in=leases)):
        leases.only("pk").delete()


def _forget_replies(stored: Participant, browser: Browser) -> None:
    """Their group stays only while answers from another browser rest on it."""
    emptied: dict[str, object] = {field: {} for field in browser.replied}
    if "background" in emptied and not stored.answers.filter(purpose=Lease.Purpose.QUESTION):
        emptied["group"] = ""
    Participant.objects.filter(pk=stored.pk).update(**emptied)
    Browser.objects.filter(pk=browser.pk).update(replied=[])


def _erase_rest(
    stored: Participant, browser: Browser | None, by: str, keep_record: bool, is_begun: bool = False
) -> Job:
    """Call it within `rebuild_after`. It gives the scrub that must follow."""
    study, sittings = stored.study, stored.in_every_wave()
    if browser and _part(browser):
        if is_begun or (browser.first or browser).replied or withdrawable(browser).exists():
            _forget(study, withdrawable(browser))
            _forget_replies(stored, browser.first or browser)
            Lease.objects.filter(participant__in=sittings, turn=None).update(sent={})
            log_change(study, "", "A participant withdrew some of their answers.")
        return scrubbing.order()
    receipt = receipt_for(stored, browser)
    with kinds.of(study).contents.forgetting(
        study, Answer.objects.filter(participant__in=sittings)
    ):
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
    return scrubbing.order()


def erase_record(receipt: Receipt, by: str) -> None:
    with locked(receipt.study):
        _anonymous(receipt).save()
        log_change(receipt.study, by, "Erased the pay record of a participant who withdrew.")
        job = scrubbing.order()
    jobs.hurry(job)


def _anonymous(receipt: Receipt) -> Receipt:
    kept = ("pk", "study", "cohort", "paid", "code_hash")
    paid = {number: {"paid": each["paid"]} for number, each in receipt.waves.items()}
    return Receipt(**{name: getattr(receipt, name) for name in kept}, waves=paid)
