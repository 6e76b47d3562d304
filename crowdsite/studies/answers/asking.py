"""Giving a participant their next question."""

from collections.abc import Hashable
from copy import copy
from datetime import timedelta
from enum import Enum, auto
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.engine.asking import Pause, Turn
from crowdsite.studies import kinds
from crowdsite.studies.answers import offers, queries, sittings
from crowdsite.studies.answers.questions import attention_check
from crowdsite.studies.kinds.asking import Prompt
from crowdsite.studies.language.wording import Words
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Lease, Ledger, Participant, Study
from crowdsite.studies.participants import waves

LEASE = timedelta(minutes=3)
"""After this long a question is offered to others. A later answer is still kept."""
LONGEST_WAIT = LEASE
"""By then, every lease that stood in a waiting person's way has ended or expired."""
LATE = timedelta(seconds=5)
"""Scores that trail by less are the normal state of a busy study."""


class Halt(Enum):
    """Why a person has no question."""

    TAKEN = auto()
    """What is left is with other people."""
    PAUSED = auto()
    LATE = auto()
    """The scores trail, and may be about to bring questions."""
    DONE = auto()


def next_question(participant: Participant, words: Words) -> Lease | Halt:
    """After the longest wait a person has earned an exit. Only a lack of work sends them to it."""
    with locked(participant.study) as ledger:
        queries.refresh_progress(participant)
        sittings.note_return(participant)
        if participant.is_out:
            return Halt.DONE
        choice = lease_for(participant, ledger, words)
        if isinstance(choice, Lease):
            return choice
        now, since = timezone.now(), participant.waiting_since
        has_waited = since is not None and now - since >= LONGEST_WAIT
        if choice is Halt.DONE or (choice is Halt.TAKEN and has_waited):
            is_stopped = choice is Halt.TAKEN or _is_stopped(participant, ledger)
            sittings.end(participant, cut_short=is_stopped)
            return Halt.DONE
        if has_waited:
            sittings.grant_exit(participant, cut_short=True)
        if has_waited or since is None:
            participant.waiting_since = now
            queries.save_progress(participant)
        return choice


def may_go_on(participant: Participant, words: Words) -> bool:
    """Whether there is more for someone on the last page."""
    ledger = Ledger.objects.get(study=participant.study)
    if sittings.may_begin_another(participant):
        return _would_choose(sittings.afresh(copy(participant)), ledger, words) is not Halt.DONE
    if participant.exit == Participant.Exit.FAILED or participant.has_answered_all:
        return False
    return isinstance(_would_choose(participant, ledger, words), Prompt)


def go_on(participant: Participant, words: Words) -> None:
    with locked(participant.study):
        queries.refresh_progress(participant)
        if not (participant.is_out and may_go_on(participant, words)):
            return
        if sittings.may_begin_another(participant):
            sittings.begin_another(participant)
        else:
            sittings.resume(participant)


def lease_for(participant: Participant, ledger: Ledger, words: Words) -> Lease | Halt:
    """Their live lease, or a new one. Call it with the ledger locked and their progress fresh."""
    now = timezone.now()
    kept = offers.kept_tally(participant.study, ledger, now)
    if kept:
        counted = queries.Counted(kept.last_seq, kept.counted, kept.updated + LEASE)
        taken = queries.taken(participant, ledger, counted)
        kept.add(taken, ledger, now)
    else:
        taken = queries.taken(participant, ledger)
    unanswered = queries.open_leases(participant) if taken.has_open_lease else []
    if unanswered and unanswered[0].expires > now:
        return unanswered[0]
    choice = _choose(participant, ledger, words, taken, kept) if kept else None
    if not isinstance(choice, Prompt):  # Only a fresh count turns anyone away.
        taken = queries.taken(participant, ledger) if kept else taken
        offers.keep(tally := offers.new_tally(participant.study, ledger, taken, now))
        choice = _choose(participant, ledger, words, taken, tally)
    if isinstance(choice, Halt):
        return choice
    if participant.waiting_since:
        participant.waiting_since = None
        queries.save_progress(participant)
    # One lease for a question, so that a tab left open cannot answer it a second time.
    earlier = next((each for each in unanswered if each.question == choice.key), None)
    return issue(participant, choice, earlier)


def issue(
    participant: Participant, prompt: Prompt, earlier: Lease | None, sent: Plain | None = None
) -> Lease:
    lease = earlier or Lease(
        participant=participant, question=prompt.key, merged_question=prompt.key
    )
    lease.study, lease.purpose, lease.wording = participant.study, prompt.purpose, prompt.wording
    lease.holds_place = (
        participant.cohort == Participant.Cohort.MAIN and prompt.purpose != Lease.Purpose.PRACTICE
    )
    lease.sent = sent or lease.sent
    lease.issued = timezone.now()
    lease.expires = lease.issued + LEASE
    if earlier:
        lease.save()
    else:
        queries.insert_lease(lease)
    return lease


def live_leases(study: Study) -> QuerySet[Lease]:
    return Lease.objects.filter(study=study, outcome="", expires__gt=timezone.now())


def had(participant: Participant) -> QuerySet[Lease, Any]:
    """The keys of the questions that this person is not to get again."""
    return participant.leases.filter(outcome__in=queries.HAD).values("merged_question")


def _would_choose(participant: Participant, ledger: Ledger, words: Words) -> Prompt | Halt:
    taken = queries.taken(participant, ledger)
    tally = offers.new_tally(participant.study, ledger, taken, timezone.now())
    return _choose(participant, ledger, words, taken, tally)


def _choose(
    participant: Participant,
    ledger: Ledger,
    words: Words,
    taken: queries.Taken,
    tally: offers.Tally,
) -> Prompt | Halt:
    study, questions = participant.study, kinds.of(participant.study).questions
    is_confirming = participant.cohort == Participant.Cohort.CONFIRM
    if is_confirming and kinds.confirmation_of(study).is_over(study):
        return Halt.DONE
    if waves.is_over(participant):
        return Halt.DONE
    if participant.cohort == Participant.Cohort.MAIN and (halt := _halt(study, ledger, tally.held)):
        return halt
    if prompt := attention_check(participant, words) or questions.fixed_question(
        participant, words
    ):
        return prompt

    keys: dict[Hashable, str] = {}
    choice: Hashable = Pause.DONE
    if not is_confirming and participant.wave == 1:
        chooser = questions.chooser(study)
        turn = Turn(
            offers=tally.offers(taken.had, keys),
            in_flight=tally.questions,
            study_weights=ledger.study_weights,
            recent=list(map(questions.decode, taken.recent)),
            seed=(study.seed, participant.number, participant.turns),
            may_skip=participant.may_skip,
        )
        choice = chooser(turn)
        if len(keys) > 2 * offers.OFFERS_A_PAGE:  # Spare the next person that long a way.
            tally.pass_exhausted(chooser, turn)
        if not isinstance(choice, Pause):
            return questions.prompt(study, keys.get(choice, ""), words)
        if _scores_are_late(participant, ledger):
            return Halt.LATE
    if choice is Pause.WAIT:
        return Halt.TAKEN
    # Skipping until the questions run out gets nobody past the checks.
    return (participant.skips and attention_check(participant, words, early=True)) or Halt.DONE


def _halt(study: Study, ledger: Ledger, held: int) -> Halt | None:
    """What the study's state and budget have against another question."""
    if study.state != Study.State.OPEN:
        study.refresh_from_db(fields=["state", "ending", "budget"])  # It was read before the lock.
    left = float("inf") if study.budget is None else study.budget - ledger.spent
    if study.ending == Study.Ending.COMPLETE and ledger.is_behind and left > 0:
        return Halt.LATE
    if study.state == Study.State.CLOSED or left <= 0:
        return Halt.DONE
    if study.state != Study.State.OPEN:
        return Halt.PAUSED
    return Halt.TAKEN if left <= held else None


def _is_stopped(participant: Participant, ledger: Ledger) -> bool:
    """Whether the study, or their wave, has ended with questions left."""
    if participant.wave > 1 or participant.moved_on:
        return waves.is_over(participant)
    study = participant.study
    return study.ending != Study.Ending.COMPLETE and _halt(study, ledger, 0) is Halt.DONE


def _scores_are_late(participant: Participant, ledger: Ledger) -> bool:
    """Their own last answer, an undo or a decision is awaited at once, and the rest in time."""
    if participant.last_seq > ledger.cursor or ledger.undos > ledger.computed_undos:
        return True
    if ledger.is_outdated:
        return True
    return ledger.behind_since is not None and timezone.now() - ledger.behind_since > LATE
