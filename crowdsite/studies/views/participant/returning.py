"""A participant's way into a later wave."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_protect

from crowdsite.analysis import Plain
from crowdsite.server import rates
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Participant, Wave
from crowdsite.studies.models.study import new_token
from crowdsite.studies.participants import enrolment, returning, waves
from crowdsite.studies.participants.enrolment import Arrival, Refused, Withdrew
from crowdsite.studies.participants.returning import Return
from crowdsite.studies.views.participant import seats
from crowdsite.studies.views.participant.notices import notice, way_out, withdrawn


def come_back(request: HttpRequest, arrival: Arrival, wave: Wave, welcome: Plain) -> HttpResponse:
    """As in wave 1, they consent first, and only that stores anything."""
    study, code = wave.study, request.POST.get("code", "").strip()[:100]
    comer = Return(arrival, wave, seats.tokens(request, study.key), code)
    consent = enrolment.digest(enrolment.consent_text(study))
    try:
        if code and not rates.WITHDRAWALS.allows(rates.address(request)):
            raise Refused("busy")
        person, sitting = returning.check_door(comer)
        if "decline" in request.POST:
            return _decline(request, comer, sitting)
        for browser in seats.browsers(request, study.key) if sitting else ():
            if browser.participant == sitting:
                returning.note_submission(comer, browser.participant)
                return redirect(seats.address(browser))
        is_known = person is not None or comer.is_test
        if is_known and request.POST.get("consent") == consent:
            return _agree(request, comer)
    except Refused as refusal:
        status = 429 if str(refusal) == "busy" else 200
        return notice(request, study, str(refusal), status, arrival.identity)
    except Withdrew as refusal:
        return withdrawn(request, refusal.receipt, wave.number)
    context = {
        **welcome,
        "is_later_wave": True,
        "needs_code": bool(code) or not is_known,
        "code": code,
        "is_unknown": bool(code) and not is_known,
        "has_id": bool(arrival.identity.platform_id) and not comer.is_test,
        "is_test": comer.is_test,
        "visit": new_token(),
        "consent_digest": consent,
    }
    return render(request, "participants/welcome.html", context)


@csrf_protect
def _agree(request: HttpRequest, comer: Return) -> HttpResponse:
    link, platform_id = comer.arrival.link, comer.arrival.identity.platform_id
    if not rates.ENROLMENTS.allows(f"{link.study.pk} {rates.address(request)}"):
        raise Refused("busy")
    # The cookie follows from the form, so a double click makes one.
    visit = request.POST.get("visit") or new_token()
    token = enrolment.digest(f"{visit} {link.token} {platform_id} {comer.wave.number}")
    browser = returning.enrol(comer, token)
    response = redirect(seats.address(browser))
    seats.remember(request, response, browser.participant.scope, token)
    return response


def _decline(request: HttpRequest, comer: Return, sitting: Participant | None) -> HttpResponse:
    study, is_test = waves.with_exits(comer.wave.study, comer.wave.number), comer.is_test
    if sitting:
        button = (words_of(study)["next"], request.get_full_path())
        return notice(request, study, "began_before", button=button)
    exit_ = way_out(study, comer.arrival.identity, "declined", is_test=is_test)
    return notice(request, study, "wave_declined", 200, None, is_test=is_test, **exit_)
