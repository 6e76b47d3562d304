"""Results going out: as exports, or by a shared link."""

from http import HTTPStatus
from itertools import groupby
from typing import IO

from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.files.errors import BadInput
from crowdsite.studies import kinds
from crowdsite.studies.accounts.access import require
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.results import bundling, exporting, report
from crowdsite.studies.results.exporting import Order
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.permissions import name_of, study_view, user_of

MEDIA_TYPES = {"ris": "application/x-research-info-systems", "csv": "text/csv"}
"""Others are guessed from the name."""
JUST_ORDERED = "export"
"""In the session, so that a job that is done before its page shows still starts its download."""


@study_view()
def exports(request: HttpRequest, study: Study) -> HttpResponse:
    allowed = [each for each in bundling.downloads(study) if study.role >= each.role]
    groups = [
        [(each, each.name.rpartition(".")[2].upper()) for each in group]
        for _, group in groupby(allowed, key=lambda each: each.label)
    ]
    context = {"study": study, "groups": groups, "shared": kinds.of(study).pages.SHARED}
    ordered = exporting.ordered_by(study, user_of(request))
    context["ordered"] = [(job, exporting.moment_of(job)) for job in ordered]
    if study.is_owned and (link := study.links.filter(purpose=Link.Purpose.RESULTS).first()):
        context.update(link=link, address=absolute(request, link.get_absolute_url()))
    return render(request, "studies/exports.html", context)


@study_view()
@require_safe
def download(request: HttpRequest, study: Study, name: str) -> HttpResponseBase:
    return deliver(request, study, Order(name))


def deliver(request: HttpRequest, study: Study, order: Order) -> HttpResponseBase:
    """The file, or the way to the page on which it is being made."""
    if (file := order.download(study)) is None:
        raise Http404
    require(study, file.role)
    if exporting.is_small(study, file):
        return attachment(study, file.name, exporting.at_once(study, file))
    job = exporting.start(study, user_of(request), order, file)
    request.session[JUST_ORDERED] = job.pk
    return redirect("export-progress", study.slug, job.pk)


@study_view()
@require_safe
def export_progress(request: HttpRequest, study: Study, job_id: int) -> HttpResponse:
    job = exporting.ordered_by(study, user_of(request)).filter(pk=job_id).first()
    moment = job and exporting.moment_of(job)
    has_waited = (
        request.session.pop(JUST_ORDERED, None) == job_id or "HX-Request" in request.headers
    )
    context = {"study": study, "job": job, "moment": moment, "has_waited": has_waited}
    # So that a script does not take this page for the file.
    status = HTTPStatus.ACCEPTED if job and not job.is_over else HTTPStatus.OK
    return render(request, "studies/export_progress.html", context, status=status)


@study_view()
@require_safe
def export_file(request: HttpRequest, study: Study, job_id: int) -> HttpResponseBase:
    job = exporting.ordered_by(study, user_of(request)).filter(pk=job_id).first()
    if job and (file := exporting.opened(job)):
        return attachment(study, job.arguments["file"], file)
    if job and not job.is_over:
        return redirect("export-progress", study.slug, job_id)
    context = {"study": study, "job": job}
    return render(request, "studies/export_progress.html", context, status=HTTPStatus.NOT_FOUND)


def attachment(study: Study, name: str, file: IO[bytes]) -> FileResponse:
    return FileResponse(
        file,
        as_attachment=True,
        filename=f"{study.slug}-{name}",
        content_type=MEDIA_TYPES.get(name.rpartition(".")[2]),
    )


@study_view(change=Role.OWNER)
@require_POST
def share(request: HttpRequest, study: Study) -> HttpResponse:
    report.share(study, name_of(request))
    return redirect("exports", study.slug)


@never_cache
@require_safe
def shared_results(request: HttpRequest, token: str) -> HttpResponse:
    try:
        page = report.shared_page(token)
    except BadInput as error:
        again = {"Retry-After": "10", "Refresh": "10"}
        return HttpResponse(str(error), "text/plain; charset=utf-8", 503, headers=again)
    if page is None:
        raise Http404
    return HttpResponse(page, headers={"Content-Security-Policy": report.security_policy()})
