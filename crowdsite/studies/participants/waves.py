"""Later waves: who is invited, how far they have come, and opening and closing one."""

from collections.abc import Iterator
from copy import copy
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.studies.log.ledger import locked, log_change
from crowdsite.studies.models import Answer, Lease, Ledger, Link, Participant, Study, Wave
from crowdsite.studies.participants import links

Exit = Participant.Exit
EXITS = ("exit_finished", "exit_no_work", "exit_declined", "exit_failed")


class Status(StrEnum):
    INVITED = "invited"
    RETURNED = "returned"
    FINISHED = "finished"


class Guest(NamedTuple):
    """Someone who is invited to a wave."""

    participant: int
    route: str
    platform_id: str
    name: str | None
    token: str | None
    """Of their personal link."""
    status: Status


def took_part(study: Study) -> QuerySet[Participant]:
    """Those who may come to a wave. Nobody who was turned away has answered a question."""
    answers = Answer.objects.filter(
        participant=OuterRef("pk"), purpose=Lease.Purpose.QUESTION, undone=False
    )
    people = study.participants.filter(Exists(answers), cohort=Participant.Cohort.MAIN)
    return people.exclude(exit=Exit.FAILED, left_out=True)


def may_come(wave: Wave, person: Participant) -> bool:
    """Someone whom the researchers left out is not invited, and is not told so at the door."""
    early = took_part(wave.study).filter(number__lte=wave.last_participant)
    return early.filter(pk=person.pk).exists()


def invitable(study: Study) -> QuerySet[Participant]:
    return took_part(study).filter(left_out=False).exclude(link__revoked=True)


def sittings(wave: Wave) -> QuerySet[Participant]:
    return Participant.in_any_wave.filter(study=wave.study, wave=wave.number, number__gt=0)


def guests(wave: Wave) -> Iterator[Guest]:
    """Finishing takes every question, answered or skipped, and an exit that pays."""
    progress = sittings(wave).values_list("number", "exit", "answered", "skips", "target")
    came = {
        number: Status.FINISHED
        if how in Participant.PAYING and n + skips >= of
        else Status.RETURNED
        for number, how, n, skips, of in progress
    }
    invited = invitable(wave.study).filter(number__lte=wave.last_participant)
    people = wave.study.participants.filter(
        Q(pk__in=invited.values("pk")) | Q(pk__in=sittings(wave).values("first"))
    )
    known_by = ("number", "route", "platform_id", "link__name", "link__token")
    for number, route, id_, name, token in people.order_by("number").values_list(*known_by):
        yield Guest(number, route, id_, name, token, came.get(number, Status.INVITED))


def is_over(participant: Participant) -> bool:
    """Whether their wave has nothing more for them. In wave 1 it reads nothing."""
    if participant.moved_on or participant.wave == 1:
        return participant.moved_on
    return not participant.study.waves.filter(number=participant.wave, closed=None).exists()


def with_exits(study: Study, number: int) -> Study:
    """The study as that wave's exits make it. Never save it."""
    if number == 1:
        return study
    wave, changed = study.waves.filter(number=number).first() or Wave(), copy(study)
    vars(changed).update({name: getattr(wave, name) for name in EXITS})
    return changed


def begin(study: Study, ledger: Ledger, exits: Plain) -> Wave:
    """Call it with the ledger locked."""
    if study.simulated:
        raise BadInput("These answers are simulated. Clone the study to ask real people.")
    _check_none_is_open(study)
    if not invitable(study).exists():
        raise BadInput("Nobody has taken part who could be invited.")
    return study.waves.create(
        number=study.waves.count() + 2,
        link=study.links.create(purpose=Link.Purpose.WAVE),
        last_participant=ledger.enrolled,
        **{name: exits.get(name, "") for name in EXITS},
    )


def set_exits(wave: Wave, exits: Plain, by: str) -> None:
    with locked(wave.study):
        Wave.objects.filter(pk=wave.pk).update(**{name: exits[name] for name in EXITS})
        log_change(wave.study, by, f"Changed the exits of wave {wave.number}.")


def close(wave: Wave, by: str) -> None:
    """An answer to a question that is on a screen already is still stored, paid and counted."""
    study, now = wave.study, timezone.now()
    with locked(study):
        if study.waves.filter(pk=wave.pk, closed=None).update(closed=now):
            live = study.leases.filter(outcome="", expires__gt=now)
            live.filter(participant__wave=wave.number).update(expires=now)
            log_change(study, by, f"Closed wave {wave.number}.")


def reopen(wave: Wave, by: str) -> None:
    with locked(study := wave.study):
        _check_is_last(wave)
        if study.waves.filter(pk=wave.pk).exclude(closed=None).update(closed=None):
            log_change(study, by, f"Reopened wave {wave.number}.")


def discard(wave: Wave, by: str) -> None:
    """Call it with the ledger locked."""
    study = wave.study
    _check_is_last(wave)
    if sittings(wave).exists() or any(
        str(wave.number) in later for later in study.receipts.values_list("waves", flat=True)
    ):
        raise BadInput("People have come to this wave, so it stays.")
    study.participants.filter(wave=wave.number).delete()  # Test runs.
    links.remove(wave.link)
    log_change(study, by, f"Discarded wave {wave.number}, to which nobody had come.")


def _check_none_is_open(study: Study) -> None:
    if wave := study.waves.filter(closed=None).first():
        raise BadInput(f"Wave {wave.number} is still open. Close it first.")


def _check_is_last(wave: Wave) -> None:
    if wave.study.waves.filter(number__gt=wave.number).exists():
        raise BadInput("A later wave has begun.")
