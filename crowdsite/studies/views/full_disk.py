"""What researchers get while the disk is full. Participants' pages have their own way."""

import logging

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.cache import never_cache

from crowdsite.server import disk

logger = logging.getLogger(__name__)

ACCOUNT_PAGES = ("sign-in", "sign-out", "first", "invite")
FAILED = (400, 500)
"""Django answers 400 where it could not save a session."""


class FullDiskMiddleware(MiddlewareMixin):
    """It stands before the sessions' middleware, which writes too."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code in FAILED and _is_for_researchers(request) and disk.is_full():
            return _say_so(request)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not (disk.note(error) and _is_for_researchers(request)):
            return None
        logger.error("The disk is full, and refused a write for a researcher's page: %s", error)
        return _say_so(request)


def _is_for_researchers(request: HttpRequest) -> bool:
    match = request.resolver_match
    # `login_required` leaves that attribute on a view.
    return match is not None and (
        hasattr(match.func, "login_url") or match.view_name in ACCOUNT_PAGES
    )


@never_cache
def _say_so(request: HttpRequest) -> HttpResponse:
    # With no `user`, since even reading the session may fail now.
    return render(request, "full_disk.html", {"user": None}, status=503)
