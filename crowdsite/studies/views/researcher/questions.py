"""The pages on which the questions before and after the sitting are built."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdsite.studies.design import questions
from crowdsite.studies.design.questions import QuestionForm
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Role, Study
from crowdsite.studies.participants import questionnaire
from crowdsite.studies.participants.questionnaire import Question, Type, When
from crowdsite.studies.participants.replies import RepliesForm
from crowdsite.studies.views.researcher.actions import errors_on, posted, reporting
from crowdsite.studies.views.researcher.guards import Gone, if_unchanged
from crowdsite.studies.views.researcher.permissions import name_of, study_view


def around(study: Study) -> list[dict[str, Any]]:
    """For before and for after: the questions as a researcher reads them, and as a form."""
    words, parts = words_of(study), []
    for when in When:
        asked = questionnaire.of(study, when)
        rows = [
            {"question": each, "type": questions.TYPES[Type(each.type)], "above": above}
            | {"eligible": questions.eligibility(each)}
            for above, each in zip([None, *asked], asked, strict=False)
        ]
        heading = words["background_heading" if when == When.BEFORE else "after_heading"]
        form = RepliesForm(asked, words)
        parts.append({"when": when.value, "rows": rows, "heading": heading, "form": form})
    return parts


@study_view(crowd=True)
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        name, by = request.POST.get("question", ""), name_of(request)
        with reporting(request):
            if "remove" in request.POST:
                questions.remove(study, name, by)
            else:
                questions.put_before(study, name, request.POST.get("before", ""), by)
        return redirect(request.path)
    context = {"study": study, "words": words_of(study), "around": around(study)}
    return render(request, "studies/questions.html", context | {"types": questions.TYPES})


@study_view(see=Role.EDITOR, crowd=True)
def add(request: HttpRequest, study: Study, when: str, type_: str) -> HttpResponse:
    if when not in list(When) or type_ not in list(Type):
        raise Http404
    return _edit(request, study, replace(questions.blank(Type(type_)), when=when))


@study_view(see=Role.EDITOR, crowd=True)
def edit(request: HttpRequest, study: Study, name: str) -> HttpResponse:
    return _edit(request, study, _named(study, name))


def _named(study: Study, name: str) -> Question:
    if found := [each for each in questionnaire.of(study) if each.name == name]:
        return found[0]
    raise Gone


def _edit(request: HttpRequest, study: Study, start: Question) -> HttpResponse:
    def stored() -> QuestionForm:
        fresh = Study.objects.get(pk=study.pk)
        return QuestionForm(fresh, _named(fresh, start.name) if start.name else start, None)

    form, words = QuestionForm(study, start, posted(request)), words_of(study)
    shown = form.question() if form.is_valid() else start
    context = {"study": study, "words": words, "sample": RepliesForm([shown], words)}
    if "preview" in request.POST:
        if not form.is_valid():
            return HttpResponse(status=204)
        return render(request, "studies/question_preview.html", context)
    if form.is_valid():
        with errors_on(form):
            fresh = if_unchanged(request, study, stored)
            fresh.apply(questions.save, study, start, shown, name_of(request))
            messages.success(request, "Saved.")
            return redirect("questions", study.slug)
    context |= {"form": form, "type": questions.TYPES[Type(start.type)]}
    return render(request, "studies/question.html", context)
