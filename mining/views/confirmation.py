"""The pages on which a researcher freezes rules, and reads what new people say of them."""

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
from crowdsite.studies.views.researcher.actions import posted, reporting
from crowdsite.studies.views.researcher.findings import live_page
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from mining.analysis import table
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
    rows = [] if context["too_many"] else rules.rows_of(wanted)
    if request.method == "POST" and len(rows) != len(set(wanted)):
        messages.error(request, "One of those rules has changed meanwhile. Check the others.")
        return redirect(request.get_full_path())
    if rows:
        advice = confirming.suggestion(results, rules, rows)
        form = PeopleForm(posted(request), initial={"people": advice.people})
        if form.is_valid():
            with reporting(request):
                sides = [table.sides(results.columns, row) for row in rows]
                confirming.freeze(study, sides, form.cleaned_data["people"], name_of(request))
            return redirect(request.path)
        context["address"] = "?" + "&".join(f"rule={rules.one(row)['slug']}" for row in rows)
        context.update(chosen=map(rules.one, rows), count=len(rows), advice=advice, form=form)
    else:
        offered = rules.worth_confirming()
        usual = [rule["slug"] for rule in offered[:TICKED] if rule["state"] == State.SIGNIFICANT]
        context.update(offered=offered if study.ledger.spent else [], ticked=wanted or usual)
    return render(request, "mining/freeze.html", context)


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
