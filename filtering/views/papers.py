"""A review's list of records, and its PRISMA figure."""

from hashlib import sha256

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from crowdsite.studies.kinds.results import Chart
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Study
from crowdsite.studies.results.exporting import Order
from crowdsite.studies.results.recomputing import current_results
from crowdsite.studies.views.researcher.actions import number_in
from crowdsite.studies.views.researcher.files import deliver
from crowdsite.studies.views.researcher.findings import figure_response
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import study_view
from filtering.design.searches import update_name
from filtering.engine.team.screening import STANDINGS, Standing
from filtering.engine.team.tally import Choice
from filtering.models import REVIEW, items_of
from filtering.results import citations
from filtering.results.finding_records import ANY_VOTE, Records
from filtering.results.prisma import Prisma
from filtering.results.review_pages import latest_update
from filtering.views.screening import reader_of
from filtering.views.searches import DECISIONS

ALL_SEARCHES = "all"


class FilterForm(forms.Form):
    decision = forms.ChoiceField(
        required=False,
        choices=[("", "Any decision"), *((each, each.capitalize()) for each in DECISIONS[REVIEW])],
    )
    mine = forms.ChoiceField(
        label="My vote",
        required=False,
        choices=[
            ("", "With or without my vote"),
            (ANY_VOTE, "All my votes"),
            *((each.value, f"I said “{each}”") for each in Choice),
        ],
    )


@study_view(kind=REVIEW)
@require_safe
def papers(request: HttpRequest, study: Study) -> HttpResponseBase:
    form, search, reader = FilterForm(request.GET), search_of(request), reader_of(request, study)
    if not form.is_valid():
        raise Http404
    wanted = form.cleaned_data["decision"], form.cleaned_data["mine"], search
    hidden = len(Records(study, current_results(study, allow_lag=True), reader).hidden)
    if not hidden and (suffix := request.GET.get("format")) in citations.FORMATS:
        picked = dict(zip(("standing", "own_vote", "search"), wanted, strict=True))
        return deliver(
            request, study, Order("papers", {**picked, "reader": reader, "form": suffix})
        )
    with snapshot():
        results = current_results(study, allow_lag=True)
        records = Records(study, results, reader)
        page = page_of(request, records.matching(*wanted))
        items = items_of(study).filter(number__in=list(page)).defer("columns", "ris")
        by_number = {item.number: item for item in items}
    rows = []
    for number in filter(by_number.__contains__, page):
        standing = STANDINGS[records.standings[number - 1]]
        reason = results.summary["reasons"][results.columns["reason"][number - 1]]
        rows.append((by_number[number], standing, "" if standing is Standing.TO_SCREEN else reason))
    context = {"study": study, "form": form, "search": search, "page": page, "rows": rows}
    return render(request, "review/papers.html", {**context, "hidden": hidden})


def _chart(study: Study, part: str) -> tuple[Prisma, Chart]:
    from filtering.results import prisma_figure  # Matplotlib takes half a second to load.

    with snapshot():
        study = Study.objects.get(pk=study.pk)
        found = Prisma(study, current_results(study, allow_lag=True), number_in(part))
    if part != ALL_SEARCHES and number_in(part) not in found.updates:
        raise Http404
    return found, prisma_figure.chart(found)


@study_view(kind=REVIEW)
@require_safe
def prisma(request: HttpRequest, study: Study) -> HttpResponse:
    part = request.GET.get("update") or str(latest_update(study) or ALL_SEARCHES)
    found, chart = _chart(study, part)
    parts = [(ALL_SEARCHES, "All searches together")]
    parts += [(str(update), update_name(update)) for update in found.updates]
    unfinished = sum(f.unscreened + f.unassessed for f in (found.both, found.earlier) if f)
    context = {"study": study, "chart": chart, "part": part, "unfinished": unfinished}
    context["parts"] = parts if len(found.updates) > 1 else []
    return render(request, "review/prisma.html", context)


@study_view(kind=REVIEW)
@require_safe
def prisma_file(request: HttpRequest, study: Study, name: str, file_format: str) -> HttpResponse:
    _, chart = _chart(study, name)
    news = sha256(repr(chart.rows).encode()).hexdigest()
    return figure_response(request, study, f"prisma-{name}", file_format, lambda: chart, news)
