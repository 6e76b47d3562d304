"""Writing an answer or a skip to the log. `record_answer` is an answer's way, top to bottom."""

import logging

from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from crowdsite.engine.sitting import FAILURES_TO_STOP
from crowdsite.studies.answers import asking, queries, sittings
from crowdsite.studies.kinds.asking import Reply
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log import sql
from crowdsite.studies.log.ledger import close_or_reopen, locked, wake
from crowdsite.studies.models import Answer, Browser, Lease, Ledger, Participant
from crowdsite.studies.participants import attendance, people

logger = logging.getLogger(__name__)


class Ended(Exception):
    """The lease had been answered, skipped or removed already."""


def record_answer(browser: Browser, reply: Reply, words: Words, *, ask_next: bool) -> Lease | None:
    """Store an answer, however late it is, or raise `Ended`.

    With `ask_next`, one commit also serves for the person's next question, if one is at hand.
    """
    participant, lease = browser.participant, reply.lease
    with locked(participant.study) as ledger:
        if not queries.refresh_progress(participant, lease):
            raise Ended
        if feedback := reply.feedback(words):
            lease.wording = {**lease.wording, "feedback": feedback}
        lease.sent = {} if participant.is_test else dict(reply.sent)
        ending = _ending(browser, lease, Lease.Outcome.ANSWERED)
        participant.answered += lease.purpose != Lease.Purpose.PRACTICE

        correct = reply.is_correct()
        if participant.is_test:
            queries.save_progress(participant, ending)
        else:
            reply.store(append(ledger, lease, correct, ending))

        if lease.purpose == Lease.Purpose.ATTENTION:
            _mark_check(participant, passed=bool(correct))
            queries.save_progress(participant)
        sittings.note_return(participant)
        has_failed = participant.exit == Participant.Exit.FAILED
        if participant.is_out or participant.has_answered_all or has_failed:
            sittings.end(participant)
            return None
        return _next_at_hand(participant, ledger, words) if ask_next else None


def _ending(browser: Browser, lease: Lease, outcome: Lease.Outcome) -> sql.Statement:
    browser.participant.turns += 1
    lease.outcome, lease.turn, lease.browser_id = outcome, browser.participant.turns, browser.pk
    return queries.ending(lease)


def append(ledger: Ledger, lease: Lease, correct: bool | None, *also: sql.Statement) -> Answer:
    """It saves the participant's progress too."""
    study, participant, now = lease.study, lease.participant, timezone.now()
    ledger.last_seq += 1
    ledger.spent += lease.holds_place
    ledger.behind_since = ledger.behind_since or now
    participant.last_seq = ledger.last_seq
    participant.paid += 1
    answer = Answer(
        study_id=study.pk,
        seq=ledger.last_seq,
        lease_id=lease.pk,
        participant_id=participant.pk,
        purpose=lease.purpose,
        at=now,
        seconds=round((now - lease.issued).total_seconds(), 1),
        correct=correct,
    )
    queries.append_answer(ledger, answer, participant, *also)
    wake(study)
    if study.budget is not None and ledger.spent >= study.budget:
        close_or_reopen(study, ledger)
    return answer


def _mark_check(participant: Participant, *, passed: bool) -> None:
    participant.checks_given += 1
    participant.checks_failed += not passed
    if passed or participant.checks_failed < FAILURES_TO_STOP:
        return
    participant.exit = Participant.Exit.FAILED
    if not participant.is_test:
        text = f"Left out participant {participant.label}, who failed two attention checks."
        people.decide(participant, "leave_out", "", text)


def _next_at_hand(participant: Participant, ledger: Ledger, words: Words) -> Lease | None:
    try:
        choice = asking.lease_for(participant, ledger, words)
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
        is_open = queries.refresh_progress(participant, lease)
        if lease.purpose != Lease.Purpose.ATTENTION and participant.may_skip:
            if not is_open:
                raise Ended
            lease.sent = {}
            participant.skips += 1
            queries.save_progress(participant, _ending(browser, lease, Lease.Outcome.SKIPPED))
            attendance.note_change(participant)
