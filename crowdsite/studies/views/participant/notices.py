"""The pages that tell a participant why they cannot go on, and what to do next.

A failure of the site must not cost them their answer.
"""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation
from django.views import defaults
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from crowdsite.studies.language.wording import Words, words_of
from crowdsite.studies.models import Link, Participant, Receipt, Study
from crowdsite.studies.participants import platforms, waves
from crowdsite.studies.participants.platforms import Identity

logger = logging.getLogger(__name__)

PASSING = ("not_open", "busy", "cookies_blocked", "fault", "link_unchecked")
"""Reasons that may be gone on another try."""
FINAL = ("not_open", "over", "full", "took_part", "only_once", "not_invited", "wave_over")
"""Reasons for which a platform's task has to be given back."""
View = Callable[..., HttpResponse]
PARTICIPANTS = ("/join/", "/take/", "/withdraw/")
FRAMES = ("frame", "iframe", "embed", "object")
FRAMED_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'"


def notice(
    request: HttpRequest,
    study: Study | None,
    phrase: str,
    status: int = 200,
    identity: Identity | None = None,
    **more: Any,
) -> HttpResponse:
    words = words_of(study) if study else words_without_study(request)
    context: dict[str, Any] = {"study": study, "words": words, "text": words[phrase]}
    if phrase in PASSING:
        context["button"] = (words["try_again"], request.get_full_path())
    if phrase in FINAL and identity and identity.platform_id:
        context["advice"] = words["return_task"]
    elif phrase in FINAL and phrase not in PASSING:
        context["advice"] = words["close_page"]
    return render(request, "participants/notice.html", context | more, status=status)


def way_out(study: Study, identity: Identity, how: str, *, is_test: bool = False) -> dict[str, Any]:
    """The context of participants/exit.html: the exit, or what to do without one."""
    words, found = words_of(study), platforms.exit_for(study, identity, how, is_test=is_test)
    if is_test:
        return {"exit": found, "advice": words["test_exit" if any(found) else "test_no_exit"]}
    if any(found):
        return {"exit": found}
    gives_back = identity.platform_id and how not in Participant.PAYING
    return {"advice": words["return_task" if gives_back else "close_page"]}


def withdrawn(request: HttpRequest, receipt: Receipt, wave: int = 1) -> HttpResponse:
    """They still get the exit that they had reached in that wave."""
    kept = receipt.in_wave(wave)
    identity = Identity(kept.route, kept.platform_id)
    exit_ = way_out(waves.with_exits(receipt.study, wave), identity, kept.exit)
    return notice(request, receipt.study, "has_withdrawn", 200, None, **exit_)


def words_without_study(request: HttpRequest) -> Words:
    """In the language that the form or the address names, or else in the browser's."""
    language = request.POST.get("language") or request.GET.get("language", "")
    if language not in dict(settings.LANGUAGES):
        language = translation.get_language_from_request(request)
    return Words(None, language, {})


def participants_page(view: View) -> View:
    """It is never cached or shown in a frame, and a failure of the database loses nothing."""

    @wraps(view)
    def wrapper(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            is_framed = request.headers.get("Sec-Fetch-Dest") in FRAMES
            return _framed(request) if is_framed else view(request, **arguments)
        except (DatabaseError, InterfaceError):
            logger.exception("The database failed a participant's request.")
            return not_saved(request, 503)

    return require_http_methods(["GET", "HEAD", "POST"])(never_cache(wrapper))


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
