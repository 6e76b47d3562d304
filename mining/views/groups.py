"""The researcher's pages on hypotheses, and on the findings split by group."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Study
from crowdsite.studies.participants.groups import Grouping, groupings
from crowdsite.studies.results.exports import marked
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import study_view
from mining.results import exports
from mining.results.splits import OwnAnswers, Split

RULES_A_PAGE = 20


@study_view(kind="mining")
def tested(request: HttpRequest, study: Study) -> HttpResponse:
    with snapshot():
        results = stored_results(study)
        hypotheses = OwnAnswers(study, results).hypotheses() if results else []
    return render(request, "mining/tested.html", {"study": study, "hypotheses": hypotheses})


@study_view(kind="mining")
def groups(request: HttpRequest, study: Study) -> HttpResponse:
    context: dict[str, Any] = {"study": study, "groupings": groupings(study)}
    if split := split_of(request, study):
        page = page_of(request, split.matching(search := search_of(request)), RULES_A_PAGE)
        context.update(split=split, page=page, rows=split.rows(page), search=search)
    return render(request, "mining/groups.html", context)


@study_view(kind="mining")
def groups_file(request: HttpRequest, study: Study) -> HttpResponse:
    if (split := split_of(request, study)) is None:
        raise Http404
    sheet = marked(study, exports.groups(split.compared, split.own.vocabulary))
    name = content_disposition_header(True, f"{study.slug}-groups-{split.grouping.name}.csv")
    headers = {"Content-Disposition": str(name), "Content-Type": "text/csv; charset=utf-8"}
    return HttpResponse(sheet.csv(), headers=headers)


def split_of(request: HttpRequest, study: Study) -> Split | None:
    """By the grouping in the address, or else by the study's own or its first."""
    found: dict[str, Grouping] = {each.name: each for each in groupings(study)}
    names = (request.GET.get("by"), study.compare_by, *found)
    grouping = next((found[name] for name in names if name in found), None)
    with snapshot():
        results = stored_results(study) if grouping else None
        return Split(OwnAnswers(study, results), grouping) if grouping and results else None
