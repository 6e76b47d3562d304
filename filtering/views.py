"""The researcher's pages on criteria and items."""

from typing import Any

from django import forms
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from crowdsite.files.errors import BadInput
from crowdsite.studies.access import name_of, study_view
from crowdsite.studies.ledger import log_change, revising
from crowdsite.studies.lifecycle import redrafting
from crowdsite.studies.listing import page_of, search_of
from crowdsite.studies.models import Role, Study
from crowdsite.studies.recomputing import stored_results
from crowdsite.studies.views.actions import back, chosen, posted, reporting
from crowdsite.studies.views.design import preview
from crowdsite.studies.views.joining import browser_of
from filtering import criteria, images, items
from filtering.engine.findings import State
from filtering.item_lists import Items, searched
from filtering.materials import KnownForm
from filtering.models import Item, criteria_of, items_of

REVIEW_PAGE = 10


class OverrideForm(forms.Form):
    decision = forms.ChoiceField(choices=Item.Override.choices, required=False)
    reason = forms.CharField(max_length=500, required=False)


@study_view(kind="filtering")
def criteria_page(request: HttpRequest, study: Study) -> HttpResponse:
    if "remove" in request.POST:
        with reporting(request):
            criteria.remove(chosen(request, criteria_of(study), "remove"))
        return redirect(request.path)
    form = criteria.CriterionForm(posted(request))
    try:
        if form.is_valid():
            with redrafting(study):
                criteria.add(study, form.instance)
            return redirect(request.path)
    except BadInput as error:
        form.add_error(None, str(error))
    context = {**preview(study), "form": form, "retired": study.all_criteria.filter(retired=True)}
    return render(request, "filtering/criteria.html", context)


@study_view(see=Role.EDITOR, kind="filtering")
def reword(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    old = get_object_or_404(criteria_of(study), number=number)
    initial = {name: getattr(old, name) for name in criteria.CriterionForm.base_fields}
    form = criteria.CriterionForm(posted(request), initial=initial)
    try:
        if form.is_valid():
            if form.has_changed():
                criteria.replace(old, form.instance, name_of(request))
            return redirect("filtering:criteria", study.slug)
    except BadInput as error:
        form.add_error(None, str(error))
    return render(request, "filtering/reword.html", {"study": study, "form": form, "old": old})


@study_view(kind="filtering")
def items_page(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        everything = "remove_all" in request.POST
        number = None if everything else chosen(request, items_of(study), "remove", "number").number
        with reporting(request, "Removed."):
            items.remove(study, number)
        return redirect(request.path)
    search = search_of(request)
    found = searched(items_of(study), search).defer("columns", "ris").prefetch_related("known")
    context = {"study": study, "search": search, "page": page_of(request, found)}
    return render(request, "filtering/items.html", context)


@study_view(see=Role.EDITOR, kind="filtering")
def edit_item(request: HttpRequest, study: Study, number: int | None = None) -> HttpResponse:
    item = None if number is None else get_object_or_404(items_of(study), number=number)
    form = items.ItemForm(posted(request), request.FILES or None, instance=item)
    try:
        if form.is_valid():
            return redirect(items.save(study, form, name_of(request)))
    except BadInput as error:
        form.add_error(None, str(error))
    if not (item and item.image):
        del form.fields["no_picture"]
    return render(request, "filtering/edit_item.html", {"study": study, "form": form, "item": item})


@study_view(kind="filtering")
def item_page(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item = get_object_or_404(items_of(study), number=number)
    known = {
        row.pop("criterion"): row for row in item.known.values("criterion", *KnownForm.base_fields)
    }
    known_forms = {
        each: KnownForm(posted(request), initial=known.get(each.pk), prefix=f"known-{each.number}")
        for each in criteria_of(study)
    }
    if request.method == "POST" and all(form.is_valid() for form in known_forms.values()):
        with reporting(request, "Saved."), revising(study):
            for criterion, form in known_forms.items():
                criteria.set_known(item, criterion, **form.cleaned_data)
            log_change(study, name_of(request), f"Changed the known answers of item {number}.")
        return redirect(item)
    votes = item.votes.select_related("criterion", "answer__participant").order_by("answer__seq")
    context: dict[str, Any] = {
        "study": study,
        "item": item,
        "page": page_of(request, votes),
        "known_forms": known_forms.items(),
        "has_known": bool(known) or request.method == "POST",
        "editable": items.is_editable(item),
        "following": number + 1 if number < study.filtering.items else None,
    }
    if results := stored_results(study):
        listed = Items(study, results)
        if verdict := listed.verdict(item):
            context.update(verdict=verdict, why=listed.why(verdict))
    return render(request, "filtering/item.html", context)


@study_view(kind="filtering")
def review(request: HttpRequest, study: Study) -> HttpResponse:
    context: dict[str, Any] = {"study": study}
    if results := stored_results(study):
        listed = Items(study, results)
        page = page_of(request, listed.in_state(State.REVIEW), REVIEW_PAGE)
        # One that has just been overridden leaves at once, ahead of the recompute.
        waiting = [each for each in listed.verdicts(page) if not each["item"].override]
        context.update(page=page, verdicts=[(each, listed.why(each)) for each in waiting])
    return render(request, "filtering/review.html", context)


@study_view(kind="filtering")
@require_POST
def override(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item, form = get_object_or_404(items_of(study), number=number), OverrideForm(request.POST)
    with reporting(request, "Saved."):
        if not form.is_valid():
            raise BadInput("Give a reason of at most 500 characters.")
        items.override(item, by=name_of(request), **form.cleaned_data)
    return back(request, item.get_absolute_url())


@study_view(kind="filtering")
def image(request: HttpRequest, study: Study, name: str) -> FileResponse:
    return _image(study, name)


@require_safe
def participant_image(request: HttpRequest, scope: str, name: str) -> FileResponse:
    if (browser := browser_of(request, scope)) is None:
        raise Http404
    return _image(browser.participant.study, name)


def _image(study: Study, name: str) -> FileResponse:
    if not (path := images.path(study, name)).is_file():
        raise Http404
    return FileResponse(path.open("rb"), headers={"Cache-Control": "private, max-age=3600"})
