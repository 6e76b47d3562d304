"""The pages that tell a participant why they cannot go on, and what to do next."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import translation

from crowdsite.studies.language.wording import Words, words_of
from crowdsite.studies.models import Participant, Receipt, Study
from crowdsite.studies.participants import platforms
from crowdsite.studies.participants.platforms import Identity

PASSING = ("not_open", "busy", "cookies_blocked", "fault")
"""Reasons that may be gone on another try."""
FINAL = ("not_open", "over", "full", "took_part", "only_once")
"""Reasons for which a platform's task has to be given back."""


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


def withdrawn(request: HttpRequest, receipt: Receipt) -> HttpResponse:
    """They still get the exit that they had reached."""
    identity = Identity(receipt.route, receipt.platform_id)
    exit_ = way_out(receipt.study, identity, receipt.exit)
    return notice(request, receipt.study, "has_withdrawn", 200, None, **exit_)


def words_without_study(request: HttpRequest) -> Words:
    """In the language that the form or the address names, or else in the browser's."""
    language = request.POST.get("language") or request.GET.get("language", "")
    if language not in dict(settings.LANGUAGES):
        language = translation.get_language_from_request(request)
    return Words(None, language, {})
