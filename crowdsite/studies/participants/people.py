"""What is known about each participant's work, and the researcher's decisions about it."""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import Aggregate, Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from crowdsite.analysis import Plain
from crowdsite.phrasing import counted
from crowdsite.studies.log.decision_log import LastWord
from crowdsite.studies.log.ledger import rebuild_after
from crowdsite.studies.models import Answer, Lease, Participant, StoredResults, Study

HURRIED_SECONDS = 1.5
"""Less than this for each answer is too little to have read the question."""
ENOUGH_KNOWN = 4
MANY_SKIPS = 3
"""From this many, skipping over a third of the questions is flagged."""
FLAGS: list[tuple[Q, Callable[[Any], str]]] = [
    (
        Q(checks_passed__lt=F("checks")),
        lambda person: f"Failed {person.checks - person.checks_passed} of {person.checks} checks.",
    ),
    (
        Q(known__gte=ENOUGH_KNOWN) & Q(known__gte=2 * F("known_right")),
        lambda person: f"Right on {person.known_right} of {person.known} known answers.",
    ),
    (
        Q(seconds__lt=HURRIED_SECONDS * F("given")),
        lambda person: f"Under {HURRIED_SECONDS} seconds an answer.",
    ),
    (
        Q(skipped__gte=MANY_SKIPS, paid__lt=2 * F("skipped")) | Q(exit=Participant.Exit.SKIPPED),
        lambda person: f"Skipped {counted(person.skipped, 'question')}.",
    ),
]
"""Reasons to look closer, over `with_tallies`. None of them shows that a person is a script."""


def _setter(field: str) -> LastWord:
    def write(study: Study, label: str, value: bool) -> None:
        number, _, wave = label.partition(" in wave ")
        rows = Participant.in_any_wave.filter(study=study, number=int(number), wave=int(wave or 1))
        rows.update(**{field: value})

    return LastWord(field, write)


LEFT_OUT, TRUSTED = _setter("left_out"), _setter("trusted")
DECISIONS = {
    "leave_out": (LEFT_OUT, True, "Left out participant {}."),
    "put_back": (LEFT_OUT, False, "Put participant {} back."),
    "trust": (TRUSTED, True, "Overruled the careless filter for participant {}."),
    "distrust": (TRUSTED, False, "Let the careless filter decide again on participant {}."),
}


def with_tallies(study: Study) -> QuerySet[Any]:
    """Real participants, with counts of their answers."""

    def tally(aggregate: Aggregate, rows: QuerySet[Any], zero: float = 0) -> Coalesce:
        theirs = rows.filter(participant=OuterRef("pk")).values("participant")
        return Coalesce(Subquery(theirs.annotate(value=aggregate).values("value")), zero)

    answers = Answer.objects.filter(undone=False)
    checks = answers.filter(purpose=Lease.Purpose.ATTENTION)
    known = answers.filter(purpose=Lease.Purpose.QUESTION, correct__isnull=False)
    return study.participants.exclude(cohort=Participant.Cohort.TEST).annotate(
        given=tally(Count("pk"), answers),
        seconds=tally(Sum("seconds"), answers, zero=0.0),
        skipped=tally(Count("pk"), Lease.objects.filter(outcome=Lease.Outcome.SKIPPED)),
        checks=tally(Count("pk"), checks),
        checks_passed=tally(Count("pk"), checks.filter(correct=True)),
        known=tally(Count("pk"), known),
        known_right=tally(Count("pk"), known.filter(correct=True)),
    )


def engine_notes(study: Study) -> Plain:
    """By participant number: "measure", a share, and "doubt", why they seem careless if they do."""
    stored = StoredResults.of_this_engine().filter(study=study)
    return stored.values_list("people", flat=True).first() or {}


def flags(study: Study, people: Iterable[Any]) -> dict[int, list[str]]:
    """By participant number, for some people from `with_tallies`."""
    by_number = {person.number: person for person in people}
    found: dict[int, list[str]] = {number: [] for number in by_number}
    for condition, sentence in FLAGS:
        flagged = with_tallies(study).filter(condition, number__in=by_number)
        for number in flagged.values_list("number", flat=True):
            found[number].append(sentence(by_number[number]))
    return found


def decide(participant: Participant, decision: str, by: str, text: str = "") -> None:
    topic, value, usual_text = DECISIONS[decision]
    study, label = participant.study, participant.label
    with rebuild_after(study):
        stored = Participant.in_any_wave.filter(pk=participant.pk)
        for before in stored.values_list(topic.topic, flat=True):
            text = text or usual_text.format(label)
            topic.decide(study, label, (before, value), by, text, participant.tag)
