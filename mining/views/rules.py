"""The researcher's pages on single rules, and on other thresholds."""

from statistics import fmean
from typing import Any, NamedTuple

from django.core.cache import cache
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdsite.studies.kinds.charts import Chart
from crowdsite.studies.models import Study
from crowdsite.studies.results import counting
from crowdsite.studies.results.recomputing import fresh_results, stored_results
from crowdsite.studies.views.researcher.figures import CACHE_SECONDS, figure_response
from crowdsite.studies.views.researcher.listing import page_of
from crowdsite.studies.views.researcher.permissions import study_view
from mining.analysis import keys, table
from mining.design.setup_form import ThresholdsForm
from mining.engine.findings import MIN_RESPONDENTS
from mining.inputs import vocabulary_of
from mining.models import Report
from mining.results import pages
from mining.results.rule_lists import RuleList


@study_view(kind="mining")
def thresholds(request: HttpRequest, study: Study) -> HttpResponse:
    form = ThresholdsForm(study.mining, request.GET if "support" in request.GET else None)
    results = stored_results(study)
    if form.is_valid():
        other = form.cleaned_data
        key = f"{study.key}:{study.ledger.version}:{other['support']}:{other['confidence']}"
        results = cache.get_or_set(key, lambda: fresh_results(study, **other), CACHE_SECONDS)
    context: dict[str, Any] = {"study": study, "form": form}
    if results and not form.errors:
        context |= RuleList(study, results.columns).sections(request)
        context["headline"] = pages.headline(results.summary)
    return render(request, "mining/thresholds.html", context)


class RulePage(NamedTuple):
    rule: dict[str, Any]
    reports: QuerySet[Report]
    counts: counting.Counting
    chart: Chart


def _rule_page(study: Study, slug: str) -> RulePage:
    from mining.results import pictures  # Matplotlib takes half a second to load.

    results = stored_results(study)
    row = table.row_of(results.columns, keys.from_slug(slug)) if results else None
    if results is None or row is None:
        raise Http404
    rules = RuleList(study, results.columns)
    if not rules.showable[row]:
        raise Http404
    about = counting.logged(study).filter(lease__merged_question=keys.encode(*keys.from_slug(slug)))
    reports = Report.objects.filter(answer__in=about.filter(seq__lte=study.ledger.cursor))
    reports, counts = reports.order_by("answer__seq"), counting.Counting(results)
    asked = reports.filter(volunteered=False).exclude(confidence=None)
    points = [
        (frequency * (confidence or 0), confidence or 0)
        for seq, frequency, confidence in asked.values_list(
            "answer__seq", "frequency", "confidence"
        )
        if not counts.why_not(seq)
    ]
    rule = rules.with_folded(row)
    rule["people_short"] = max(MIN_RESPONDENTS - results.summary["respondents"], 0)
    if points:
        rule["plain_confidence"] = fmean(confidence for _, confidence in points)
        rule["meeting"] = len(points)
    chart = pictures.of_rule(study.mining, rule, points)
    return RulePage(rule, reports.select_related("answer__participant"), counts, chart)


@study_view(kind="mining")
def rule(request: HttpRequest, study: Study, rule: str) -> HttpResponse:
    vocabulary, sides = vocabulary_of(study), keys.from_slug(rule)
    if vocabulary.rule(sides) and (merged := keys.to_slug(vocabulary.merged(sides))) != rule:
        return redirect("mining:rule", study.slug, merged)
    try:
        found = _rule_page(study, rule)
    except Http404:
        context: dict[str, Any] = {"study": study, "is_known": bool(vocabulary.rule(sides))}
        return render(request, "mining/no_rule.html", context, status=404)
    page = page_of(request, found.reports)
    answers = [(report, found.counts.why_not_this(report.answer)) for report in page]
    context = {"study": study, "rule": found.rule, "page": page, "answers": answers}
    return render(request, "mining/rule.html", {**context, "chart": found.chart})


@study_view(kind="mining")
def rule_figure(request: HttpRequest, study: Study, rule: str, file_format: str) -> HttpResponse:
    return figure_response(request, study, rule, file_format, lambda: _rule_page(study, rule).chart)
