"""Who can still answer, where a study has only so many people."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.studies.log.ledger import wake
from crowdsite.studies.models import Lease, Ledger, Link, Participant, Study

Platform = Study.Platform
WALKED_AWAY = timedelta(hours=1)
"""Far longer than a question takes. Someone who does come back later can still go on."""


def of(study: Study) -> Plain | None:
    """None while anyone may come, or while the study waits for its first person.

    "present" holds the numbers of those who have joined and can go on, "skipped" what they will
    not be asked again, and "expected" how many personal links are still unused.
    """
    people = study.participants.filter(cohort=Participant.Cohort.MAIN, has_place=True)
    is_full = study.max_participants is not None and people.count() >= study.max_participants
    if not (is_full or goes_by_links(study)):
        return None
    expected = 0 if is_full else unused_links(study).count()
    numbers = list(present(study).values_list("number", flat=True))
    if not numbers and (expected or not people.exists()):
        return None
    skipped = Lease.objects.filter(participant__in=present(study), outcome=Lease.Outcome.SKIPPED)
    return {
        "present": numbers,
        "skipped": list(skipped.order_by("pk").values_list("participant__number", "question")),
        "expected": expected,
    }


def goes_by_links(study: Study) -> bool:
    """Making personal links makes a team, until someone does come by the open link."""
    if study.platform != Platform.OPEN:
        return study.platform == Platform.TEAM
    people = study.participants.filter(cohort=Participant.Cohort.MAIN)
    has_team = study.links.filter(purpose=Link.Purpose.PERSONAL).exists()
    return has_team and not people.exclude(route=Platform.TEAM).exists()


def present(study: Study) -> QuerySet[Participant]:
    can_go_on = Q(link__revoked=False) | Q(link=None, is_out=False, has_place=True)
    people = study.participants.filter(can_go_on, cohort=Participant.Cohort.MAIN, left_out=False)
    sent_away = (Participant.Exit.FAILED, *Participant.TURNED_AWAY)
    return people.exclude(exit__in=sent_away).order_by("number")


def absent() -> QuerySet[Participant]:
    """Those who hold one of an open study's few places, and have not been heard from for long."""
    since = timezone.now() - WALKED_AWAY
    capped = Study.objects.filter(state=Study.State.OPEN, max_participants__isnull=False)
    recent = Lease.objects.filter(participant=OuterRef("pk"), expires__gt=since)
    people = Participant.objects.filter(study__in=capped, cohort=Participant.Cohort.MAIN)
    sitting = people.filter(link=None, is_out=False, has_place=True, consented__lt=since)
    return sitting.exclude(Exists(recent)).exclude(waiting_since__gt=since)


def unused_links(study: Study) -> QuerySet[Link]:
    return study.links.filter(purpose=Link.Purpose.PERSONAL, participant=None)


def note_change(participant: Participant, *, joined: bool = False) -> None:
    """Call it, with the ledger locked, when someone joins, skips, leaves or comes back."""
    study = participant.study
    if participant.cohort == Participant.Cohort.MAIN and (
        participant.link_id is not None
        or study.max_participants is not None
        or (joined and study.links.filter(purpose=Link.Purpose.PERSONAL).exists())
    ):
        since = Coalesce("behind_since", Value(timezone.now()))
        Ledger.objects.filter(study=study).update(
            attendance=F("attendance") + 1, behind_since=since
        )
        wake(study)
