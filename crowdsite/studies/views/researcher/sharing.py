"""The read-only results page that an owner can share."""

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from crowdsite.studies.log.ledger import locked, log_change, snapshot
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.results import report
from crowdsite.studies.views.researcher.permissions import name_of, study_view

FRESH_SECONDS = 60
"""New answers show after this long, so that many readers cost little. Decisions show at once."""


@study_view(change=Role.OWNER)
@require_POST
def share(request: HttpRequest, study: Study) -> HttpResponse:
    with locked(study):
        if study.links.get_or_create(purpose=Link.Purpose.RESULTS)[1]:
            log_change(study, name_of(request), "Shared the results by a link.")
    return redirect("exports", study.slug)


@never_cache
@require_safe
def results(request: HttpRequest, token: str) -> HttpResponse:
    links = Link.objects.filter(purpose=Link.Purpose.RESULTS).select_related("study__ledger")
    with snapshot():
        study = get_object_or_404(links, token=token).study
        ledger = study.ledger
        decided = (ledger.epoch, ledger.computed_epoch, ledger.engine, study.changes.count())
        key = ":".join(map(str, ("shared", study.key, *decided)))
        page = cache.get_or_set(key, lambda: report.html(study, public=True), FRESH_SECONDS)
    return HttpResponse(page, headers={"Content-Security-Policy": report.security_policy()})
