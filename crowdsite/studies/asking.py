"""Giving a participant their next question."""

from collections import Counter
from collections.abc import Hashable, Iterator
from datetime import timedelta
from functools import lru_cache
from typing import Any

from django.db.models import Case, Func, IntegerField, OuterRef, QuerySet, Subquery, When
from django.utils import timezone

from crowdsite.engine.asking import RECENT, Offer, Pause, Turn
from crowdsite.studies import kinds
from crowdsite.studies.ledger import locked
from crowdsite.studies.models import Answer, Lease, Ledger, Participant, StoredOffer, Study
from crowdsite.studies.questions import Prompt, attention_check
from crowdsite.studies.statements import Lines, Slot, insert, prepared, update
from crowdsite.studies.wording import Words

LEASE = timedelta(minutes=3)
"""After this long a question is offered to others. A later answer is still kept."""
LONGEST_WAIT = LEASE
"""By then, every lease that stood in a waiting person's way has ended or expired."""
TURNS_PER_QUESTION = 5
"""A sitting also ends after this many times its length in skips, so that it always ends."""
HAD = (Lease.Outcome.ANSWERED, Lease.Outcome.SKIPPED)
OFFERS_A_PAGE = 200
CACHED_PAGES = 64


def next_question(participant: Participant, words: Words) -> Lease | Pause:
    """On `Pause.DONE`, the participant's `exit` says why."""
    study, now = participant.study, timezone.now()
    with locked(study) as ledger:
        refresh_progress(participant)
        if participant.exit:
            return Pause.DONE
        unanswered = _unanswered(participant.pk)
        if unanswered and unanswered[0].expires > now:
            unanswered[0].study, unanswered[0].participant = study, participant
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
    if earlier:
        lease.save()
    else:
        insert(lease)
    return lease


def refresh_progress(participant: Participant) -> None:
    """Call it once the ledger is locked."""
    if (values := _progress.first(participant.pk)) is None:
        raise Participant.DoesNotExist
    vars(participant).update(zip(Participant.PROGRESS, values, strict=True))


def live_leases(study: Study) -> QuerySet[Lease]:
    return Lease.objects.filter(study=study, outcome="", expires__gt=timezone.now())


def had(participant: Participant) -> QuerySet[Lease, Any]:
    """The keys of the questions that this person is not to get again."""
    return participant.leases.filter(outcome__in=HAD).values("about")


def _choose(participant: Participant, ledger: Ledger, words: Words) -> Prompt | Pause:
    study, questions = participant.study, kinds.of(participant.study).questions
    held, held_questions = _held(study.pk, timezone.now())[0]
    if participant.cohort == Participant.Cohort.MAIN:
        left = float("inf") if study.budget is None else study.budget - ledger.spent
        if study.state == Study.State.CLOSED or left <= 0:
            return Pause.DONE
        if study.state != Study.State.OPEN or left <= held:
            return Pause.WAIT
    if participant.turns - participant.sitting_began >= TURNS_PER_QUESTION * (
        participant.target + 5
    ):
        return Pause.DONE
    if prompt := attention_check(participant, words) or questions.set_question(participant, words):
        return prompt
    if participant.cohort == Participant.Cohort.CONFIRM:
        return Pause.DONE

    in_flight = held_questions.splitlines()
    if ledger.cursor < ledger.head:
        in_flight += _unseen(study.pk, ledger.cursor, ledger.head)[0][0].splitlines()
    keys: dict[Hashable, str] = {}
    recent = _recent(participant.pk, participant.sitting_began)
    choice = questions.chooser(study)(
        Turn(
            offers=_offers_for(participant, ledger, keys),
            in_flight=Counter(map(questions.decode, in_flight)),
            odds=ledger.odds,
            recent=[questions.decode(key) for (key,) in reversed(recent)],
            seed=(study.seed, participant.number, participant.turns),
        )
    )
    if not isinstance(choice, Pause):
        return questions.prompt(study, keys.get(choice, ""), words)
    # Their own last answer, or a change by the researcher, may be about to bring new questions.
    unseen = participant.last_seq > ledger.cursor or ledger.computed_epoch < ledger.epoch
    return Pause.WAIT if unseen else choice


def _offers_for(
    participant: Participant, ledger: Ledger, keys: dict[Hashable, str]
) -> Iterator[Offer[Hashable]]:
    study, theirs = participant.study, set(_had(participant.pk)[0][0].splitlines())
    state = (study.key, ledger.version, ledger.cursor, ledger.computed_epoch)
    after = -(2**63)
    while True:
        page = _page_of_offers(study.kind, study.pk, after, state)
        for key, offer in page:
            if key not in theirs:
                keys[offer.question] = key
                yield offer
        if len(page) < OFFERS_A_PAGE:
            return
        after = page[-1][1].rank


@lru_cache(maxsize=CACHED_PAGES)
def _page_of_offers(
    kind: str, study_id: int, after: int, state: Hashable
) -> list[tuple[str, Offer[Hashable]]]:
    """Offers change only along with the ledger's state, so a process reads each page once."""
    decode = kinds.KINDS[kind].questions.decode
    return [(key, Offer(decode(key), *rest)) for key, *rest in _offers(study_id, after)]


def _note(participant: Participant, **values: object) -> None:
    for name, value in values.items():
        setattr(participant, name, value)
    update(participant, list(values))


@prepared
def _progress(participant: Slot) -> QuerySet[Participant, tuple[Any, ...]]:
    return Participant.objects.filter(pk=participant).values_list(*Participant.PROGRESS)


@prepared
def _unanswered(participant: Slot) -> QuerySet[Lease]:
    return Lease.objects.filter(participant=participant, turn=None).order_by("-expires")


@prepared
def _held(study: Slot, now: Slot) -> QuerySet[Lease, tuple[int, str]]:
    """How many places are held, and the questions of those that the engine chose."""
    live = Lease.objects.filter(study=study, outcome="", expires__gt=now, holds_place=True)
    return live.values_list(
        Func("pk", function="COUNT", output_field=IntegerField()),
        Lines(Case(When(purpose=Lease.Purpose.QUESTION, then="question"))),
    )


@prepared
def _unseen(study: Slot, cursor: Slot, head: Slot) -> QuerySet[Answer, tuple[str]]:
    """Both bounds, and no join: otherwise PostgreSQL expects many rows, and reads every lease."""
    answers = Answer.objects.filter(study=study, seq__gt=cursor, seq__lte=head, undone=False)
    question = Subquery(Lease.objects.filter(pk=OuterRef("lease")).values("question"))
    return answers.filter(purpose=Lease.Purpose.QUESTION).values_list(Lines(question))


@prepared
def _had(participant: Slot) -> QuerySet[Lease, tuple[str]]:
    theirs = Lease.objects.filter(participant=participant, outcome__in=HAD)
    return theirs.values_list(Lines("about"))


@prepared
def _recent(participant: Slot, sitting_began: Slot) -> QuerySet[Lease, tuple[str]]:
    theirs = Lease.objects.filter(participant=participant, turn__gt=sitting_began, outcome__in=HAD)
    latest = theirs.filter(purpose=Lease.Purpose.QUESTION).order_by("-turn")
    return latest.values_list("question")[:RECENT]


@prepared
def _offers(study: Slot, after: Slot) -> QuerySet[StoredOffer, tuple[Any, ...]]:
    offers = StoredOffer.objects.filter(study=study, rank__gt=after).order_by("rank")
    return offers.values_list(*Offer._fields)[:OFFERS_A_PAGE]
