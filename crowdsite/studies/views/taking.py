"""The one page on which a participant answers, waits and finishes."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods
from django.views.decorators.vary import vary_on_headers

from crowdsite.engine.asking import Pause
from crowdsite.studies import answering, asking, enrolment, platforms, rates
from crowdsite.studies.addresses import absolute
from crowdsite.studies.background import BackgroundForm
from crowdsite.studies.models import Browser, Lease, Participant, Study
from crowdsite.studies.questions import QuestionForm, form_for
from crowdsite.studies.rendering import wants_fragment
from crowdsite.studies.views.failures import keeps_answer, not_saved
from crowdsite.studies.views.joining import browser_of, cookie_name, notice
from crowdsite.studies.wording import Words, words_of

Step = tuple[str, dict[str, Any]]
"""A template in participants/steps/, and its context."""


@never_cache
@vary_on_headers("HX-Request")
@require_http_methods(["GET", "POST"])
@keeps_answer
def take(request: HttpRequest, scope: str) -> HttpResponse:
    browser = browser_of(request, scope)
    if browser is None:
        study = get_object_or_404(Study, key=scope.removesuffix("-test"))
        return notice(request, study, "no_cookie", 403)
    participant = browser.participant
    words = words_of(participant.study)
    step = None
    if request.method == "POST":
        if not rates.ANSWERS.allows(browser.token_hash):
            return not_saved(request, 429)
        step = _hear(request, browser, words)
        if step is None and not wants_fragment(request):
            return redirect(participant)
    name, context = step or _next(request, browser, words)
    context.update(
        study=participant.study,
        words=words,
        is_test=participant.is_test,
        here=request.path,
        step=f"participants/steps/{name}.html",
    )
    if not wants_fragment(request):
        if browser.vouched and not participant.is_test and name != "end":
            context["stopping"] = _withdrawal(request, participant.study)
        return render(request, "participants/take.html", context)
    # The token that has just passed the check serves again: a new one is slow to make.
    context["csrf_token"] = request.POST.get("csrfmiddlewaretoken") or get_token(request)
    response = render(None, context["step"], context)
    # The script swaps in nothing without this, so a hotel's sign-in page cannot replace a form.
    response["Crowdsite-Step"] = name
    return response


def _hear(request: HttpRequest, browser: Browser, words: Words) -> Step | None:
    """Act on a POST. It gives the step to show, where it knows that already."""
    participant, data = browser.participant, request.POST
    if "undo" in data:
        answering.undo(browser, data["undo"])
    elif "more" in data:
        enrolment.sit_again(participant)
    elif "background" in data and participant.background is None:
        about = BackgroundForm(participant.study, words, data)
        if not about.is_valid():
            return "background", {"form": about}
        about.store(participant)
    elif lease := answering.open_lease(participant, data.get("lease", "")):
        form = form_for(lease, words, data)
        if "skip" in data:
            answering.skip(browser, lease)
        elif not form.is_valid():
            return _question(participant, form)
        elif following := answering.record_answer(browser, form, ask_next=wants_fragment(request)):
            name, context = _question(participant, form_for(following, words))
            return name, context | _about_last(participant, lease)
    return None


def _next(request: HttpRequest, browser: Browser, words: Words) -> Step:
    participant = browser.participant
    if participant.background is None:
        return "background", {"form": BackgroundForm(participant.study, words)}
    lease = asking.next_question(participant, words)
    if isinstance(lease, Lease):
        name, context = _question(participant, form_for(lease, words))
    elif lease is Pause.WAIT:
        minutes = asking.LONGEST_WAIT.seconds // 60
        name, context = "wait", {"text": words.fill("wait", minutes=minutes)}
    else:
        name, context = _end(request, browser, words)
    if last := answering.last_lease(browser):
        context |= _about_last(participant, last)
    return name, context


def _about_last(participant: Participant, last: Lease) -> dict[str, Any]:
    may_undo = answering.can_undo(last) and participant.exit != Participant.Exit.FAILED
    return {
        "feedback": last.wording.get("feedback"),
        "last_outcome": last.outcome,
        "undo": last.token if may_undo else "",
    }


def _question(participant: Participant, form: QuestionForm) -> Step:
    number = min(participant.answered + 1, participant.target)
    return "question", {
        "form": form,
        "lease": form.lease,
        "participant": participant,
        "progress": form.words.fill("progress", number=number, count=participant.target),
    }


def _end(request: HttpRequest, browser: Browser, words: Words) -> Step:
    participant = browser.participant
    study = participant.study
    context: dict[str, Any] = {
        "text": words[f"end_{participant.exit}"],
        "more": enrolment.may_sit_again(participant),
    }
    if not participant.is_test:
        identity = platforms.Identity(participant.route, participant.platform_id)
        context["exit"] = platforms.exit_for(study, identity, participant.exit)
        if browser.vouched or browser.leases.filter(answer__isnull=False).exists():
            context.update(_withdrawal(request, study))
    return "end", context


def _withdrawal(request: HttpRequest, study: Study) -> dict[str, str]:
    return {
        "code": enrolment.withdrawal_code(request.COOKIES[cookie_name(study.key)]),
        "withdraw_at": absolute(request, reverse("withdraw", args=[study.key])),
    }
