"""How a sitting ends, and how it goes on again. Call these with the ledger locked."""

from crowdsite.studies import attendance, kinds
from crowdsite.studies.models import Participant, Study
from crowdsite.studies.statements import update

Exit = Participant.Exit
FEWEST_SKIPS = 10
"""A sitting allows as many skips as it has questions, and a short one this many."""


def may_skip(participant: Participant) -> bool:
    return participant.skips < max(participant.target, FEWEST_SKIPS)


def grant_exit(participant: Participant) -> None:
    """An exit that has been shown may have been used, so only a failure takes one back."""
    if participant.exit in (Exit.FAILED, Exit.FINISHED):
        return
    if participant.answered >= participant.target:
        participant.exit = Exit.FINISHED
    elif participant.skips and participant.answered <= participant.checks_given:
        participant.exit = participant.exit or Exit.SKIPPED
    else:
        participant.exit = Exit.NO_WORK


def end(participant: Participant) -> None:
    grant_exit(participant)
    participant.is_out, participant.waiting_since = True, None
    update(participant, Participant.PROGRESS)
    attendance.note_change(participant)
    if participant.cohort == Participant.Cohort.CONFIRM:
        kinds.of(participant.study).confirmation.note_finish(participant.study)


def resume(participant: Participant) -> None:
    was_out, participant.is_out, participant.waiting_since = participant.is_out, False, None
    update(participant, Participant.PROGRESS)
    if was_out:
        attendance.note_change(participant)


def may_begin_another(participant: Participant) -> bool:
    """A personal link is good for any number of sittings."""
    is_open = participant.study.state == Study.State.OPEN
    return participant.link_id is not None and participant.exit != Exit.FAILED and is_open


def begin_another(participant: Participant) -> None:
    participant.sitting_began, participant.target = participant.turns, participant.study.questions
    participant.answered = participant.skips = 0
    participant.checks_given = participant.checks_failed = 0
    resume(participant)
