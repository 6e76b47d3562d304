"""A participant's way in."""

from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from crowdsite.server import rates
from crowdsite.studies import kinds
from crowdsite.studies.accounts import access
from crowdsite.studies.answers.questions import form_for
from crowdsite.studies.kinds.asking import QuestionForm
from crowdsite.studies.language.wording import Words, words_of
from crowdsite.studies.models import Browser, Lease, Link, Study
from crowdsite.studies.models.study import new_token
from crowdsite.studies.participants import admission, enrolment, platforms, returning
from crowdsite.studies.participants.enrolment import Arrival, Cohort, Refused, Withdrew
from crowdsite.studies.participants.platforms import Identity, Platform
from crowdsite.studies.views.participant import seats, signed
from crowdsite.studies.views.participant.notices import (
    notice,
    participants_page,
    way_out,
    withdrawn,
)
from crowdsite.studies.views.participant.returning import come_back


@csrf_exempt  # Declining stores nothing, and must work without cookies. `_agree` is protected.
@participants_page
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST stores anything: link previews and mail scanners come by with GET."""
    if (link := enrolment.find_entrance(token)) is None:
        raise Http404
    study = link.study
    if response := signed.stopped(request, link):
        return response
    if (identity := _identity(request, link)) is None:
        return notice(request, study, "no_id", 400)
    arrival = Arrival(link, identity, _is_preview(request, study, identity))
    if wave := returning.wave_of(link, request.GET.get("wave", "")):
        opening = welcome(study, words_of(study), returning.sitting_length(wave))
        return come_back(request, arrival, wave, opening)
    if (parameters := admission.parameters_in(study, request.GET.dict())) is None:
        return notice(request, study, "link_gone", 400)
    arrival = replace(arrival, parameters=parameters)
    browser = _returning(request, arrival)
    if "decline" in request.POST:
        return _decline(request, arrival, browser)
    try:
        if browser:
            enrolment.check_return(arrival, browser.participant)
            enrolment.note_submission(arrival, browser.participant)
            return redirect(seats.address(browser))
        # If the text has changed while they read it, they are shown the new one.
        consent = enrolment.digest(enrolment.consent_text(study))
        if request.method == "POST" and request.POST.get("consent", consent) == consent:
            return _agree(request, arrival)
        enrolment.check_door(arrival, seats.tokens(request, study.key))
    except Refused as refusal:
        status = 429 if str(refusal) == "busy" else 200
        return notice(request, study, str(refusal), status, identity)
    except Withdrew as refusal:
        return withdrawn(request, refusal.receipt)
    context = {
        **welcome(study, words_of(study), enrolment.sitting_length(arrival)),
        "has_id": bool(identity.platform_id) and arrival.cohort != Cohort.TEST,
        "is_test": arrival.cohort == Cohort.TEST,
        "visit": new_token(),
        "consent_digest": consent,
    }
    return render(request, "participants/welcome.html", context)


def welcome(study: Study, words: Words, questions: int) -> dict[str, object]:
    return {
        "study": study,
        "words": words,
        "length": words.fill("length", count=questions),
        "example": kinds.of(study).questions.example(words),
        "consent": enrolment.consent_text(study),
    }


def sample_forms(study: Study, words: Words) -> list[QuestionForm]:
    prompts = kinds.of(study).questions.samples(study, words)
    leases = [Lease(study=study, question=each.key, wording=each.wording) for each in prompts]
    return [form_for(lease, words) for lease in leases]


def _identity(request: HttpRequest, link: Link) -> Identity | None:
    if link.purpose == Link.Purpose.PERSONAL:
        return Identity(Platform.TEAM)
    # A confirmation needs new people, so it is open even where the study is for a named team.
    beyond_team = link.purpose == Link.Purpose.CONFIRM and link.study.platform == Platform.TEAM
    if beyond_team:
        return Identity(Platform.OPEN)
    identity = platforms.identify(link.study, request.GET.dict())
    return identity or (Identity(Platform.OPEN) if link.purpose == Link.Purpose.TEST else None)


def _is_preview(request: HttpRequest, study: Study, identity: Identity) -> bool:
    """A researcher who is signed in is not a platform's participant, or a draft's."""
    if platforms.is_preview(study, identity):
        return True
    if not ((identity.platform_id or study.is_draft) and request.user.is_authenticated):
        return False
    return access.studies_of(request.user).filter(pk=study.pk).exists()


def _returning(request: HttpRequest, arrival: Arrival) -> Browser | None:
    """On a shared computer, a link with another id brings another person."""
    if arrival.cohort == Cohort.TEST:
        return None
    browsers = seats.browsers(request, arrival.link.study.key)
    if browsers and arrival.identity.route != Platform.OPEN:
        known = arrival.known_as()
        browsers = [each for each in browsers if each.participant == known]
    return min(browsers, key=lambda each: each.participant.wave, default=None)


@csrf_protect
def _agree(request: HttpRequest, arrival: Arrival) -> HttpResponse:
    study = arrival.link.study
    if not rates.ENROLMENTS.allows(f"{study.pk} {rates.address(request)}"):
        raise Refused("busy")
    # The cookie follows from the form, so a double click enrols one person.
    visit = request.POST.get("visit") or new_token()
    token = enrolment.digest(f"{visit} {arrival.link.token} {arrival.identity.platform_id}")
    browser = enrolment.enrol(arrival, token, seats.tokens(request, study.key))
    response = redirect(seats.address(browser))
    seats.remember(request, response, browser.participant.scope, token)
    return response


def _decline(request: HttpRequest, arrival: Arrival, browser: Browser | None) -> HttpResponse:
    study = arrival.link.study
    if browser or arrival.known_as():
        button = (words_of(study)["next"], request.get_full_path())
        return notice(request, study, "began_before", button=button)
    if receipt := enrolment.receipt_of(arrival, seats.tokens(request, study.key)):
        return withdrawn(request, receipt)
    is_test = arrival.cohort == Cohort.TEST
    exit_ = way_out(study, arrival.identity, "declined", is_test=is_test)
    return notice(request, study, "end_declined", 200, None, is_test=is_test, **exit_)
