"""The researcher's pages on criteria and items."""

from functools import partial
from typing import Any

import numpy as np
from django import forms
from django.db.models import Prefetch, QuerySet
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from crowdsite.analysis import Results
from crowdsite.files.errors import BadInput
from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.log.ledger import changing_design, locked
from crowdsite.studies.models import Role, Study
from crowdsite.studies.results import counting
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.participant import seats
from crowdsite.studies.views.researcher.actions import M, back, chosen, posted, reporting
from crowdsite.studies.views.researcher.design import preview
from crowdsite.studies.views.researcher.guards import unchanged
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from filtering.design import criteria, images, items, known
from filtering.design.contents import KnownForm
from filtering.engine.findings import State
from filtering.models import Criterion, Item, Setup, criteria_of, items_of, known_in
from filtering.results import pages
from filtering.results.item_lists import ItemList, searched

REVIEW_PAGE = 10


class OverrideForm(forms.Form):
    decision = forms.ChoiceField(choices=Item.Override.choices, required=False)
    reason = forms.CharField(max_length=500, required=False)


@study_view(kind="filtering")
def criteria_page(request: HttpRequest, study: Study) -> HttpResponse:
    if "remove" in request.POST:
        with reporting(request), locked(study):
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
    changes = study.decisions.filter(topic__in=(criteria.CLARIFIED.topic, criteria.REPLACED.topic))
    earlier = items_of(study).filter(pk__in=items.overridden_earlier(study))
    context = {**preview(study), "form": form, "changes": changes.filter(undone=False).reverse()}
    context["overridden_earlier"] = earlier.defer("columns", "ris")
    return render(request, "filtering/criteria.html", context)


def _named(request: HttpRequest, rows: QuerySet[M], number: int, current: QuerySet[M]) -> M:
    """A form names its row by id, since numbers move when a draft loses a row."""
    return (
        chosen(request, rows, "id")
        if "id" in request.POST
        else get_object_or_404(current, number=number)
    )


def _item(request: HttpRequest, study: Study, number: int) -> Item:
    return _named(request, items_of(study), number, items_of(study))


@study_view(see=Role.EDITOR, kind="filtering")
def reword(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    old = _named(request, study.all_criteria.all(), number, criteria_of(study))
    form = criteria.RewordForm(old, posted(request))

    def stored() -> criteria.RewordForm:
        return criteria.RewordForm(study.all_criteria.get(pk=old.pk), None)

    try:
        if form.is_bound:
            with unchanged(request, study, stored):  # First: what it changes is told from that.
                if form.is_valid():
                    form.store(name_of(request))
                    return redirect("filtering:criteria", study.slug)
    except BadInput as error:
        form.add_error(None, str(error))
    context: dict[str, Any] = {"study": study, "form": form, "old": old}
    context["votes"] = counting.logged(study).filter(vote__criterion=old).count()
    context["overrides"] = items_of(study).exclude(override="").count()
    return render(request, "filtering/reword.html", context)


@study_view(kind="filtering")
def items_page(request: HttpRequest, study: Study) -> HttpResponse:
    def facts() -> dict[str, int]:
        return {"Items": Setup.objects.get(study=study).items}

    if request.method == "POST":
        item = None if "remove_all" in request.POST else chosen(request, items_of(study), "remove")
        with reporting(request, "Removed."), unchanged(request, study, item or facts):
            items.remove(study, item)
        return back(request, request.path)
    search = search_of(request)
    known_now = Prefetch("known", known_in(study))
    found = searched(items_of(study), search).defer("columns", "ris").prefetch_related(known_now)
    context = {"study": study, "search": search, "page": page_of(request, found), "facts": facts()}
    return render(request, "filtering/items.html", context)


@study_view(see=Role.EDITOR, kind="filtering")
def edit_item(request: HttpRequest, study: Study, number: int | None = None) -> HttpResponse:
    item = None if number is None else _item(request, study, number)
    form = items.ItemForm(posted(request), request.FILES or None, instance=item)

    def stored() -> items.ItemForm:
        return items.ItemForm(instance=item and study.all_items.get(pk=item.pk))

    try:
        if form.is_valid():
            with unchanged(request, study, stored):
                return redirect(items.save(study, form, name_of(request)))
    except BadInput as error:
        form.add_error(None, str(error))
    if not (item and item.image):
        del form.fields["no_picture"]
    return render(request, "filtering/edit_item.html", {"study": study, "form": form, "item": item})


def _known_forms(item: Item, data: QueryDict | None) -> dict[Criterion, KnownForm]:
    stored = {row.pop("criterion"): row for row in item.known.values("criterion", *known.FIELDS)}
    found = {}
    for each in criteria_of(item.study):
        # A page that did not show this criterion says nothing about it.
        if data is None or f"known-{each.pk}-answer" in data:
            found[each] = KnownForm(data, initial=stored.get(each.pk), prefix=f"known-{each.pk}")
            found[each].heading = each.text
    return found


def _known_facts(item: Item) -> list[object]:
    forms_ = _known_forms(item, None)
    return [*forms_.values(), {"Criteria": " ".join(each.text for each in forms_)}]


@study_view(kind="filtering")
def item_page(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item = _item(request, study, number)
    known_forms = _known_forms(item, posted(request))
    if request.method == "POST" and all(form.is_valid() for form in known_forms.values()):
        facts = partial(_known_facts, item)
        sent = sum(name.endswith("-answer") for name in request.POST)
        done = "Saved." if sent == len(known_forms) else "Saved, for the criteria that still exist."
        with (
            reporting(request, done),
            unchanged(request, study, facts),
            changing_design(study),
        ):
            for criterion, form in known_forms.items():
                known.decide(item, criterion, form.cleaned_data, name_of(request))
        return redirect(item)
    votes = item.votes.select_related("criterion", "answer__participant").order_by("answer__seq")
    results, page = stored_results(study), page_of(request, votes)
    counts = counting.Counting(results or Results())
    context: dict[str, Any] = {
        "study": study,
        "item": item,
        "page": page,
        "votes": [(vote, counts.why_not_this(vote.answer)) for vote in page],
        "known_forms": known_forms.items(),
        "known_facts": _known_facts(item),
        "has_known": known_in(study).filter(item=item).exists() or request.method == "POST",
        "editable": items.is_editable(item),
        "is_overridden_earlier": item.override and item.pk in items.overridden_earlier(study),
        "following": item.number + 1 if item.number < study.filtering.items else None,
    }
    if results and (item.override or not study.ledger.is_outdated):
        listed = ItemList(study, results)
        if verdict := listed.verdict(item):
            context.update(verdict=verdict, why=listed.why(verdict))
    return render(request, "filtering/item.html", context)


@study_view(kind="filtering")
def review(request: HttpRequest, study: Study) -> HttpResponse:
    context: dict[str, Any] = {"study": study, "awaited": pages.awaited(study)}
    if results := stored_results(study):
        listed = ItemList(study, results)
        rows, pending = listed.in_state(State.REVIEW), listed.in_state(State.PENDING)
        if study.state == Study.State.CLOSED:  # Nobody can vote on those any more either.
            rows, pending = np.concatenate([rows, pending]), pending[:0]
        page = page_of(request, rows, REVIEW_PAGE)
        verdicts = [(each, listed.why(each)) for each in listed.verdicts(page)]
        context.update(page=page, verdicts=verdicts, pending=len(pending), summary=results.summary)
    return render(request, "filtering/review.html", context)


@study_view(kind="filtering")
@require_POST
def override(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item, form = _item(request, study, number), OverrideForm(request.POST)
    with reporting(request, "Saved."), unchanged(request, study, item):
        if not form.is_valid():
            raise BadInput("Give a reason of at most 500 characters.")
        items.override(item, by=name_of(request), **form.cleaned_data)
    return back(request, item.get_absolute_url())


@study_view(kind="filtering")
def image(request: HttpRequest, study: Study, name: str) -> FileResponse:
    return _image(study, name)


@require_safe
def participant_image(request: HttpRequest, scope: str, name: str) -> FileResponse:
    if not (browsers := seats.browsers(request, scope)):
        raise Http404
    return _image(browsers[0].participant.study, name)


def _image(study: Study, name: str) -> FileResponse:
    if not (path := images.path(study, name)).is_file():
        raise Http404
    return FileResponse(path.open("rb"), headers={"Cache-Control": "private, max-age=3600"})
