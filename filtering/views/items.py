"""The researcher's pages on items, and the items' images, which participants see too."""

from typing import Any

from django import forms
from django.db.models import Prefetch
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from crowdsite.analysis import Results
from crowdsite.studies import kinds
from crowdsite.studies.design import lifecycle
from crowdsite.studies.design.fields import ParagraphsField
from crowdsite.studies.models import Role, Study
from crowdsite.studies.results import counting
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.participant import seats
from crowdsite.studies.views.researcher.actions import (
    back,
    chosen,
    errors_on,
    named,
    posted,
    reporting,
)
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from crowdsite.studies.workers import jobs
from filtering.design import duplicates, images, items, known, texts
from filtering.design.forms import KnownForm
from filtering.engine.findings import State
from filtering.engine.text.stop import EVERY_ITEM
from filtering.models import (
    REVIEW,
    Criterion,
    Item,
    Setup,
    Vote,
    criteria_of,
    items_of,
    known_in,
    numbered,
)
from filtering.results import pages, sources
from filtering.results.item_lists import ItemList, searched
from filtering.views.duplicates import record_context

REVIEW_PAGE = 10


class ItemForm(forms.ModelForm):  # type: ignore[type-arg]
    picture = forms.FileField(
        label="Image",
        required=False,
        help_text=f"JPEG, PNG, WebP or GIF, up to {images.MAX_MEGABYTES} MB.",
        widget=forms.FileInput({"accept": "image/*", "data-max-megabytes": images.MAX_MEGABYTES}),
    )
    no_picture = forms.BooleanField(label="Remove the image", required=False)

    class Meta:
        model = Item
        fields = ["title", "text", "link", "own_id", "picture", "image_description"]
        field_classes = {"text": ParagraphsField}
        widgets = {"text": forms.Textarea({"rows": 5})}
        labels = {"own_id": "Your id for it"}
        help_texts = {"image_description": "For people who cannot see the image."}

    def edit(self) -> items.Edit:
        values = dict(self.cleaned_data)
        picture = images.checked(values["picture"]) if values["picture"] else None
        values.update(id=values.pop("own_id"), picture=picture)
        return items.Edit.of(values)


@study_view(kind="filtering")
def items_page(request: HttpRequest, study: Study) -> HttpResponse:
    def facts() -> dict[str, int]:
        return {"Items": Setup.objects.get(study=study).items}

    if request.method == "POST":
        item = None if "remove_all" in request.POST else chosen(request, items_of(study), "remove")
        with reporting(request, "Removed."):
            fresh = if_unchanged(request, study, item or facts)
            if job := fresh.apply(duplicates.remove_from_draft, study, item):
                jobs.hurry(job)
        return back(request, request.path)
    search = search_of(request)
    known_now = Prefetch("known", known_in(study))
    found = searched(items_of(study), search).defer("columns", "ris").prefetch_related(known_now)
    context = {"study": study, "search": search, "page": page_of(request, found), "facts": facts()}
    context["job"] = texts.under_way(study)
    context |= {"counts": sources.total(sources.by_search(study))}
    return render(request, "filtering/items.html", context)


@study_view(see=Role.EDITOR, kind="filtering")
def edit_item(request: HttpRequest, study: Study, number: int | None = None) -> HttpResponse:
    item = None if number is None else named(request, items_of(study), number=number)
    form = ItemForm(posted(request), request.FILES or None, instance=item)

    def stored() -> ItemForm:
        return ItemForm(instance=item and study.all_items.get(pk=item.pk))

    if form.is_valid():
        with errors_on(form):
            fresh = if_unchanged(request, study, stored)
            return redirect(fresh.apply(items.save, study, item, form.edit(), name_of(request)))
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
    if study.kind == REVIEW:
        return redirect("filtering:paper", study.slug, number)
    item = named(request, items_of(study) if posted(request) else numbered(study), number=number)
    known_forms, record = _known_forms(item, posted(request)), record_context(study, item)
    if request.method == "POST" and all(form.is_valid() for form in known_forms.values()):
        answers = {criterion: form.cleaned_data for criterion, form in known_forms.items()}
        sent = sum(name.endswith("-answer") for name in request.POST)
        done = "Saved." if sent == len(known_forms) else "Saved, for the criteria that still exist."
        with reporting(request, done):
            fresh = if_unchanged(request, study, lambda: _known_facts(item))
            fresh.apply(known.decide_all, item, answers, name_of(request))
        return redirect(item)
    votes = Vote.objects.filter(item__in=record["paper"]).order_by("answer__seq")
    votes = votes.select_related("criterion", "answer__participant")
    later = items_of(study).filter(number__gt=item.number)
    results, page = stored_results(study), page_of(request, votes)
    counts = counting.Counting(results or Results())
    context: dict[str, Any] = {
        "study": study,
        "item": item,
        **record,
        "page": page,
        "votes": [(vote, counts.why_not_this(vote.answer)) for vote in page],
        "known_forms": known_forms.items(),
        "known_facts": _known_facts(item),
        "has_known": known_in(study).filter(item=item).exists() or request.method == "POST",
        "editable": not item.is_withdrawn and items.is_editable(item),
        "is_overridden_earlier": item.override and item.pk in items.overridden_earlier(study),
        "following": later.values_list("number", flat=True).first(),
    }
    if results and (item.override or not study.ledger.is_outdated):
        listed = ItemList(study, results)
        if verdict := listed.verdict(item):
            context.update(verdict=verdict, why=listed.why(verdict), wording=listed.words(item))
    return render(request, "filtering/item.html", context)


@study_view(kind="filtering", crowd=True)
def review(request: HttpRequest, study: Study) -> HttpResponse:
    context: dict[str, Any] = {"study": study, "awaited": pages.awaited(study)}
    if results := stored_results(study):
        listed = ItemList(study, results)
        rows = listed.unsettled()
        pending = () if study.state == Study.State.CLOSED else listed.in_state(State.PENDING)
        page = page_of(request, rows, REVIEW_PAGE)
        verdicts = [(each, listed.why(each)) for each in listed.verdicts(page)]
        context.update(page=page, verdicts=verdicts, pending=len(pending), summary=results.summary)
    return render(request, "filtering/review.html", context)


@study_view(kind="filtering")
@require_POST
def send(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item = named(request, items_of(study), number=number)
    with reporting(request, f"Item {item.number} goes to a vote."):
        items.send_to_vote(item, name_of(request))
    return back(request, item.get_absolute_url())


@study_view(kind="filtering")
@require_POST
def read_all(request: HttpRequest, study: Study) -> HttpResponse:
    with reporting(request, "Every item will be read. You can change that under Design, Settings."):
        lifecycle.save_settings(
            study,
            kinds.of(study).contents.setup_form,
            {"find_percent": EVERY_ITEM},
            name_of(request),
        )
    return back(request, study.get_absolute_url())


@study_view(kind="filtering", crowd=True)
@require_POST
def override(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item, by = named(request, items_of(study), number=number), name_of(request)
    decision, reason = request.POST.get("decision", ""), request.POST.get("reason", "")
    with reporting(request, "Saved."):
        if_unchanged(request, study, item).apply(items.override, item, decision, reason, by)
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
