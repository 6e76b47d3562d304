"""The pages on which a researcher judges a blind sample, and reads what it shows."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from crowdsite.studies.models import Role, Study
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.researcher.actions import chosen, number_in, posted, reporting
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from filtering.engine.audit import Sizes, suggested_sizes
from filtering.models import criteria_of, items_of, numbered
from filtering.results import audits

LARGEST_SAMPLE = 2000
GROUPS = {"kept": "Kept items", "rejected": "Rejected items", "unread": "Set-aside, unread items"}
JUDGEMENTS = {"yes": True, "no": False, "undo": None}


class SampleForm(forms.Form):
    def __init__(self, totals: Sizes, data: QueryDict | None) -> None:
        super().__init__(data, initial=suggested_sizes(totals)._asdict())
        for name, total in totals._asdict().items():
            if name == "unread" and not total:
                continue
            self.fields[name] = forms.IntegerField(
                label=f"{GROUPS[name]} to judge, of {total:,}",
                min_value=min(total, 1),
                max_value=min(total, LARGEST_SAMPLE),
            )


@study_view(kind="filtering", crowd=True)
def confirm(request: HttpRequest, study: Study) -> HttpResponse:
    context: dict[str, Any] = {"study": study, "running": audits.running(study)}
    if results := stored_results(study):
        totals = audits.totals(results.columns)
        form = SampleForm(totals, posted(request))
        if form.is_valid():
            with reporting(request):
                audits.draw(study, results.columns, Sizes(**form.cleaned_data), name_of(request))
            return redirect("filtering:judge", study.slug)
        if audits.may_draw(study, results.columns):
            context.update(form=form, undecided=items_of(study).count() - sum(totals))
        if outcome := audits.outcome(study, results.columns):
            disputed = items_of(study).filter(number__in=outcome["disputed"])
            context["audit"] = outcome
            context["disputed"] = [(item, outcome["disputed"][item.number]) for item in disputed]
    return render(request, "filtering/confirm.html", context)


@study_view(see=Role.EDITOR, kind="filtering", crowd=True)
def judge(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        judged = chosen(request, study.audits.all(), "audit")
        with reporting(request):
            if "end" in request.POST:
                audits.end(judged, name_of(request))
            for name in JUDGEMENTS.keys() & request.POST.keys():
                audits.judge(judged, number_in(request.POST[name]) or 0, JUDGEMENTS[name])
        return redirect(request.path)
    if (audit := audits.running(study)) is None:
        return redirect("filtering:confirm", study.slug)
    done = len(audit.judgements)
    context = {
        "study": study,
        "audit": audit,
        "is_overtaken": not audits.has_todays_criteria(audit),
        "done": done,
        "total": len(audit.sample),
        "last": done and audit.sample[done - 1],
        "item": numbered(study).filter(number=audits.next_item(audit) or 0).first(),
        "criteria": criteria_of(study),
    }
    return render(request, "filtering/judge.html", context)
