"""Writing to the answer log: answers, skips and undoing."""

import logging

from django.db import DatabaseError, InterfaceError
from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.studies import kinds
from crowdsite.studies.answers import sittings
from crowdsite.studies.answers.asking import issue, lease_for, refresh_progress
from crowdsite.studies.answers.questions import prompt_again
from crowdsite.studies.kinds.prompts import QuestionForm
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log.ledger import follow, locked, save_and_wake
from crowdsite.studies.log.statements import Slot, insert, prepared, update
from crowdsite.studies.models import Answer, Browser, Lease, Ledger, Participant
from crowdsite.studies.participants import attendance, people

logger = logging.getLogger(__name__)

FAILURES_TO_STOP = 2
"""One failed check can be a slip. Prolific, too, asks for two in all but short studies."""
UNDOABLE = (Lease.Purpose.QUESTION, Lease.Purpose.CONFIRM)


class Ended(Exception):
    """The lease had been answered, skipped or removed already."""


def record_answer(browser: Browser, form: QuestionForm, *, ask_next: bool) -> Lease | None:
    """Store a valid form's answer, however late it is, or raise `Ended`.

    With `ask_next`, one commit also serves for the person's next question, if one is at hand.
    """
    participant, lease = browser.participant, form.lease
    with locked(participant.study) as ledger:
        refresh_progress(participant)
        if feedback := form.feedback():
            lease.wording = {**lease.wording, "feedback": feedback}
        lease.sent = {} if participant.is_test else form.sent()
        _end(browser, lease, Lease.Outcome.ANSWERED)
        correct = form.is_correct()
        if not participant.is_test:
            participant.paid += 1
            _append(ledger, participant, form, correct)
        participant.answered += lease.purpose != Lease.Purpose.PRACTICE
        if lease.purpose == Lease.Purpose.ATTENTION:
            _mark_check(participant, passed=bool(correct))
        sittings.note_return(participant)
        if (
            participant.is_out
            or participant.answered >= participant.target
            or participant.exit == Participant.Exit.FAILED
        ):
            sittings.end(participant)
            return None
        update(participant, Participant.PROGRESS)
        return _next_at_hand(ledger, form) if ask_next else None


def _next_at_hand(ledger: Ledger, form: QuestionForm) -> Lease | None:
    try:
        choice = lease_for(form.lease.participant, ledger, form.words)
    except (DatabaseError, InterfaceError):
        raise  # The transaction is lost, and the participant must hear that nothing was saved.
    except Exception:
        logger.exception("No next question was found. The answer is stored all the same.")
        return None
    return choice if isinstance(choice, Lease) else None


def skip(browser: Browser, lease: Lease) -> None:
    """It does nothing to a check, or once the sitting's skips are used. It may raise `Ended`."""
    participant = browser.participant
    with locked(participant.study):
        refresh_progress(participant)
        if can_skip(lease):
            lease.sent = {}
            _end(browser, lease, Lease.Outcome.SKIPPED)
            participant.skips += 1
            update(participant, Participant.PROGRESS)
            attendance.note_change(participant)


def can_skip(lease: Lease) -> bool:
    return lease.purpose != Lease.Purpose.ATTENTION and sittings.may_skip(lease.participant)


def last_answered(browser: Browser) -> Lease | None:
    """What this person last answered or undid, if that was in this browser and this sitting."""
    participant = browser.participant
    if participant.turns == participant.sitting_began:
        return None
    lease = _last_not_skipped.first(participant.pk, participant.sitting_began)
    if lease is None or lease.browser_id != browser.pk:
        return None
    lease.study, lease.participant = participant.study, participant
    return lease


@prepared
def _last_not_skipped(participant: Slot, sitting_began: Slot) -> QuerySet[Lease]:
    ended = Lease.objects.filter(participant=participant, turn__gt=sitting_began)
    return ended.exclude(outcome=Lease.Outcome.SKIPPED).order_by("-turn")[:1]


def find_lease(participant: Participant, token: str) -> Lease | None:
    """The lease with this token, if it is this person's."""
    lease = _with_token.first(token) if token.isascii() and token.isalnum() else None
    if lease is None or lease.participant_id != participant.pk:
        return None
    lease.study, lease.participant = participant.study, participant
    return lease


@prepared
def _with_token(token: Slot) -> QuerySet[Lease]:
    return Lease.objects.filter(token=token)


def can_undo(lease: Lease) -> bool:
    """Of the lease that `last_answered` gives."""
    if lease.purpose == Lease.Purpose.CONFIRM and kinds.of(lease.study).confirmation.is_over(
        lease.study
    ):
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
        refresh_progress(participant)
        lease = last_answered(browser)
        if lease is None or lease.token != token or not can_undo(lease):
            named = find_lease(participant, token)
            return named is not None and named.outcome == Lease.Outcome.UNDONE
        participant.turns += 1
        lease.outcome, lease.turn = Lease.Outcome.UNDONE, participant.turns
        update(lease, ["outcome", "turn"])
        participant.answered -= 1
        if Answer.objects.filter(lease=lease).update(undone=True):
            participant.paid -= 1
            ledger.spent -= lease.holds_place
            ledger.epoch += 1
            save_and_wake(study, ledger)
            follow(study, ledger)
        participant.leases.filter(turn=None).update(expires=timezone.now())
        sittings.resume(participant)
        if prompt := prompt_again(lease, words):
            earlier = participant.leases.filter(turn=None, question=lease.question).first()
            issue(participant, prompt, earlier, lease.sent)
        return True


def _end(browser: Browser, lease: Lease, outcome: Lease.Outcome) -> None:
    participant = browser.participant
    lease.outcome, lease.turn, lease.browser = outcome, participant.turns + 1, browser
    if not update(lease, ["outcome", "turn", "browser", "wording", "sent"], outcome=""):
        raise Ended
    participant.turns += 1


def _append(
    ledger: Ledger, participant: Participant, form: QuestionForm, correct: bool | None
) -> None:
    study, lease, now = participant.study, form.lease, timezone.now()
    ledger.last_seq += 1
    ledger.spent += lease.holds_place
    participant.last_seq = ledger.last_seq
    save_and_wake(study, ledger)
    answer = Answer(
        study=study,
        seq=ledger.last_seq,
        lease=lease,
        participant=participant,
        purpose=lease.purpose,
        at=now,
        seconds=round((now - lease.issued).total_seconds(), 1),
        correct=correct,
    )
    insert(answer)
    form.store(answer)
    if study.budget is not None and ledger.spent >= study.budget:
        follow(study, ledger)


def _mark_check(participant: Participant, *, passed: bool) -> None:
    participant.checks_given += 1
    participant.checks_failed += not passed
    if passed or participant.checks_failed < FAILURES_TO_STOP:
        return
    participant.exit = Participant.Exit.FAILED
    if not participant.is_test:
        text = f"Left out participant {participant.number}, who failed two attention checks."
        people.decide(participant, "leave_out", "", text)
