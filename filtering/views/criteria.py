"""The researcher's pages on criteria."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from crowdsite.studies.models import Role, Study
from crowdsite.studies.results import counting
from crowdsite.studies.views.researcher.actions import chosen, errors_on, named, posted, reporting
from crowdsite.studies.views.researcher.design import preview
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from filtering.design import criteria, items
from filtering.design.forms import CriterionForm
from filtering.models import Criterion, criteria_of, items_of


class RewordForm(CriterionForm):
    meaning = forms.ChoiceField(
        label="If you change both the question and the wanted answer",
        choices=[
            ("same", "A yes means what it meant before"),
            ("turned", "The question is turned round: a yes means what a no meant"),
        ],
        widget=forms.RadioSelect,
        required=False,
    )
    drop_known = forms.BooleanField(
        label="If I replace it, my known answers no longer hold", required=False
    )

    def __init__(self, old: Criterion, data: QueryDict | None = None) -> None:
        super().__init__(data, initial={name: getattr(old, name) for name in criteria.WORDING})
        if old.study.is_draft or not old.known.exists():
            del self.fields["drop_known"]
        if not criteria.has_answers_to_turn(old):
            del self.fields["meaning"]


@study_view(kind="filtering")
def criteria_page(request: HttpRequest, study: Study) -> HttpResponse:
    if "remove" in request.POST:
        with reporting(request):
            criteria.remove(chosen(request, criteria_of(study), "remove"))
        return redirect(request.path)
    if (form := CriterionForm(posted(request))).is_valid():
        with errors_on(form):
            criteria.add(study, form.cleaned_data)
            return redirect(request.path)
    changes = study.decisions.filter(topic__in=(criteria.CLARIFIED.topic, criteria.REPLACED.topic))
    earlier = items_of(study).filter(pk__in=items.overridden_earlier(study))
    context = {**preview(study), "form": form, "changes": changes.filter(undone=False).reverse()}
    context["overridden_earlier"] = earlier.defer("columns", "ris")
    return render(request, "filtering/criteria.html", context)


@study_view(see=Role.EDITOR, kind="filtering")
def reword(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    old = named(request, study.all_criteria.all(), number=number, retired=False)
    if (form := RewordForm(old, posted(request))).is_valid():
        choices = {**form.cleaned_data, "replacing": "replace" in request.POST}
        wording = {name: choices.pop(name) for name in criteria.WORDING}
        fresh = if_unchanged(request, study, lambda: RewordForm(study.all_criteria.get(pk=old.pk)))
        with errors_on(form):
            fresh.apply(criteria.reword, old, wording, name_of(request), **choices)
            return redirect("filtering:criteria", study.slug)
    context: dict[str, Any] = {"study": study, "form": form, "old": old}
    context["votes"] = counting.logged(study).filter(vote__criterion=old).count()
    context["overrides"] = items_of(study).exclude(override="").count()
    return render(request, "filtering/reword.html", context)
