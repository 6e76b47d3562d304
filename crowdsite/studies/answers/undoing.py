"""Taking back a participant's last answer."""

from django.utils import timezone

from crowdsite.studies import kinds
from crowdsite.studies.answers import asking, queries, sittings
from crowdsite.studies.answers.questions import prompt_again
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log.ledger import close_or_reopen, locked, save_and_wake
from crowdsite.studies.models import Answer, Browser, Lease, Participant
from crowdsite.studies.participants import waves

UNDOABLE = (Lease.Purpose.QUESTION, Lease.Purpose.CONFIRM, Lease.Purpose.WAVE)


def last_answered(browser: Browser) -> Lease | None:
    """What this person last answered or undid, if that was in this browser and this sitting."""
    participant = browser.participant
    if participant.turns == participant.sitting_began:
        return None
    lease = queries.last_not_skipped(participant)
    return lease if lease and lease.browser_id == browser.pk else None


def can_undo(lease: Lease) -> bool:
    """Of the lease that `last_answered` gives."""
    study = lease.study
    if lease.purpose == Lease.Purpose.CONFIRM and kinds.confirmation_of(study).is_over(study):
        return False
    if waves.is_over(lease.participant):
        return False
    has_failed = lease.participant.exit == Participant.Exit.FAILED
    return lease.outcome == Lease.Outcome.ANSWERED and lease.purpose in UNDOABLE and not has_failed


def undo(browser: Browser, token: str, words: Words) -> bool:
    """Take back this answer, and ask its question again. Says whether it is now undone.

    The log keeps both answers.
    """
    participant = browser.participant
    study = participant.study
    with locked(study) as ledger:
        queries.refresh_progress(participant)
        lease = last_answered(browser)
        if lease is None or lease.token != token or not can_undo(lease):
            named = queries.find_lease(participant, token)
            return named is not None and named.outcome == Lease.Outcome.UNDONE
        participant.turns += 1
        lease.outcome, lease.turn = Lease.Outcome.UNDONE, participant.turns
        lease.save(update_fields=["outcome", "turn"])
        participant.answered -= 1
        if Answer.objects.filter(lease=lease).update(undone=True):
            participant.paid -= 1
            ledger.spent -= lease.holds_place
            ledger.undos += 1
            save_and_wake(study, ledger)
            close_or_reopen(study, ledger)
        participant.leases.filter(turn=None).update(expires=timezone.now())
        sittings.resume(participant)
        if prompt := prompt_again(lease, words):
            earlier = participant.leases.filter(turn=None, question=lease.question).first()
            asking.issue(participant, prompt, earlier, lease.sent)
        return True
