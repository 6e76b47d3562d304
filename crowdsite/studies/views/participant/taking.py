"""The one page on which a participant answers, waits and finishes."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.vary import vary_on_headers

from crowdsite.server import rates
from crowdsite.studies.answers import answering, asking, queries, undoing
from crowdsite.studies.answers.asking import Halt
from crowdsite.studies.answers.questions import form_for, may_show
from crowdsite.studies.kinds.asking import QuestionForm
from crowdsite.studies.language.wording import Words, words_of
from crowdsite.studies.models import Browser, Lease, Participant, Study
from crowdsite.studies.participants import admission, enrolment, questionnaire, waves
from crowdsite.studies.participants.enrolment import Refused
from crowdsite.studies.participants.platforms import Identity
from crowdsite.studies.participants.questionnaire import When
from crowdsite.studies.participants.replies import RepliesForm
from crowdsite.studies.views.participant import seats
from crowdsite.studies.views.participant.notices import (
    not_saved,
    notice,
    participants_page,
    way_out,
    withdrawn,
)
from crowdsite.studies.views.rendering import absolute, wants_fragment

Step = tuple[str, dict[str, Any]]
"""A template in participants/steps/, and its context."""
Exit = Participant.Exit


@vary_on_headers("HX-Request")
@participants_page
def take(request: HttpRequest, scope: str) -> HttpResponse:
    token = seats.token_of(request, scope)
    if (browser := seats.find(token, scope)) is None:
        return _stranger(request, scope, token)
    participant = browser.participant
    words = words_of(participant.study)
    step, refusal = None, ""
    if request.method == "POST":
        if not rates.ANSWERS.allows(browser.token_hash):
            return not_saved(request, 429)
        try:
            step = _act(request, browser, words)
        except Refused as reason:
            refusal = words[str(reason)]
        if not (step or refusal or wants_fragment(request)):
            return redirect(seats.address(browser, request.path))
    name, context = step or _next(request, browser, words)
    context.update(
        study=participant.study,
        words=words,
        refusal=refusal,
        is_test=participant.is_test,
        here=seats.address(browser, request.path),
        step=f"participants/steps/{name}.html",
    )
    if not wants_fragment(request):
        context["is_page"] = True
        if name != "end" and _may_see_code(browser):
            context["stopping"] = _withdrawal(request, participant)
        return render(request, "participants/take.html", context)
    # The token that has just passed the check serves again: a new one is slow to make.
    context["csrf_token"] = request.POST.get("csrfmiddlewaretoken") or get_token(request)
    response = render(None, context["step"], context)
    # The script swaps in nothing without this, so a hotel's sign-in page cannot replace a form.
    response["Crowdsite-Step"] = context.get("waiting", name)
    return response


def _stranger(request: HttpRequest, scope: str, token: str) -> HttpResponse:
    study = get_object_or_404(Study, key=scope.removesuffix("-test"))
    if token and (receipt := study.receipts.filter(token_hash=enrolment.digest(token)).first()):
        response = withdrawn(request, receipt, receipt.withdrew_in)
        response.status_code = 403
        return response
    return notice(request, study, "page_gone" if token else "no_cookie", 403)


def _act(request: HttpRequest, browser: Browser, words: Words) -> Step | None:
    """Act on a POST. It gives the step to show, where it knows that already."""
    participant, data = browser.participant, request.POST
    if participant.is_turned_away:
        return None
    if "undo" in data:
        if not undoing.undo(browser, data["undo"], words):
            raise Refused("not_undone")
    elif "more" in data:
        asking.go_on(participant, words)
    elif "background" in data:
        return _reply(browser, When.BEFORE, words, data)
    elif "afterwards" in data and participant.exit:
        return _reply(browser, When.AFTER, words, data)
    elif "lease" in data:
        return _answer(request, browser, words)
    return None


def _reply(browser: Browser, when: When, words: Words, data: QueryDict) -> Step | None:
    participant, step = browser.participant, admission.STORED_IN[when]
    is_leaving = when == When.AFTER and "leave" in data
    questions = questionnaire.of(participant.study, when)
    form = RepliesForm(questions, words, data, is_leaving=is_leaving)
    if not form.is_valid():
        if getattr(participant, step) is not None:
            raise Refused("not_changed")
        return step, {"form": form}
    if not admission.store(browser, when, form.replies()):
        raise Refused("not_changed")
    return None


def _answer(request: HttpRequest, browser: Browser, words: Words) -> Step | None:
    participant, data = browser.participant, request.POST
    lease = queries.find_lease(participant, data["lease"])
    if lease is None or lease.outcome:
        _check_repeat(lease, words, data)
        return None
    form = form_for(lease, words, data)
    try:
        if "skip" in data:
            answering.skip(browser, lease)
        elif not form.is_valid():
            if not may_show(lease, words, was_open=True):
                raise Refused("not_asked")
            return _question(participant, form)
        elif following := answering.record_answer(
            browser, form.reply(), words, ask_next=wants_fragment(request)
        ):
            name, context = _question(participant, form_for(following, words))
            return name, context | _about_last(form, was_open=True)
    except answering.Ended:
        _check_repeat(queries.find_lease(participant, lease.token), words, data)
    return None


def _check_repeat(lease: Lease | None, words: Words, data: QueryDict) -> None:
    """Sending the same again is a retry. Anything else for a lease that has ended is refused."""
    is_skip = "skip" in data
    if lease is None:
        if not is_skip:
            raise Refused("not_asked")
        return
    # A test run stores nothing to compare with.
    differs = not is_skip and lease.sent and form_for(lease, words, data).sent() != lease.sent
    if differs or is_skip != (lease.outcome == Lease.Outcome.SKIPPED):
        raise Refused("not_changed")


def _next(request: HttpRequest, browser: Browser, words: Words) -> Step:
    participant = browser.participant
    if participant.background is None:
        questions = questionnaire.of(participant.study, When.BEFORE)
        return "background", {"form": RepliesForm(questions, words)}
    if participant.is_turned_away:
        return _end(request, browser, words)
    lease = asking.next_question(participant, words)
    if isinstance(lease, Lease):
        name, context = _question(participant, form_for(lease, words))
    elif lease is Halt.DONE:
        name, context = _afterwards(participant, words) or _end(request, browser, words)
    else:
        name, context = _wait(participant, lease, words)
    if last := undoing.last_answered(browser):
        context |= _about_last(form_for(last, words, last.sent or None), was_open=False)
        context["asks_again"] = isinstance(lease, Lease) and lease.question == last.question
    return name, context


def _about_last(form: QuestionForm, *, was_open: bool) -> dict[str, Any]:
    """What is said of the last answer. After a skip that is only the offer to undo it."""
    last, context = form.lease, {}
    if last.turn == last.participant.turns:
        context = {"feedback": last.wording.get("feedback"), "last_outcome": last.outcome}
    if undoing.can_undo(last):
        is_asked = may_show(last, form.words, was_open=was_open)
        context.update(undo=last.token, undoes=form.summary() if is_asked else "")
    return context


def _question(participant: Participant, form: QuestionForm) -> Step:
    number = min(participant.answered + 1, participant.target)
    return "question", {
        "form": form,
        "lease": form.lease,
        # As text, since a template is slow to localise a number.
        **{name: str(getattr(participant, name)) for name in ("answered", "target", "turns")},
        "may_skip": participant.may_skip,
        "progress": form.words.fill("progress", number=number, count=participant.target),
    }


def _wait(participant: Participant, halt: Halt, words: Words) -> Step:
    minutes = asking.LONGEST_WAIT.seconds // 60
    text = words["paused"] if halt is Halt.PAUSED else words.fill("wait", minutes=minutes)
    context: dict[str, Any] = {
        "text": text,
        "waiting": f"wait {halt is Halt.PAUSED} {participant.exit}".strip(),
    }
    if participant.exit:
        context |= {"may_leave": True, **_way_out(participant)}
    return "wait", context


def _afterwards(participant: Participant, words: Words) -> Step | None:
    """Their exit is on record by now, and one press gets them to it."""
    is_due = participant.exit in Participant.PAYING and participant.answered
    questions = questionnaire.of(participant.study, When.AFTER)
    if is_due and questions and participant.afterwards is None and participant.wave == 1:
        return "afterwards", {"form": RepliesForm(questions, words)}
    return None


def _end(request: HttpRequest, browser: Browser, words: Words) -> Step:
    participant = browser.participant
    how = participant.exit
    if how == Exit.FINISHED and not participant.has_answered_all:
        how = Exit.NO_WORK
    context: dict[str, Any] = {
        "text": words[f"end_{how}"],
        "more": participant.has_place and asking.may_go_on(participant, words),
        **_way_out(participant),
    }
    if _may_see_code(browser):
        context.update(_withdrawal(request, participant))
    return "end", context


def _may_see_code(browser: Browser) -> bool:
    has_answered = browser.leases.filter(answer__isnull=False).exists
    is_theirs = browser.vouched or browser.replied or has_answered()
    return bool(is_theirs) and not browser.participant.is_test


def _way_out(participant: Participant) -> dict[str, Any]:
    identity = Identity(participant.route, participant.platform_id)
    study = waves.with_exits(participant.study, participant.wave)
    return way_out(study, identity, participant.exit, is_test=participant.is_test)


def _withdrawal(request: HttpRequest, participant: Participant) -> dict[str, object]:
    return {
        "code": enrolment.withdrawal_code(seats.token_of(request, participant.scope)),
        "withdraw_at": absolute(request, reverse("withdraw", args=[participant.study.key])),
        "has_task": bool(participant.platform_id and not participant.exit),
    }
