"""The read-only results page that an owner can share."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.studies.models import Role, Study
from crowdsite.studies.results import report
from crowdsite.studies.views.researcher.permissions import name_of, study_view


@study_view(change=Role.OWNER)
@require_POST
def share(request: HttpRequest, study: Study) -> HttpResponse:
    report.share(study, name_of(request))
    return redirect("exports", study.slug)


@never_cache
@require_safe
def results(request: HttpRequest, token: str) -> HttpResponse:
    if (page := report.shared_page(token)) is None:
        raise Http404
    return HttpResponse(page, headers={"Content-Security-Policy": report.security_policy()})
