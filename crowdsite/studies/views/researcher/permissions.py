"""The decorator from which every researcher's view gets its study."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django_htmx.http import HttpResponseClientRefresh

from crowdsite.studies import kinds
from crowdsite.studies.accounts.access import require, studies_of
from crowdsite.studies.models import Job, Role, Study
from crowdsite.studies.views.researcher.guards import REFUSED, Gone, View, came_from, guarded
from crowdsite.studies.workers import jobs


def study_view(
    see: Role = Role.VIEWER,
    change: Role = Role.EDITOR,
    kind: str = "",
    *,
    crowd: bool = False,
    any_time: bool = False,
) -> Callable[[View], View]:
    """Turn a view's `slug` into its `study`. A GET needs the role `see`, and a POST `change`.

    The page exists only for that `kind` and its team version, and with `crowd` only for studies
    that have participants. While a job has the study half changed, its progress is shown instead,
    unless the page works at `any_time`.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def wrapper(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            study = get_object_or_404(studies_of(user_of(request)), slug=slug)
            own = kinds.of(study)
            if kind not in ("", own.name, own.team_version_of) or (crowd and own.team_version_of):
                raise Http404
            # A deleted study's address may have gone to a new one.
            if request.POST.get("study", str(study.pk)) != str(study.pk):
                raise Gone
            require(study, see if request.method in ("GET", "HEAD") else max(see, change))
            if not any_time and (job := jobs.changing(study)):
                return _changing(request, study, job)
            if "Changing" in request.headers:
                return HttpResponseClientRefresh()
            return view(request, study, **arguments)

        return never_cache(login_required(guarded(wrapper)))

    return decorate


def _changing(request: HttpRequest, study: Study, job: Job) -> HttpResponseBase:
    if request.method == "POST":
        messages.error(request, "That was not done, since the study is being changed. Try again.")
        request.META[REFUSED] = True
        return redirect(came_from(request, study.get_absolute_url()))
    if "HX-Request" in request.headers and "Changing" not in request.headers:
        return HttpResponse(status=204)  # A page that updates itself stays as it is.
    context = {"study": study, "job": job, "label": "A large change is being made"}
    return render(request, "studies/changing.html", context, status=202)


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def name_of(request: HttpRequest) -> str:
    return request.user.get_username()
