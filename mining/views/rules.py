"""The researcher's pages on single rules, and on other thresholds."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdsite.studies.kinds.charts import Chart
from crowdsite.studies.models import Role, Study
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.researcher.figures import figure_response
from crowdsite.studies.views.researcher.findings import query_of
from crowdsite.studies.views.researcher.listing import page_of
from crowdsite.studies.views.researcher.permissions import study_view
from mining.analysis import keys
from mining.design.setup_form import ThresholdsForm
from mining.inputs import vocabulary_of
from mining.results import pages, rule_details, trials
from mining.results.rule_lists import RuleList


@study_view(change=Role.VIEWER, kind="mining")  # A trial changes nothing in the study.
def thresholds(request: HttpRequest, study: Study) -> HttpResponse:
    asked = request.POST or (request.GET if "support" in request.GET else None)
    form = ThresholdsForm(study.mining, asked)
    if request.POST and form.is_valid():
        trials.start(study, **form.cleaned_data)
        return redirect(f"{request.path}?{urlencode(form.cleaned_data)}")
    job = trials.latest(study, **form.cleaned_data) if form.is_valid() else None
    context: dict[str, Any] = {"study": study, "form": form, "job": job}
    if results := trials.results_of(job) if form.is_bound else stored_results(study):
        context |= RuleList(study, results.columns).sections(query_of(request))
        context["headline"] = pages.headline(results.summary)
    return render(request, "mining/thresholds.html", context)


@study_view(kind="mining")
def rule(request: HttpRequest, study: Study, rule: str) -> HttpResponse:
    sides = vocabulary_of(study).counts_as(keys.from_slug(rule))
    if sides and keys.to_slug(sides) != rule:
        return redirect("mining:rule", study.slug, keys.to_slug(sides))
    if not (sides and (found := rule_details.of(study, sides))):
        context: dict[str, Any] = {"study": study, "is_known": bool(sides)}
        return render(request, "mining/no_rule.html", context, status=404)
    page = page_of(request, found.reports)
    answers = [(report, found.counts.why_not_this(report.answer)) for report in page]
    context = {"study": study, "rule": found.rule, "page": page, "answers": answers}
    return render(request, "mining/rule.html", {**context, "chart": found.chart})


@study_view(kind="mining")
def rule_figure(request: HttpRequest, study: Study, rule: str, file_format: str) -> HttpResponse:
    def chart() -> Chart | None:
        found = rule_details.of(study, keys.from_slug(rule))
        return found.chart if found else None

    return figure_response(request, study, rule, file_format, chart)
