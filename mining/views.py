"""The researcher's pages on terms and on single rules."""

from statistics import fmean
from typing import Any, NamedTuple

from django import forms
from django.core.cache import cache
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowdsite.files.errors import BadInput
from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies import counting
from crowdsite.studies.access import name_of, study_view
from crowdsite.studies.charts import CACHE_SECONDS, Chart, figure_response
from crowdsite.studies.ledger import revising
from crowdsite.studies.lifecycle import redrafting
from crowdsite.studies.listing import matching, page_of, search_of
from crowdsite.studies.models import Role, Study
from crowdsite.studies.recomputing import fresh_results, stored_results
from crowdsite.studies.views.actions import back, chosen, reporting
from crowdsite.studies.views.guards import unchanged
from crowdsite.studies.wording import words_of
from mining import keys, materials, moderation, pages, sentences, table, term_log
from mining.answer_forms import TermField
from mining.engine.findings import MIN_RESPONDENTS
from mining.log import vocabulary_of
from mining.models import ListedRule, Report, Term
from mining.rule_lists import Rules
from mining.setup_form import ThresholdsForm

RECENT_DECISIONS = 15
SIMPLE_DECISIONS = {"approve": moderation.approve, "reject": moderation.reject}


class RewordForm(forms.Form):
    text = TermField(max_length=MAX_TERM)


@study_view(kind="mining")
def terms(request: HttpRequest, study: Study) -> HttpResponse:
    term_form = materials.TermForm(request.POST if "text" in request.POST else None)
    rule_form = materials.RuleForm(request.POST if "if" in request.POST else None)
    for form in (form for form in (term_form, rule_form) if form.is_valid()):
        try:
            if form is term_form:
                materials.add_term(study, materials.Listing(**form.cleaned_data), name_of(request))
            else:
                with revising(study):
                    sides = (form.cleaned_data["if"], form.cleaned_data["then"])
                    materials.add_rule(study, *sides, by=name_of(request))
            return redirect(request.path)
        except BadInput as error:
            form.add_error(None, str(error))
    search, words, texts = search_of(request), words_of(study), vocabulary_of(study).current_texts()
    approved = study.terms.filter(status=Term.Status.APPROVED, folded__contains=folded(search))
    given = study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN)
    context = {
        "study": study,
        "search": search,
        "page": page_of(request, approved.order_by("folded").prefetch_related("synonyms")),
        "roles": Term.Role.choices,
        "given": [
            (each, sentences.rule_parts(words, texts, keys.decode(each.key))) for each in given
        ],
        "term_form": term_form,
        "rule_form": rule_form,
    }
    return render(request, "mining/terms.html", context)


@study_view(see=Role.EDITOR, kind="mining")
def queue(request: HttpRequest, study: Study) -> HttpResponse:
    search = search_of(request)
    page = page_of(request, moderation.queue(study).filter(folded__contains=folded(search)))
    decided = term_log.standing(study).filter(matching(search, "text"))
    context = {
        "study": study,
        "search": search,
        "page": page,
        "waiting": pages.suggested(study, page),
        "approved": study.terms.filter(status=Term.Status.APPROVED).order_by("folded"),
        "decided": decided.defer("value").reverse()[:RECENT_DECISIONS],
    }
    return render(request, "mining/queue.html", context)


@study_view(kind="mining")
@require_POST
def moderate(request: HttpRequest, study: Study) -> HttpResponse:
    by, action = name_of(request), request.POST.get("action", "")
    if action == "drop_rule":
        given = study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN)
        materials.drop_rule(chosen(request, given, "rule"), by)
        return redirect("mining:terms", study.slug)
    term, simple = chosen(request, study.terms.all(), "term"), SIMPLE_DECISIONS.get(action)
    with reporting(request), unchanged(request, study, term):
        if simple:
            simple(term, by)
        elif action == "remove":
            with redrafting(study):
                materials.remove_term(term)
        elif action == "role" and request.POST.get("role") in Term.Role.values:
            moderation.set_role(term, request.POST["role"], by)
        elif (form := RewordForm(request.POST)).is_valid():
            moderation.count_as(term, form.cleaned_data["text"], by)
        else:
            raise BadInput(f"Give a wording of 1 to {MAX_TERM} characters.")
    return back(request, reverse("mining:queue", args=[study.slug]))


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
        context |= Rules(study, results.columns).sections(request)
        context["headline"] = pages.headline(results.summary)
    return render(request, "mining/thresholds.html", context)


class RulePage(NamedTuple):
    rule: dict[str, Any]
    reports: QuerySet[Report]
    counts: counting.Counting
    chart: Chart


def _rule_page(study: Study, slug: str) -> RulePage:
    from mining import pictures  # Matplotlib takes half a second to load.

    results = stored_results(study)
    row = table.row_of(results.columns, keys.from_slug(slug)) if results else None
    if results is None or row is None:
        raise Http404
    rules = Rules(study, results.columns)
    if not rules.showable[row]:
        raise Http404
    about = counting.logged(study).filter(lease__about=keys.encode(*keys.from_slug(slug)))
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
