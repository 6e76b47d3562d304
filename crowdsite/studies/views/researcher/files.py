"""Results going out: as exports, or by a shared link."""

import mimetypes
from itertools import groupby

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.studies import kinds
from crowdsite.studies.accounts.access import require
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.results import bundling, report
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.permissions import name_of, study_view


@study_view()
def exports(request: HttpRequest, study: Study) -> HttpResponse:
    allowed = [each for each in bundling.downloads(study) if study.role >= each.role]
    groups = [
        [(each, each.name.rpartition(".")[2].upper()) for each in group]
        for _, group in groupby(allowed, key=lambda each: each.label)
    ]
    context = {"study": study, "groups": groups, "shared": kinds.of(study).pages.SHARED}
    if study.is_owned and (link := study.links.filter(purpose=Link.Purpose.RESULTS).first()):
        context.update(link=link, address=absolute(request, link.get_absolute_url()))
    return render(request, "studies/exports.html", context)


@study_view()
def download(request: HttpRequest, study: Study, name: str) -> StreamingHttpResponse:
    file = next((each for each in bundling.downloads(study) if each.name == name), None)
    if file is None:
        raise Http404
    require(study, file.role)
    return StreamingHttpResponse(
        bundling.stream(study, file),
        content_type=mimetypes.guess_type(name)[0] or "application/octet-stream",
        headers={"Content-Disposition": content_disposition_header(True, f"{study.slug}-{name}")},
    )


@study_view(change=Role.OWNER)
@require_POST
def share(request: HttpRequest, study: Study) -> HttpResponse:
    report.share(study, name_of(request))
    return redirect("exports", study.slug)


@never_cache
@require_safe
def shared_results(request: HttpRequest, token: str) -> HttpResponse:
    if (page := report.shared_page(token)) is None:
        raise Http404
    return HttpResponse(page, headers={"Content-Security-Policy": report.security_policy()})
