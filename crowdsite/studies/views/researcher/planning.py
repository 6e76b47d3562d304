"""The pages on what a study will cost."""

from typing import Any

from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdsite.studies import kinds
from crowdsite.studies.models import Job, Study
from crowdsite.studies.results import forecasts
from crowdsite.studies.views.researcher.actions import posted
from crowdsite.studies.views.researcher.findings import figure_response
from crowdsite.studies.views.researcher.permissions import study_view
from crowdsite.studies.workers import jobs


@study_view(crowd=True)
def rehearse(request: HttpRequest, study: Study) -> HttpResponse:
    job = jobs.latest(study, forecasts.REHEARSAL)
    form = Form(posted(request))
    form.fields = kinds.of(study).planning.assumption_fields(study)
    if form.is_valid():
        forecasts.rehearse(study, form.cleaned_data)
        return redirect(request.path)
    context: dict[str, Any] = {"study": study, "form": form, "job": job}
    if job:
        form.initial.update(job.arguments["assumptions"])
        context["outdated"] = job.arguments["design_version"] != study.ledger.design_version
        if job.state == Job.State.DONE:
            context.update(result=job.result, chart=forecasts.chart(study, job.result))
    return render(request, f"{study.kind}/rehearse.html", context)


@study_view(crowd=True)
def rehearsal_figure(request: HttpRequest, study: Study, file_format: str) -> HttpResponse:
    job = jobs.latest(study, forecasts.REHEARSAL)
    if job is None or job.state != Job.State.DONE:
        raise Http404
    name = f"rehearsal-{job.pk}"
    return figure_response(
        request, study, name, file_format, lambda: forecasts.chart(study, job.result)
    )


@study_view(crowd=True)
def forecast(request: HttpRequest, study: Study) -> HttpResponse:
    context = {
        "study": study,
        "job": jobs.latest(study, forecasts.FORECAST),
        "forecast": forecasts.newest(study),
        "fewest": forecasts.FEWEST_ANSWERS,
    }
    return render(request, f"{study.kind}/forecast.html", context)
