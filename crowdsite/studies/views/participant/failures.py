"""Pages for when something goes wrong, which must not cost a participant their answer."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views import defaults
from django.views.decorators.cache import never_cache

from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Link, Study
from crowdsite.studies.views.participant.notices import notice, words_without_study

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]
PARTICIPANTS = ("/join/", "/take/", "/withdraw/")
FRAMES = ("frame", "iframe", "embed", "object")
FRAMED_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'"


def participants_page(view: View) -> View:
    """It is never cached or shown in a frame, and a failure of the database loses nothing."""

    @wraps(view)
    def wrapper(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            if request.headers.get("Sec-Fetch-Dest") in FRAMES:
                return _framed(request)
            return view(request, **arguments)
        except (DatabaseError, InterfaceError):
            logger.exception("The database failed a participant's request.")
            return not_saved(request, 503)

    return never_cache(wrapper)


def not_saved(request: HttpRequest, status: int) -> HttpResponse:
    """Say so, and offer to send the same form again. It reads nothing from the database."""
    fields = [pair for pair in request.POST.items() if pair[0] != "csrfmiddlewaretoken"]
    if not fields:
        return notice(request, None, "fault", status)
    context = {"words": words_without_study(request), "fields": fields}
    return render(request, "participants/not_saved.html", context, status=status)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in, in another tab, is enough to make an open form's token stale."""
    if not request.path.startswith(PARTICIPANTS):
        return render(request, "403_csrf.html", status=403)
    if request.COOKIES:
        return not_saved(request, 403)
    phrase = "cookies_blocked" if request.path.startswith("/join/") else "no_cookie"
    return notice(request, study_of(request), phrase, 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith(PARTICIPANTS):
        return notice(request, study_of(request), "link_gone", 404)
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith(PARTICIPANTS):
        return not_saved(request, 500)
    return defaults.server_error(request)


def study_of(request: HttpRequest) -> Study | None:
    """The study that a participant's address is of, even if it no longer works."""
    named = request.resolver_match.kwargs if request.resolver_match else {}
    if "token" in named:
        purposes = (*Link.ENTRANCES, Link.Purpose.RETIRED)
        return Study.objects.filter(
            links__token=named["token"], links__purpose__in=purposes
        ).first()
    key = named.get("key") or named.get("scope", "").removesuffix("-test")
    return Study.objects.filter(key=key).first()


def _framed(request: HttpRequest) -> HttpResponse:
    """A frame gets no cookie, and could disguise a button. So this is all that it may show."""
    study = study_of(request)
    context = {"study": study, "words": words_of(study) if study else words_without_study(request)}
    response = render(request, "participants/framed.html", context)
    response["Content-Security-Policy"] = FRAMED_POLICY
    response.xframe_options_exempt = True
    return response
