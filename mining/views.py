"""The researcher's pages on terms and on single rules."""

from statistics import fmean
from typing import Any

from django import forms
from django.core.cache import cache
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowdsite.files.errors import BadInput
from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies import people
from crowdsite.studies.access import name_of, study_view
from crowdsite.studies.charts import CACHE_SECONDS, Chart, figure_response
from crowdsite.studies.ledger import log_change, revising
from crowdsite.studies.lifecycle import redrafting
from crowdsite.studies.listing import page_of, search_of
from crowdsite.studies.models import Lease, Role, Study
from crowdsite.studies.recomputing import fresh_results, stored_results
from crowdsite.studies.views.actions import back, chosen, reporting
from crowdsite.studies.wording import words_of
from mining import keys, materials, moderation, pages, sentences, table
from mining.answer_forms import TermField
from mining.engine.findings import MIN_RESPONDENTS
from mining.log import vocabulary_of
from mining.models import ListedRule, Report, Term
from mining.rule_lists import Rules
from mining.setup_form import ThresholdsForm

RECENT_DECISIONS = 15


class RewordForm(forms.Form):
    text = TermField(max_length=MAX_TERM)


@study_view(kind="mining")
def terms(request: HttpRequest, study: Study) -> HttpResponse:
    term_form = materials.TermForm(request.POST if "text" in request.POST else None)
    rule_form = materials.RuleForm(request.POST if "if" in request.POST else None)
    for form in (form for form in (term_form, rule_form) if form.is_valid()):
        try:
            with revising(study):
                if form is term_form:
                    term = materials.add_term(study, **form.cleaned_data)
                    log_change(study, name_of(request), f"Listed “{term}”.", term.tag)
                else:
                    materials.add_rule(study, form.cleaned_data["if"], form.cleaned_data["then"])
                    log_change(study, name_of(request), "Added a rule to ask about.")
            return redirect(request.path)
        except BadInput as error:
            form.add_error(None, str(error))
    search, words, texts = search_of(request), words_of(study), vocabulary_of(study).texts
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
    decided = study.terms.exclude(before={}).filter(folded__contains=folded(search))
    context = {
        "study": study,
        "search": search,
        "page": page,
        "waiting": pages.suggested(study, page),
        "approved": study.terms.filter(status=Term.Status.APPROVED).order_by("folded"),
        "decided": decided.select_related("merged_into").order_by("-decided")[:RECENT_DECISIONS],
    }
    return render(request, "mining/queue.html", context)


@study_view(kind="mining")
@require_POST
def moderate(request: HttpRequest, study: Study) -> HttpResponse:
    by, action = name_of(request), request.POST.get("action", "")
    simple = {"approve": moderation.approve, "reject": moderation.reject, "undo": moderation.undo}
    with reporting(request):
        if action == "drop_rule":
            with revising(study):
                given = study.listed_rules.filter(purpose=ListedRule.Purpose.GIVEN)
                chosen(request, given, "rule").delete()
                log_change(study, by, "Removed a rule to ask about.")
            return redirect("mining:terms", study.slug)
        term = chosen(request, study.terms.all(), "term")
        if action in simple:
            simple[action](term, by)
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


def _rule_page(study: Study, slug: str) -> tuple[dict[str, Any], Any, Chart]:
    from mining import pictures  # Matplotlib takes half a second to load.

    results = stored_results(study)
    row = table.row_of(results.columns, keys.from_slug(slug)) if results else None
    if results is None or row is None:
        raise Http404
    rules = Rules(study, results.columns)
    if not rules.showable[row]:
        raise Http404
    screened = [int(n) for n, note in people.engine_notes(study).items() if note.get("doubt")]
    reports = (
        Report.objects.filter(
            answer__study=study,
            answer__lease__about=keys.encode(*keys.from_slug(slug)),
            answer__purpose=Lease.Purpose.QUESTION,
            answer__undone=False,
            answer__participant__left_out=False,
        )
        .exclude(
            answer__participant__in=study.participants.filter(number__in=screened, trusted=False)
        )
        .order_by("answer__seq")
    )
    asked = reports.filter(volunteered=False).exclude(confidence=None)
    points = [(a * (c or 0), c or 0) for a, c in asked.values_list("frequency", "confidence")]
    rule = rules.with_folded(row)
    rule["people_short"] = max(MIN_RESPONDENTS - results.summary["respondents"], 0)
    if points:
        rule["plain_confidence"] = fmean(confidence for _, confidence in points)
        rule["meeting"] = len(points)
    return (
        rule,
        reports.select_related("answer__participant"),
        pictures.of_rule(study.mining, rule, points),
    )


@study_view(kind="mining")
def rule(request: HttpRequest, study: Study, rule: str) -> HttpResponse:
    found, reports, chart = _rule_page(study, rule)
    context = {"study": study, "rule": found, "page": page_of(request, reports), "chart": chart}
    return render(request, "mining/rule.html", context)


@study_view(kind="mining")
def rule_figure(request: HttpRequest, study: Study, rule: str, file_format: str) -> HttpResponse:
    return figure_response(request, study, rule, file_format, lambda: _rule_page(study, rule)[2])
