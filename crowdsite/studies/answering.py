"""Writing to the answer log: answers, skips and undoing."""

import logging

from django.db import DatabaseError, InterfaceError
from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.studies.asking import issue, lease_for, refresh_progress
from crowdsite.studies.ledger import locked, log_change, save_and_wake, set_state
from crowdsite.studies.models import Answer, Browser, Lease, Ledger, Participant, Study
from crowdsite.studies.questions import Prompt, QuestionForm
from crowdsite.studies.statements import Slot, insert, prepared, update

logger = logging.getLogger(__name__)

FAILURES_TO_STOP = 2
"""One failed check can be a slip. Prolific, too, asks for two in all but short studies."""
UNDOABLE = (Lease.Purpose.QUESTION, Lease.Purpose.CONFIRM)


def record_answer(browser: Browser, form: QuestionForm, *, ask_next: bool) -> Lease | None:
    """Store a valid form's answer, however late it is. A lease is answered only once.

    With `ask_next`, one commit also serves for the person's next question, if one is at hand.
    """
    participant, lease = browser.participant, form.lease
    study = participant.study
    with locked(study) as ledger:
        if feedback := form.feedback():
            lease.wording = {**lease.wording, "feedback": feedback}
        if not _end(browser, lease, Lease.Outcome.ANSWERED):
            return None
        correct = form.is_correct()
        if not participant.is_test:
            _append(ledger, participant, form, correct)
        if lease.purpose != Lease.Purpose.PRACTICE:
            participant.answered += 1
        if participant.answered >= participant.target:
            participant.exit = participant.exit or Participant.Exit.FINISHED
        if lease.purpose == Lease.Purpose.ATTENTION and not correct:
            _fail_check(ledger, participant)
        update(participant, Participant.PROGRESS)
        return _next_at_hand(ledger, form) if ask_next and not participant.exit else None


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
    with locked(browser.participant.study):
        if lease.purpose != Lease.Purpose.ATTENTION and _end(browser, lease, Lease.Outcome.SKIPPED):
            update(browser.participant, Participant.PROGRESS)


def last_lease(browser: Browser) -> Lease | None:
    """The lease that this person ended last, if they did so in this browser and this sitting."""
    participant = browser.participant
    if participant.turns == participant.sitting_began:
        return None
    return _ended_at.first(participant.pk, participant.turns, browser.pk)


@prepared
def _ended_at(participant: Slot, turn: Slot, browser: Slot) -> QuerySet[Lease]:
    return Lease.objects.filter(participant=participant, turn=turn, browser=browser)


def open_lease(participant: Participant, token: str) -> Lease | None:
    """The lease with this token, if it is this person's and has not ended."""
    lease = _with_token.first(token) if token.isascii() and token.isalnum() else None
    if lease is None or lease.participant_id != participant.pk or lease.outcome:
        return None
    lease.study, lease.participant = participant.study, participant
    return lease


@prepared
def _with_token(token: Slot) -> QuerySet[Lease]:
    return Lease.objects.filter(token=token)


def can_undo(lease: Lease | None) -> bool:
    return bool(lease and lease.outcome == Lease.Outcome.ANSWERED and lease.purpose in UNDOABLE)


def undo(browser: Browser, token: str) -> None:
    """Take back the last answer, and ask its question again. The log keeps both answers."""
    participant = browser.participant
    study = participant.study
    with locked(study) as ledger:
        refresh_progress(participant)
        lease = last_lease(browser)
        if lease is None or lease.token != token or not can_undo(lease):
            return
        if participant.exit == Participant.Exit.FAILED:
            return
        Lease.objects.filter(pk=lease.pk).update(outcome=Lease.Outcome.UNDONE)
        if Answer.objects.filter(lease=lease).update(undone=True):
            ledger.spent -= lease.holds_place
            ledger.epoch += 1
            save_and_wake(study, ledger)
        participant.leases.filter(turn=None).update(expires=timezone.now())
        participant.answered -= 1
        participant.exit, participant.waiting_since = "", None
        update(participant, Participant.PROGRESS)
        issue(
            participant,
            Prompt(lease.question, lease.wording, Lease.Purpose(lease.purpose)),
            earlier=participant.leases.filter(turn=None, question=lease.question).first(),
        )


def _end(browser: Browser, lease: Lease, outcome: Lease.Outcome) -> bool:
    """False if the lease had ended already."""
    participant = browser.participant
    refresh_progress(participant)
    lease.outcome, lease.turn, lease.browser = outcome, participant.turns + 1, browser
    ended = update(lease, ["outcome", "turn", "browser", "wording"], outcome="")
    participant.turns += ended
    return ended


def _append(
    ledger: Ledger, participant: Participant, form: QuestionForm, correct: bool | None
) -> None:
    study, lease, now = participant.study, form.lease, timezone.now()
    ledger.head += 1
    ledger.spent += lease.holds_place
    participant.last_seq = ledger.head
    save_and_wake(study, ledger)
    answer = Answer(
        study=study,
        seq=ledger.head,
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
        study.refresh_from_db(fields=["state", "budget"])
        if study.state == Study.State.OPEN and ledger.spent >= (study.budget or float("inf")):
            set_state(study, Study.State.CLOSED, ending=Study.Ending.BUDGET)


def _fail_check(ledger: Ledger, participant: Participant) -> None:
    participant.checks_failed += 1
    if participant.checks_failed < FAILURES_TO_STOP:
        return
    participant.exit = Participant.Exit.FAILED
    if not participant.is_test:
        Participant.objects.filter(pk=participant.pk).update(left_out=True)
        text = f"Left out participant {participant.number}, who failed two attention checks."
        log_change(participant.study, "", text, participant.tag)
        ledger.epoch += 1
        save_and_wake(participant.study, ledger)
