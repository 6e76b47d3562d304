"""Pages for when something goes wrong, which must not cost a participant their answer."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from crowdsite.studies.wording import Words

logger = logging.getLogger(__name__)

View = Callable[..., HttpResponse]


def not_saved(request: HttpRequest, status: int) -> HttpResponse:
    """Say so, and offer to send the same form again. It reads nothing from the database."""
    language = request.POST.get("language", "")
    words = Words(None, language if language in dict(settings.LANGUAGES) else "en", {})
    fields = [pair for pair in request.POST.items() if pair[0] != "csrfmiddlewaretoken"]
    context = {"words": words, "fields": fields}
    return render(request, "participants/not_saved.html", context, status=status)


def keeps_answer(view: View) -> View:
    @wraps(view)
    def wrapper(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except (DatabaseError, InterfaceError):
            logger.exception("The database failed a participant's request.")
            return not_saved(request, 503)

    return wrapper


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in, in another tab, is enough to make an open form's token stale."""
    page = request.resolver_match.url_name if request.resolver_match else None
    if page == "take" and "lease" in request.POST:
        return not_saved(request, 403)
    return render(request, "403_csrf.html", status=403)
