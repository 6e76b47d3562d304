"""The pages on searches: their counts, their details, and their records as files."""

from itertools import groupby

from django import forms
from django.forms import model_to_dict
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from crowdsite.studies.design.importing import Staged
from crowdsite.studies.models import Role, Study
from crowdsite.studies.results.exporting import Order
from crowdsite.studies.views.researcher.actions import posted, reporting
from crowdsite.studies.views.researcher.files import deliver
from crowdsite.studies.views.researcher.guards import Gone, if_unchanged
from crowdsite.studies.views.researcher.listing import page_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from crowdsite.studies.workers import jobs
from filtering.analysis.fold import NAMES
from filtering.design import duplicates, searches
from filtering.design.searches import SearchForm
from filtering.engine.findings import State
from filtering.engine.team.screening import Standing
from filtering.models import REVIEW, records_of, searches_of
from filtering.results import citations, sources

DECISIONS = {
    "filtering": [name for state, name in NAMES.items() if state != State.WITHDRAWN],
    REVIEW: [each.value for each in Standing if each != Standing.WITHDRAWN],
}


class RecordsForm(forms.Form):
    decision = forms.ChoiceField(label="Decision", required=False)
    search = forms.ChoiceField(label="From", required=False)
    words = forms.CharField(label="With these words in the title", max_length=200, required=False)

    def __init__(self, study: Study, data: QueryDict | None = None) -> None:
        super().__init__(data)
        decisions = *DECISIONS[study.kind], citations.DUPLICATE, citations.REMOVED
        self.fields["decision"].choices = [  # type: ignore[attr-defined]
            ("", "Any, duplicates included"),
            *((each, each.capitalize()) for each in decisions),
        ]
        found = searches_of(study)
        updates = sorted({search.update for search in found})
        self.fields["search"].choices = [  # type: ignore[attr-defined]
            ("", "Any search"),
            *((f"update-{n}", searches.update_name(n)) for n in updates if len(updates) > 1),
            *((search.pk, search.name) for search in found),
        ]


@study_view(kind="filtering")
@require_safe
def searches_page(request: HttpRequest, study: Study) -> HttpResponse:
    found = sources.by_search(study)
    parts = [(n, list(part)) for n, part in groupby(found, key=lambda each: each.search.update)]
    context = {
        "study": study,
        "updates": [(searches.update_name(n), part, sources.total(part)) for n, part in parts],
        "total": sources.total(found),
        "doubtful": len(duplicates.doubts(study)),
        "queue": Staged.queue(study) if study.can_edit else [],
        "page": page_of(request, records_of(study).exclude(removed="").defer("columns", "ris")),
        "form": RecordsForm(study),
    }
    return render(request, "filtering/searches.html", context)


@study_view(see=Role.EDITOR, kind="filtering")
def edit_search(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    if request.method == "POST" and not searches_of(study).filter(pk=number).exists():
        raise Gone
    search = get_object_or_404(searches_of(study), pk=number)

    def stored() -> SearchForm:
        return SearchForm(study, None, model_to_dict(searches_of(study).get(pk=number)))

    if "delete" in request.POST:
        with reporting(request, "Deleted."):
            fresh = if_unchanged(request, study, search)
            jobs.hurry(fresh.apply(searches.delete, search, name_of(request)))
        return redirect("filtering:searches", study.slug)
    form = SearchForm(study, posted(request), model_to_dict(search))
    if form.is_valid():
        with reporting(request, "Saved."):
            fresh = if_unchanged(request, study, stored)
            fresh.apply(searches.change, search, form.cleaned_data, name_of(request))
        return redirect("filtering:searches", study.slug)
    return render(
        request, "filtering/edit_search.html", {"study": study, "form": form, "search": search}
    )


@study_view(kind="filtering")
@require_safe
def records_file(request: HttpRequest, study: Study) -> HttpResponseBase:
    form, suffix = RecordsForm(study, request.GET), request.GET.get("format", "")
    if not form.is_valid() or suffix not in citations.FORMATS:
        raise Http404
    return deliver(request, study, Order("records", {**form.cleaned_data, "form": suffix}))
