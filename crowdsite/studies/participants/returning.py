"""Knowing people again in a later wave, and giving them its sitting."""

from collections.abc import Sequence
from dataclasses import dataclass

from crowdsite.studies import kinds
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Browser, Link, Participant, Receipt, Study, Wave
from crowdsite.studies.participants import enrolment, waves
from crowdsite.studies.participants.enrolment import Arrival, Cohort, Refused, Withdrew, digest

Platform = Study.Platform


def wave_of(link: Link, asked: str = "") -> Wave | None:
    """The later wave that a link leads to. A test run's is the one `asked` for.

    A personal link leads to the open wave, or else to the last one that its holder came to.
    """
    found = link.study.waves.all()
    if link.purpose == Link.Purpose.WAVE:
        return found.filter(link=link).first()
    if link.purpose == Link.Purpose.TEST and asked:
        return next((wave for wave in found if str(wave.number) == asked), None)
    if link.purpose != Link.Purpose.PERSONAL or not found:
        return None
    if (person := Participant.objects.filter(link=link).first()) is None:
        return None
    latest = max(person.in_every_wave().values_list("wave", flat=True))
    for wave in reversed(found):
        if wave.number == latest or (not wave.closed and waves.may_come(wave, person)):
            return wave
    return None


@dataclass(frozen=True)
class Return:
    """Someone at a wave's door, with all that may say who they are."""

    arrival: Arrival
    wave: Wave
    tokens: Sequence[str]
    """Those in the browser's cookie."""
    code: str = ""
    """A withdrawal code that they typed."""

    @property
    def is_test(self) -> bool:
        return self.arrival.cohort == Cohort.TEST

    @property
    def is_named(self) -> bool:
        """Whether the link says who it is. SONA gives a person another id in each study."""
        return self.arrival.identity.route not in (Platform.OPEN, Platform.SONA)

    @property
    def submission(self) -> str:
        route, platform_id, _ = self.arrival.identity
        return digest(platform_id) if route == Platform.SONA else self.arrival.submission

    def browsers(self) -> list[Browser]:
        """What this browser has been before, and what the code stands for."""
        study = self.wave.study
        typed = enrolment.find_by_code(study, self.code) if self.code else None
        # A code outlives a personal link that was replaced, and must not stand in for it.
        if isinstance(typed, Browser) and not typed.participant.in_every_wave().exclude(link=None):
            return [typed]
        held = Browser.objects.filter(token_hash__in=map(digest, self.tokens))
        theirs = held.filter(participant__study=study, participant__number__gt=0)
        return [] if self.code else list(theirs.select_related("participant").order_by("pk"))

    def person(self) -> Participant | None:
        """Their row in wave 1. None if nothing says who they are, as on a shared computer."""
        if self.is_named:
            return self.arrival.known_as()
        sittings, platform_id = waves.sittings(self.wave), self.arrival.identity.platform_id
        if platform_id and (begun := sittings.filter(platform_id=platform_id).first()):
            return begun.first
        people = {each.participant.person_id for each in self.browsers()}
        is_another = platform_id and not self.code and sittings.filter(first__in=people).exists()
        if len(people) != 1 or is_another:
            return None
        return Participant.objects.filter(pk=people.pop()).first()

    def receipt(self) -> Receipt | None:
        route, platform_id, _ = self.arrival.identity
        if route != Platform.SONA:
            return enrolment.receipt_of(self.arrival, self.tokens)
        later = self.wave.study.receipts.exclude(waves={})
        kept = ((each, each.waves.get(str(self.wave.number), {})) for each in later)
        return next((each for each, own in kept if own.get("platform_id") == platform_id), None)


def check_door(comer: Return) -> tuple[Participant | None, Participant | None]:
    """Who this is, and their sitting in this wave if they have one. It raises if they are barred.

    Without a person, it is a test run or they have to give their code.
    """
    if comer.is_test:
        return None, None
    wave, person = comer.wave, comer.person()
    if person and (sitting := waves.sittings(wave).filter(first=person).first()):
        if sitting.exit and sitting.submission and comer.submission not in ("", sitting.submission):
            raise Refused("only_once")
        return person, sitting
    if person is None and (receipt := comer.receipt()):
        raise Withdrew(receipt)
    if not wave.study.waves.filter(pk=wave.pk, closed=None).exists():
        raise Refused("wave_over")
    if (person and not waves.may_come(wave, person)) or (comer.is_named and not person):
        raise Refused("not_invited")
    return person, None


def note_submission(comer: Return, sitting: Participant) -> None:
    """Someone who stopped may take the task up again as a new submission."""
    if comer.submission not in ("", sitting.submission):
        Participant.in_any_wave.filter(pk=sitting.pk).update(
            submission=comer.submission, platform_id=comer.arrival.identity.platform_id
        )


def enrol(comer: Return, token: str) -> Browser:
    """Record their consent, or resume them. The same token again changes nothing.

    The new cookie is vouched for only by a personal link, or by a cookie or a code that was.
    """
    with locked(comer.wave.study):
        if browser := enrolment.find_browser(token):
            return browser
        person, sitting = check_door(comer)
        if not (person or comer.is_test):
            raise Refused("not_invited")
        if sitting:
            note_submission(comer, sitting)
        own = [b for b in comer.browsers() if person and b.participant.person_id == person.pk]
        is_personal = comer.arrival.link.purpose == Link.Purpose.PERSONAL
        return (sitting or _new_sitting(comer, person)).browsers.create(
            token_hash=digest(token),
            code_hash=digest(enrolment.withdrawal_code(token)),
            vouched=is_personal or any(each.vouched for each in own),
            first_id=(own[0].first_id or own[0].pk) if own else None,
        )


def sitting_length(wave: Wave) -> int:
    return kinds.waves_of(wave.study).length(wave) + wave.study.attention_checks


def _new_sitting(comer: Return, person: Participant | None) -> Participant:
    study, identity = comer.wave.study, comer.arrival.identity
    if person:  # What a stale tab sent now would pass for an answer from back then.
        person.in_every_wave().update(moved_on=True)
        study.leases.filter(participant__in=person.in_every_wave(), turn=None).delete()
    return Participant.in_any_wave.create(
        study=study,
        first=person,
        wave=comer.wave.number,
        number=person.number if person else 0,
        group=person.group if person else "",
        cohort=Cohort.WAVE if person else Cohort.TEST,
        route=identity.route,
        platform_id=identity.platform_id if person or identity.route == Platform.SONA else "",
        submission=comer.submission if person else "",
        consent=enrolment.current_consent(study),
        background={},
        afterwards={},
        target=sitting_length(comer.wave),
    )
