"""How a sitting ends, and how it goes on again. Call these with the ledger locked."""

from crowdsite.studies import kinds
from crowdsite.studies.answers import queries
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Lease, Participant, Study
from crowdsite.studies.participants import attendance

Exit = Participant.Exit


def grant_exit(participant: Participant, *, cut_short: bool) -> None:
    """An exit that has been shown may have been used, so only a failure takes one back.

    `cut_short` says that the study stopped them, before they came to the end of its questions.
    """
    if participant.exit in (Exit.FAILED, Exit.FINISHED):
        return
    if participant.has_answered_all:
        participant.exit = Exit.FINISHED
    elif participant.skips and participant.answered <= participant.checks_given and not cut_short:
        participant.exit = participant.exit or Exit.SKIPPED
    else:
        participant.exit = Exit.NO_WORK


def end(participant: Participant, *, cut_short: bool = False) -> None:
    grant_exit(participant, cut_short=cut_short)
    participant.is_out, participant.waiting_since = True, None
    queries.save_progress(participant)
    attendance.note_change(participant)
    if participant.cohort == Participant.Cohort.CONFIRM:
        kinds.confirmation_of(participant.study).note_finish(participant.study)


def resume(participant: Participant) -> None:
    was_out, participant.is_out, participant.waiting_since = participant.is_out, False, None
    queries.save_progress(participant)
    if was_out:
        attendance.note_change(participant)


def note_absences() -> None:
    """Stop waiting for those who walked away. It locks each ledger itself."""
    for found in attendance.absent().select_related("study"):
        with locked(found.study):
            if attendance.absent().filter(pk=found.pk).update(is_out=True):
                attendance.note_change(found)


def note_return(participant: Participant) -> None:
    """Someone who walked away before any exit goes on as if they had never left."""
    if participant.is_out and not participant.exit:
        resume(participant)


def may_begin_another(participant: Participant) -> bool:
    """A personal link is good for any number of sittings."""
    is_open = participant.study.state == Study.State.OPEN
    return participant.link_id is not None and participant.exit != Exit.FAILED and is_open


def afresh(participant: Participant) -> Participant:
    """Set their counts, unsaved, to those of a new sitting."""
    participant.sitting_began, participant.target = participant.turns, participant.study.questions
    participant.answered = participant.skips = participant.checks_given = 0
    return participant


def begin_another(participant: Participant) -> None:
    """A failed check is carried over, until a sitting's checks are all passed."""
    if participant.checks_given:
        checks = participant.leases.filter(
            purpose=Lease.Purpose.ATTENTION, turn__gt=participant.sitting_began
        )
        participant.checks_failed = checks.filter(answer__correct=False).count()
    resume(afresh(participant))
