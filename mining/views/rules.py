"""The researcher's pages on single rules, and on other thresholds."""

from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from crowdsite.studies.kinds.results import Chart
from crowdsite.studies.models import Role, Study
from crowdsite.studies.participants.groups import groupings
from crowdsite.studies.results import counting
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.researcher.findings import figure_response, query_of
from crowdsite.studies.views.researcher.listing import page_of
from crowdsite.studies.views.researcher.permissions import study_view
from mining.analysis import keys, table
from mining.analysis.values import Summary
from mining.design.forms import ThresholdsForm
from mining.engine.findings import MIN_RESPONDENTS
from mining.inputs import vocabulary_of
from mining.models import Report
from mining.results import pages, trials
from mining.results.rule_lists import RuleList
from mining.views.groups import split_of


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
    if not (sides and (found := _details(study, sides))):
        context: dict[str, Any] = {"study": study, "is_known": bool(sides)}
        return render(request, "mining/no_rule.html", context, status=404)
    page = page_of(request, found.reports.select_related("answer__participant"))
    answers = [(report, found.counts.why_not_this(report.answer)) for report in page]
    context = {"study": study, "rule": found.rule, "page": page, "answers": answers}
    if (study.compare_by or "by" in request.GET) and (split := split_of(request, study)):
        context.update(split=split, rows=split.rows([split.own.vocabulary.rule(sides)]))
    context["groupings"] = groupings(study)
    return render(request, "mining/rule.html", {**context, "chart": found.chart})


@study_view(kind="mining")
def rule_figure(request: HttpRequest, study: Study, rule: str, file_format: str) -> HttpResponse:
    def chart() -> Chart | None:
        found = _details(study, keys.from_slug(rule))
        return found.chart if found else None

    return figure_response(request, study, rule, file_format, chart)


class RuleDetails(NamedTuple):
    """One rule's estimate, with the answers behind it."""

    rule: dict[str, Any]
    reports: QuerySet[Report]
    counts: counting.Counting
    chart: Chart


def _details(study: Study, sides: keys.Sides) -> RuleDetails | None:
    """None unless the stored results have the rule, and it may be shown."""
    from mining.results import pictures  # Matplotlib takes half a second to load.

    if (results := stored_results(study)) is None:
        return None
    rules, counts = RuleList(study, results.columns), counting.Counting(results)
    if (row := table.row_of(results.columns, sides)) is None or not rules.showable[row]:
        return None
    seen = counting.logged(study).filter(seq__lte=study.ledger.cursor)
    answers = seen.filter(lease__merged_question=keys.encode(*sides))
    reports = Report.objects.filter(answer__in=answers).order_by("answer__seq")
    asked = reports.filter(volunteered=False).values_list("answer__seq", "frequency", "confidence")
    points = [
        (frequency * confidence, confidence)
        for seq, frequency, confidence in asked
        if confidence is not None and not counts.why_not(seq)
    ]
    rule = rules.with_folded(row)
    rule["people_short"] = max(MIN_RESPONDENTS - Summary(**results.summary).respondents, 0)
    chart = pictures.of_rule(study.mining, rule, points)
    return RuleDetails(rule, reports, counts, chart)
