"""Letting people into a study, and knowing them again."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from typing import cast

from django.db.models import Model

from crowdsite.studies import kinds
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.log import sql
from crowdsite.studies.log.ledger import locked
from crowdsite.studies.models import Browser, Consent, Ledger, Link, Participant, Receipt, Study
from crowdsite.studies.participants import admission, attendance, questionnaire
from crowdsite.studies.participants.platforms import Identity

Cohort = Participant.Cohort


class Refused(Exception):
    """What a person asked for is not done. Its argument is the key of the phrase that says why."""


class Withdrew(Exception):
    """This person has withdrawn, and may not begin again."""

    def __init__(self, receipt: Receipt) -> None:
        self.receipt = receipt


@dataclass(frozen=True)
class Arrival:
    link: Link
    identity: Identity
    is_preview: bool = False
    parameters: Mapping[str, str] = field(default_factory=dict)

    @property
    def cohort(self) -> Cohort:
        if self.is_preview or self.link.purpose == Link.Purpose.TEST:
            return Cohort.TEST
        return Cohort.CONFIRM if self.link.purpose == Link.Purpose.CONFIRM else Cohort.MAIN

    @property
    def submission(self) -> str:
        return self.identity.submission and digest(self.identity.submission)

    def known_as(self) -> Participant | None:
        is_personal = self.link.purpose == Link.Purpose.PERSONAL
        if self.cohort == Cohort.TEST or not (is_personal or self.identity.platform_id):
            return None
        people = self.link.study.participants.filter(number__gt=0)
        if is_personal:
            return people.filter(link=self.link).first()
        return people.filter(platform_id=self.identity.platform_id).first()


def check_door(
    arrival: Arrival, tokens: Sequence[str] = (), *, consenting: bool = False
) -> Participant | None:
    """Who this is, if they have been here before. It raises if they may not come in.

    `tokens` are those in the browser's cookie.
    """
    study = arrival.link.study
    if arrival.cohort == Cohort.TEST:
        return None
    if known := arrival.known_as():
        check_return(arrival, known)
        return known
    if receipt := receipt_of(arrival, tokens):
        check_return(arrival, receipt)
        raise Withdrew(receipt)
    cap = study.max_participants
    if arrival.cohort == Cohort.CONFIRM:
        cap = 0 if kinds.confirmation_of(study).is_over(study) else arrival.link.places
    elif not (_takes_people(study) or _is_owed_an_exit(arrival, consenting)):
        raise Refused("over" if study.state == Study.State.CLOSED else "not_open")
    placed = study.participants.filter(cohort=arrival.cohort, has_place=True)
    if cap is not None and placed.count() >= cap:
        raise Refused("full")
    return None


def check_return(arrival: Arrival, known: Participant | Receipt) -> None:
    """One sitting earns one exit, so a further submission on the platform is not given it."""
    if known.cohort != arrival.cohort:
        raise Refused("took_part")
    if known.exit and known.submission and arrival.submission not in ("", known.submission):
        raise Refused("only_once")


def note_submission(arrival: Arrival, participant: Participant) -> None:
    """Someone who stopped may take the task up again as a new submission."""
    if arrival.submission not in ("", participant.submission):
        Participant.objects.filter(pk=participant.pk).update(submission=arrival.submission)


def receipt_of(arrival: Arrival, tokens: Sequence[str]) -> Receipt | None:
    receipts = arrival.link.study.receipts
    if arrival.cohort == Cohort.TEST:
        return None
    if arrival.identity.platform_id:
        return receipts.filter(platform_id=arrival.identity.platform_id).first()
    if arrival.identity.route == Study.Platform.OPEN and tokens:
        return receipts.filter(
            route=Study.Platform.OPEN, token_hash__in=map(digest, tokens)
        ).first()
    return None


def _takes_people(study: Study) -> bool:
    """A study that closed for want of people opens again for a newcomer."""
    if study.ending == Study.Ending.COMPLETE:
        return Ledger.objects.get(study=study).wants_newcomers
    return study.state == Study.State.OPEN


def _is_owed_an_exit(arrival: Arrival, consenting: bool) -> bool:
    """A platform gave them a place, and the work ran out before or while they read the consent."""
    study = arrival.link.study
    ran_out = study.ending in (Study.Ending.BUDGET, Study.Ending.COMPLETE)
    was_open = not (study.is_draft or study.simulated)
    return bool(arrival.identity.platform_id) and was_open and (ran_out or consenting)


def enrol(arrival: Arrival, token: str, earlier_tokens: Sequence[str] = ()) -> Browser:
    """Record a person's consent, or resume them. The same token again changes nothing."""
    study = arrival.link.study
    with locked(study) as ledger:
        if browser := find_browser(token):
            return browser
        ((study.state, study.ending),) = sql.run(
            "SELECT state, ending FROM studies_study WHERE id = %s", study.pk
        )
        participant = check_door(arrival, [token, *earlier_tokens], consenting=True)
        vouched = participant is None or arrival.link.purpose == Link.Purpose.PERSONAL
        if participant is None:
            participant = _new_participant(arrival, ledger)
        else:
            note_submission(arrival, participant)
        return participant.browsers.create(
            token_hash=digest(token), code_hash=digest(withdrawal_code(token)), vouched=vouched
        )


def _new_participant(arrival: Arrival, ledger: Ledger) -> Participant:
    study, identity, is_test = arrival.link.study, arrival.identity, arrival.cohort == Cohort.TEST
    ledger.enrolled += not is_test
    sql.run(
        "UPDATE studies_ledger SET enrolled = %s WHERE study_id = %s", ledger.enrolled, study.pk
    )
    # Of the exits that a test run shows, only SONA's has the id in it.
    needs_id = not is_test or identity.route == Study.Platform.SONA
    participant = Participant.objects.create(
        study=study,
        number=0 if is_test else ledger.enrolled,
        cohort=arrival.cohort,
        route=identity.route,
        platform_id=identity.platform_id if needs_id else "",
        submission="" if is_test else arrival.submission,
        link=arrival.link if arrival.link.purpose == Link.Purpose.PERSONAL else None,
        consent=current_consent(study),
        background=None if questionnaire.of(study, questionnaire.When.BEFORE) else {},
        parameters={} if is_test else dict(arrival.parameters),
        has_place=not admission.is_selective(study),
        target=sitting_length(arrival),
    )
    attendance.note_change(participant, joined=True)
    if participant.background is not None and (study.compare_by or study.quotas):
        admission.decide(participant, {})
    return participant


def sitting_length(arrival: Arrival) -> int:
    study = arrival.link.study
    if arrival.cohort == Cohort.CONFIRM:
        return kinds.confirmation_of(study).length(study) + study.attention_checks
    return study.questions


def consent_text(study: Study) -> str:
    return study.consent or words_of(study)["standard_consent"]


def current_consent(study: Study) -> Consent:
    """The version that holds today's text. Call it with the ledger locked."""
    last = sql.first(Consent, "study_id = %s ORDER BY version DESC LIMIT 1", study.pk)
    text = consent_text(study)
    if last and last.text == text:
        return last
    if last and study.is_draft:
        last.text = text
        last.save()
        return last
    return study.consents.create(version=last.version + 1 if last else 1, text=text)


def find_entrance(token: str) -> Link | None:
    source = "studies_link JOIN studies_study ON studies_study.id = study_id WHERE token = %s"
    if not (found := sql.joined([Link, Study], source, token)):
        return None
    link, link.study = found
    return link if link.purpose in Link.ENTRANCES and not link.revoked else None


def find_browser(token: str) -> Browser | None:
    """With its participant, their study, and the settings that are named after its kind."""
    if not (found := sql.joined(*_browser_join(), digest(token))):
        return None
    browser, participant, study, setup = found
    setattr(study, study.kind, setup)
    browser.participant, participant.study = participant, study
    return cast(Browser, browser)


@cache
def _browser_join() -> tuple[list[type[Model]], str]:
    models: list[type[Model]] = [Browser, Participant, Study]
    source = """studies_browser JOIN studies_participant ON studies_participant.id = participant_id
        JOIN studies_study ON studies_study.id = studies_participant.study_id"""
    for kind in kinds.with_participants():
        models.append(cast(type[Model], Study._meta.get_field(kind).related_model))
        table = models[-1]._meta.db_table
        source += f" LEFT JOIN {table} ON {table}.study_id = studies_study.id"
    return models, f"{source} WHERE token_hash = %s"


def find_by_code(study: Study, typed: str) -> Browser | Receipt | None:
    # Base 32 has no 0, 1 or 8, so these can only be misread letters.
    letters = "".join(filter(str.isalnum, typed)).upper().translate(str.maketrans("018", "OIB"))
    code_hash = digest(_in_groups(letters))
    browser = Browser.objects.filter(participant__study=study, code_hash=code_hash).first()
    return browser or study.receipts.filter(code_hash=code_hash).first()


def withdrawal_code(token: str) -> str:
    """Follows from the cookie, so that the site can show it again without storing it."""
    return _in_groups(base64.b32encode(sha256(f"code {token}".encode()).digest()).decode()[:16])


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _in_groups(letters: str) -> str:
    return "-".join(letters[start : start + 4] for start in range(0, len(letters), 4))
