"""Which participant a tab belongs to.

A study's cookie holds the tokens of the last few people who consented in this browser. The page's
address names one of them, so a tab stays with its person when another begins in the next tab.
"""

from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from crowdsite.studies.models import Browser
from crowdsite.studies.participants import enrolment

COOKIE_SECONDS = 180 * 24 * 3600
MOST_SEATS = 8
"""Enough for any real use of tabs. A shared computer's cookie must not grow without end."""
SEAT_LETTERS = 10


def tokens(request: HttpRequest, scope: str) -> list[str]:
    """The latest first."""
    held = request.COOKIES.get(_cookie_name(scope), "").split(".")
    return [token for token in held[:MOST_SEATS] if token]


def token_of(request: HttpRequest, scope: str) -> str:
    """That of this tab. An address with no seat is for the first person in this browser."""
    seat, oldest_first = request.GET.get("seat", ""), reversed(tokens(request, scope))
    return next((each for each in oldest_first if enrolment.digest(each).startswith(seat)), "")


def browsers(request: HttpRequest, scope: str) -> list[Browser]:
    return [found for token in tokens(request, scope) if (found := find(token, scope))]


def address(browser: Browser, path: str = "") -> str:
    """It has the language too, for a page that must do without the database."""
    participant = browser.participant
    query = {"seat": browser.token_hash[:SEAT_LETTERS], "language": participant.study.language}
    return f"{path or reverse('take', args=[participant.scope])}?{urlencode(query)}"


def remember(request: HttpRequest, response: HttpResponse, scope: str, token: str) -> None:
    held = dict.fromkeys([token, *tokens(request, scope)])
    response.set_cookie(
        _cookie_name(scope),
        ".".join(list(held)[:MOST_SEATS]),
        max_age=COOKIE_SECONDS,
        secure=settings.HTTPS,
        httponly=True,
        samesite="Lax",
    )


def find(token: str, scope: str) -> Browser | None:
    browser = enrolment.find_browser(token)
    return browser if browser and browser.participant.scope == scope else None


def _cookie_name(scope: str) -> str:
    return f"crowdsite-{scope}"
