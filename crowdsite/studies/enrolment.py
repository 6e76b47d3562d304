"""Letting people into a study, and knowing them again."""

import base64
from dataclasses import dataclass
from hashlib import sha256

from django.db.models import QuerySet

from crowdsite.studies import kinds
from crowdsite.studies.ledger import locked
from crowdsite.studies.models import Browser, Consent, Link, Participant, Study
from crowdsite.studies.platforms import Identity
from crowdsite.studies.statements import Slot, prepared
from crowdsite.studies.wording import words_of

Cohort = Participant.Cohort


class Refused(Exception):
    """Its argument is the key of the phrase that says why."""


@dataclass(frozen=True)
class Arrival:
    link: Link
    identity: Identity

    @property
    def cohort(self) -> Cohort:
        special = {Link.Purpose.TEST: Cohort.TEST, Link.Purpose.CONFIRM: Cohort.CONFIRM}
        return special.get(Link.Purpose(self.link.purpose), Cohort.MAIN)

    def known_as(self) -> Participant | None:
        people = self.link.study.participants
        if self.link.purpose == Link.Purpose.PERSONAL:
            return people.filter(link=self.link).first()
        if self.identity.platform_id:
            return people.filter(platform_id=self.identity.platform_id).first()
        return None


def check_door(arrival: Arrival, *, consenting: bool = False) -> Participant | None:
    """Who this is, if they have been here before. Raises `Refused` if they may not come in."""
    study, known = arrival.link.study, arrival.known_as()
    if known and known.cohort != arrival.cohort:
        raise Refused("took_part")
    if known or arrival.cohort == Cohort.TEST:
        return known
    cap = study.max_participants
    if arrival.cohort == Cohort.CONFIRM:
        cap = arrival.link.places
    elif study.state != Study.State.OPEN and not _is_owed_an_exit(arrival, consenting):
        raise Refused("not_open")
    if cap is not None and study.participants.filter(cohort=arrival.cohort).count() >= cap:
        raise Refused("full")
    return None


def _is_owed_an_exit(arrival: Arrival, consenting: bool) -> bool:
    """A platform gave them a place, and the work ran out before or while they read the consent."""
    study = arrival.link.study
    ran_out = study.ending in (Study.Ending.BUDGET, Study.Ending.COMPLETE)
    was_open = not (study.is_draft or study.simulated)
    return bool(arrival.identity.platform_id) and was_open and (ran_out or consenting)


def enrol(arrival: Arrival, token: str) -> Browser:
    """Record a person's consent, or resume them. The same token again changes nothing."""
    study = arrival.link.study
    with locked(study) as ledger:
        if browser := find_browser(token):
            return browser
        study.refresh_from_db(fields=["state", "ending"])
        participant = check_door(arrival, consenting=True)
        vouched = participant is None or arrival.link.purpose == Link.Purpose.PERSONAL
        if participant is None:
            ledger.enrolled += arrival.cohort != Cohort.TEST
            ledger.save(update_fields=["enrolled"])
            participant = Participant.objects.create(
                study=study,
                number=0 if arrival.cohort == Cohort.TEST else ledger.enrolled,
                cohort=arrival.cohort,
                route=arrival.identity.route,
                platform_id=arrival.identity.platform_id,
                link=arrival.link if arrival.link.purpose == Link.Purpose.PERSONAL else None,
                consent=current_consent(study),
                background=None if study.background else {},
                target=sitting_length(arrival),
            )
        return participant.browsers.create(
            token_hash=digest(token), code_hash=digest(withdrawal_code(token)), vouched=vouched
        )


def sitting_length(arrival: Arrival) -> int:
    study = arrival.link.study
    if arrival.cohort == Cohort.CONFIRM:
        return kinds.of(study).questions.confirmation_length(study) + study.attention_checks
    return study.questions


def may_sit_again(participant: Participant) -> bool:
    return (
        participant.link_id is not None
        and participant.exit in (Participant.Exit.FINISHED, Participant.Exit.NO_WORK)
        and participant.study.state == Study.State.OPEN
    )


def sit_again(participant: Participant) -> None:
    with locked(participant.study):
        participant.refresh_from_db(fields=Participant.PROGRESS)
        if may_sit_again(participant):
            participant.sitting_began, participant.target = (
                participant.turns,
                participant.study.questions,
            )
            participant.answered = participant.checks_failed = 0
            participant.exit = ""
            participant.save(update_fields=Participant.PROGRESS)


def consent_text(study: Study) -> str:
    return study.consent or words_of(study)["standard_consent"]


def current_consent(study: Study) -> Consent:
    """The version that holds today's text. Call it with the ledger locked."""
    last, text = study.consents.order_by("version").last(), consent_text(study)
    if last and last.text == text:
        return last
    if last and study.is_draft:
        last.text = text
        last.save()
        return last
    return study.consents.create(version=last.version + 1 if last else 1, text=text)


def find_entrance(token: str) -> Link | None:
    return _entrance.first(token)


@prepared
def _entrance(token: Slot) -> QuerySet[Link]:
    links = Link.objects.filter(purpose__in=Link.ENTRANCES, revoked=False, token=token)
    return links.select_related("study")


def find_browser(token: str) -> Browser | None:
    return _browser.first(digest(token)) if token else None


@prepared
def _browser(token_hash: Slot) -> QuerySet[Browser]:
    """With its study, and the kind's settings where they are named after the kind."""
    setups = [each.name for each in Study._meta.get_fields() if each.name in kinds.KINDS]
    related = ["participant__study", *(f"participant__study__{name}" for name in setups)]
    return Browser.objects.select_related(*related).filter(token_hash=token_hash)


def find_by_code(study: Study, typed: str) -> Browser | None:
    # Base 32 has no 0, 1 or 8, so these can only be misread letters.
    letters = "".join(filter(str.isalnum, typed)).upper().translate(str.maketrans("018", "OIB"))
    return Browser.objects.filter(
        participant__study=study, code_hash=digest(_in_groups(letters))
    ).first()


def withdrawal_code(token: str) -> str:
    """Follows from the cookie, so that the site can show it again without storing it."""
    return _in_groups(base64.b32encode(sha256(f"code {token}".encode()).digest()).decode()[:16])


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _in_groups(letters: str) -> str:
    return "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))
