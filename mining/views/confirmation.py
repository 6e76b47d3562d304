"""The pages on which a researcher freezes rules, and reads what new people say of them."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from crowdsite.files.errors import BadInput
from crowdsite.studies.models import Study
from crowdsite.studies.participants import platforms
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.actions import errors_on, posted, reporting
from crowdsite.studies.views.researcher.findings import live_page
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from mining.analysis import keys, table
from mining.design.forms import RuleForm
from mining.engine.findings import MIN_RESPONDENTS, State
from mining.results import confirming
from mining.results.rule_lists import RuleList

TICKED = 10


class PeopleForm(forms.Form):
    people = forms.IntegerField(label="Number of people", min_value=MIN_RESPONDENTS, max_value=5000)


@study_view(kind="mining")
def confirm(request: HttpRequest, study: Study) -> HttpResponse:
    if (status := confirming.status(study)) is None:
        return _choose(request, study)
    if request.method == "POST":
        messages.error(request, "Rules were frozen meanwhile, so your choice was not.")
        return redirect(request.path)

    def context() -> dict[str, Any]:
        link = status["link"]
        return {
            **status,
            "verdicts": confirming.verdicts(study),
            "frozen": confirming.frozen_sentences(study),
            "resting": confirming.people_counted(study) if status["is_over"] else None,
            "facts": confirming.facts(study),
            "address": platforms.entry_address(study, absolute(request, link.get_absolute_url())),
            "form": PeopleForm(initial={"people": link.places}),
        }

    return live_page(request, study, "mining/confirm.html", context, study.changes.count())


def _choose(request: HttpRequest, study: Study) -> HttpResponse:
    """First the rules, by GET, and then the number of people, whose POST freezes them."""
    context: dict[str, Any] = {"study": study, "most": confirming.MAX_RULES}
    if (results := stored_results(study)) is None or study.is_draft:
        return render(request, "mining/freeze.html", context)
    rules, wanted = RuleList(study, results.columns), request.GET.getlist("rule")
    context["too_many"] = len(wanted) > confirming.MAX_RULES
    named = dict.fromkeys(keys.decode(keys.encode(*keys.from_slug(slug[:100]))) for slug in wanted)
    chosen = [each for each in named if confirming.may_be_frozen(study, rules.vocabulary, each)]
    if request.method == "POST" and len(chosen) != len(named):
        messages.error(request, "One of those rules has changed meanwhile. Check the others.")
        return redirect(request.get_full_path())
    is_composing = any(request.GET.get(side, "").strip() for side in ("if", "then"))
    rule_form = RuleForm(request.GET if is_composing else None)
    if rule_form.is_valid():
        with errors_on(rule_form):
            chosen.append(confirming.composed(study, rules.vocabulary, rule_form.cleaned_data))
            more = "&more" * ("more" in request.GET)
            return redirect(request.path + _address(chosen) + more)
    if chosen and not (context["too_many"] or is_composing or "more" in request.GET):
        advice = confirming.suggestion(results, rules, chosen)
        form = PeopleForm(posted(request), initial={"people": advice and advice.people})
        if form.is_valid():
            with reporting(request):
                confirming.freeze(study, chosen, form.cleaned_data["people"], name_of(request))
            return redirect(request.path)
        context.update(chosen=list(map(rules.parts, chosen)), address=_address(chosen))
        context.update(advice=advice, form=form)
        context["unheard"] = sum(table.row_of(results.columns, each) is None for each in chosen)
    else:
        offered = rules.worth_confirming(chosen)
        sure = [rule["slug"] for rule in offered if rule.get("state") == State.SIGNIFICANT]
        ticked = list(map(keys.to_slug, chosen)) or sure[:TICKED]
        context.update(offered=offered, ticked=ticked, rule_form=rule_form)
    return render(request, "mining/freeze.html", context)


def _address(rules: Iterable[keys.Sides]) -> str:
    return "?" + "&".join(f"rule={keys.to_slug(sides)}" for sides in dict.fromkeys(rules))


@study_view(kind="mining")
@require_POST
def steer(request: HttpRequest, study: Study) -> HttpResponse:
    form, action = PeopleForm(request.POST), request.POST.get("action", "")
    guard = if_unchanged(request, study, lambda: confirming.facts(study))
    with reporting(request):
        if action in ("discard", "end"):
            guard.apply(confirming.steer, study, action, name_of(request))
        elif form.is_valid():
            people = form.cleaned_data["people"]
            guard.apply(confirming.steer, study, "resize", name_of(request), people)
        else:
            raise BadInput(f"Number of people: {form.errors['people'][0]}")
    return redirect("mining:confirm", study.slug)
