"""What is known about each participant's work, and the researcher's decisions about it."""

from typing import Any

from django.db.models import Aggregate, Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from crowdsite.analysis import Plain
from crowdsite.studies.ledger import log_change, revising
from crowdsite.studies.models import Answer, Lease, Participant, StoredResults, Study

HURRIED_SECONDS = 1.5
"""Less than this for each answer is too little to have read the question."""
ENOUGH_KNOWN = 4
FLAGGED = (
    Q(checks_passed__lt=F("checks"))
    | Q(known__gte=ENOUGH_KNOWN) & Q(known__gte=2 * F("known_right"))
    | Q(seconds__lt=HURRIED_SECONDS * F("given"))
)
"""Finds those for whom `flags` has something to say."""

DECISIONS = {
    "leave_out": ("left_out", True, "Left out participant {}."),
    "put_back": ("left_out", False, "Put participant {} back."),
    "trust": ("trusted", True, "Overruled the screen for participant {}."),
    "distrust": ("trusted", False, "Let the screen decide again on participant {}."),
}


def with_tallies(study: Study) -> QuerySet[Any]:
    """Real participants, with counts of their answers."""

    def tally(aggregate: Aggregate, *conditions: Q, zero: float = 0) -> Coalesce:
        answers = Answer.objects.filter(*conditions, participant=OuterRef("pk"), undone=False)
        per_person = answers.values("participant").annotate(value=aggregate).values("value")
        return Coalesce(Subquery(per_person), zero)

    check, right = Q(purpose=Lease.Purpose.ATTENTION), Q(correct=True)
    known = Q(purpose=Lease.Purpose.QUESTION, correct__isnull=False)
    return study.participants.exclude(cohort=Participant.Cohort.TEST).annotate(
        given=tally(Count("pk")),
        seconds=tally(Sum("seconds"), zero=0.0),
        checks=tally(Count("pk"), check),
        checks_passed=tally(Count("pk"), check, right),
        known=tally(Count("pk"), known),
        known_right=tally(Count("pk"), known, right),
    )


def engine_notes(study: Study) -> Plain:
    """By participant number: "measure", a share, and "doubt", the screen's reason if it has one."""
    return StoredResults.objects.filter(study=study).values_list("people", flat=True).first() or {}


def flags(person: Any, note: Plain) -> list[str]:
    """Reasons to look closer. None of them shows that a person is a script."""
    found = [note["doubt"]] if note.get("doubt") else []
    if person.checks_passed < person.checks:
        found.append(f"Failed {person.checks - person.checks_passed} of {person.checks} checks.")
    if person.known >= ENOUGH_KNOWN and 2 * person.known_right <= person.known:
        found.append(f"Right on {person.known_right} of {person.known} known answers.")
    if person.given and person.seconds < HURRIED_SECONDS * person.given:
        found.append(f"Under {HURRIED_SECONDS} seconds an answer.")
    return found


def decide(participant: Participant, decision: str, by: str) -> None:
    field, value, text = DECISIONS[decision]
    study = participant.study
    with revising(study):
        people = Participant.objects.filter(pk=participant.pk).exclude(**{field: value})
        if people.update(**{field: value}):
            log_change(study, by, text.format(participant.number), participant.tag)
