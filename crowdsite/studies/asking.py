"""Giving a participant their next question."""

from collections import Counter
from collections.abc import Generator, Hashable, Iterator
from contextlib import closing
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from crowdsite.engine.asking import RECENT, Offer, Pause, Turn
from crowdsite.studies import kinds
from crowdsite.studies.ledger import locked
from crowdsite.studies.models import Lease, Ledger, Participant, Study
from crowdsite.studies.questions import Prompt, attention_check
from crowdsite.studies.wording import Words

LEASE = timedelta(minutes=3)
"""After this long a question is offered to others. A later answer is still kept."""
LONGEST_WAIT = LEASE
"""By then, every lease that stood in a waiting person's way has ended or expired."""
TURNS_PER_QUESTION = 5
"""A sitting also ends after this many times its length in skips, so that it always ends."""
HAD = (Lease.Outcome.ANSWERED, Lease.Outcome.SKIPPED)


def next_question(participant: Participant, words: Words) -> Lease | Pause:
    """On `Pause.DONE`, the participant's `exit` says why."""
    study, now = participant.study, timezone.now()
    with locked(study) as ledger:
        participant.refresh_from_db(fields=Participant.PROGRESS)
        if participant.exit:
            return Pause.DONE
        unanswered = list(participant.leases.filter(turn=None).order_by("-expires"))
        if unanswered and unanswered[0].expires > now:
            unanswered[0].study = study
            return unanswered[0]

        choice = _choose(participant, ledger, words)
        waiting_since = participant.waiting_since
        if isinstance(choice, Prompt):
            if waiting_since:
                _note(participant, waiting_since=None)
            # One lease for a question, so that a tab left open cannot answer it a second time.
            earlier = next((each for each in unanswered if each.question == choice.key), None)
            return issue(participant, choice, earlier)
        if choice is Pause.WAIT and now - (waiting_since or now) < LONGEST_WAIT:
            if waiting_since is None:
                _note(participant, waiting_since=now)
            return Pause.WAIT
        _note(participant, exit=Participant.Exit.NO_WORK, waiting_since=None)
        return Pause.DONE


def issue(participant: Participant, prompt: Prompt, earlier: Lease | None = None) -> Lease:
    lease = earlier or Lease(participant=participant, question=prompt.key, about=prompt.key)
    lease.study, lease.purpose, lease.wording = participant.study, prompt.purpose, prompt.wording
    lease.holds_place = (
        participant.cohort == Participant.Cohort.MAIN and prompt.purpose != Lease.Purpose.PRACTICE
    )
    lease.issued = timezone.now()
    lease.expires = lease.issued + LEASE
    lease.save()
    return lease


def live_leases(study: Study) -> QuerySet[Lease]:
    return Lease.objects.filter(study=study, outcome="", expires__gt=timezone.now())


def had(participant: Participant) -> QuerySet[Lease, Any]:
    """The keys of the questions that this person is not to get again."""
    return participant.leases.filter(outcome__in=HAD).values("about")


def _choose(participant: Participant, ledger: Ledger, words: Words) -> Prompt | Pause:
    study, questions = participant.study, kinds.of(participant.study).questions
    held = list(live_leases(study).filter(holds_place=True).values_list("question", "purpose"))
    if participant.cohort == Participant.Cohort.MAIN:
        left = float("inf") if study.budget is None else study.budget - ledger.spent
        if study.state == Study.State.CLOSED or left <= 0:
            return Pause.DONE
        if study.state != Study.State.OPEN or left <= len(held):
            return Pause.WAIT
    if participant.turns - participant.sitting_began >= TURNS_PER_QUESTION * (
        participant.target + 5
    ):
        return Pause.DONE
    if prompt := attention_check(participant, words) or questions.set_question(participant, words):
        return prompt
    if participant.cohort == Participant.Cohort.CONFIRM:
        return Pause.DONE

    if ledger.cursor < ledger.head:
        held += study.answers.filter(seq__gt=ledger.cursor, undone=False).values_list(
            "lease__question", "purpose"
        )
    in_flight = [key for key, purpose in held if purpose == Lease.Purpose.QUESTION]
    keys: dict[Hashable, str] = {}
    with closing(_offers(participant, keys)) as offers:
        choice = questions.chooser(study)(
            Turn(
                offers=offers,
                in_flight=Counter(map(questions.decode, in_flight)),
                odds=ledger.odds,
                recent=[questions.decode(key) for key in _recent(participant)],
                seed=(study.seed, participant.number, participant.turns),
            )
        )
    if not isinstance(choice, Pause):
        return questions.prompt(study, keys.get(choice, ""), words)
    # Their own last answer, or a change by the researcher, may be about to bring new questions.
    unseen = participant.last_seq > ledger.cursor or ledger.computed_epoch < ledger.epoch
    return Pause.WAIT if unseen else choice


def _offers(
    participant: Participant, keys: dict[Hashable, str]
) -> Generator[Offer[Hashable], None, None]:
    decode = kinds.of(participant.study).questions.decode
    rows = participant.study.offers.exclude(question__in=had(participant)).order_by("rank")
    for key, rank, quota, weight in rows.values_list(*Offer._fields).iterator(100):
        keys[question := decode(key)] = key
        yield Offer(question, rank, quota, weight)


def _recent(participant: Participant) -> Iterator[str]:
    leases = participant.leases.filter(
        turn__gt=participant.sitting_began, outcome__in=HAD, purpose=Lease.Purpose.QUESTION
    )
    return reversed(list(leases.order_by("-turn").values_list("question", flat=True)[:RECENT]))


def _note(participant: Participant, **values: object) -> None:
    for name, value in values.items():
        setattr(participant, name, value)
    participant.save(update_fields=list(values))
