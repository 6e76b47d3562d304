"""A participant's way in, and their way of withdrawing."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from crowdsite.studies import enrolment, erasure, kinds, platforms, rates
from crowdsite.studies.enrolment import Arrival, Cohort, Refused
from crowdsite.studies.models import Browser, Lease, Link, Study
from crowdsite.studies.models.study import new_token
from crowdsite.studies.platforms import Identity, Platform
from crowdsite.studies.questions import QuestionForm, form_for
from crowdsite.studies.views.failures import keeps_answer
from crowdsite.studies.wording import Words, words_of

COOKIE_SECONDS = 180 * 24 * 3600


def cookie_name(scope: str) -> str:
    return f"crowdsite-{scope}"


def browser_of(request: HttpRequest, scope: str) -> Browser | None:
    browser = enrolment.find_browser(request.COOKIES.get(cookie_name(scope), ""))
    return browser if browser and browser.participant.scope == scope else None


def notice(request: HttpRequest, study: Study, phrase: str, status: int = 200) -> HttpResponse:
    words = words_of(study)
    context = {"study": study, "words": words, "text": words[phrase]}
    return render(request, "participants/notice.html", context, status=status)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@keeps_answer
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST stores anything: link previews and mail scanners come by with GET."""
    if (link := enrolment.find_entrance(token)) is None:
        raise Http404
    study, identity = link.study, _identity(request, link)
    browser = None if link.purpose == Link.Purpose.TEST else browser_of(request, study.key)
    if identity is None:
        return notice(request, study, "no_id", 400)
    arrival = Arrival(link, identity)
    try:
        if browser and _is_same_person(browser, arrival):
            if browser.participant.cohort != arrival.cohort:
                raise Refused("took_part")
            return redirect(browser.participant)
        if "decline" in request.POST:
            return _decline(request, arrival)
        # If the text has changed while they read it, they are shown the new one.
        consent = enrolment.digest(enrolment.consent_text(study))
        if request.method == "POST" and request.POST.get("consent", consent) == consent:
            return _agree(request, arrival)
        enrolment.check_door(arrival)
    except Refused as refusal:
        return notice(request, study, str(refusal), 429 if str(refusal) == "busy" else 200)
    context = {
        **welcome(study, words_of(study), enrolment.sitting_length(arrival)),
        "has_id": bool(identity.platform_id),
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
    if link.purpose == Link.Purpose.TEST or beyond_team:
        return Identity(Platform.OPEN)
    return platforms.identify(link.study, request.GET.dict())


def _is_same_person(browser: Browser, arrival: Arrival) -> bool:
    """On a shared computer, a link with another id brings another person."""
    if arrival.identity.route == Platform.OPEN:
        return True
    return arrival.known_as() == browser.participant


def _agree(request: HttpRequest, arrival: Arrival) -> HttpResponse:
    if not rates.ENROLMENTS.allows(f"{arrival.link.study_id} {rates.address(request)}"):
        raise Refused("busy")
    # The cookie follows from the form, so a double click enrols one person.
    visit = request.POST.get("visit") or new_token()
    token = enrolment.digest(f"{visit} {arrival.link.token} {arrival.identity.platform_id}")
    participant = enrolment.enrol(arrival, token).participant
    response = redirect(participant)
    response.set_cookie(
        cookie_name(participant.scope),
        token,
        max_age=COOKIE_SECONDS,
        secure=settings.HTTPS,
        httponly=True,
        samesite="Lax",
    )
    return response


def _decline(request: HttpRequest, arrival: Arrival) -> HttpResponse:
    study, words = arrival.link.study, words_of(arrival.link.study)
    context = {"study": study, "words": words, "text": words["end_declined"]}
    if arrival.cohort != Cohort.TEST:
        context["exit"] = platforms.exit_for(study, arrival.identity, "declined")
    return render(request, "participants/notice.html", context)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def withdraw(request: HttpRequest, key: str) -> HttpResponse:
    """Two deliberate steps: the code, and then a confirmation."""
    study = get_object_or_404(Study, key=key)
    code = request.POST.get("code", "")[:100]
    if code and not rates.WITHDRAWALS.allows(rates.address(request)):
        return notice(request, study, "busy", 429)
    browser = enrolment.find_by_code(study, code) if code else None
    context = {"study": study, "words": words_of(study), "code": code, "browser": browser}
    if browser and "sure" in request.POST:
        erasure.withdraw(browser)
        context["done"] = True
    return render(request, "participants/withdraw.html", context)
