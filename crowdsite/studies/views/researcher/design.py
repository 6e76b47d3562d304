"""Designing a study, and moving it through its life."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowdsite.analysis import Plain
from crowdsite.studies import kinds
from crowdsite.studies.design import deleting, lifecycle, making
from crowdsite.studies.design.forms import BasicsForm, ConsentForm, WordingForm
from crowdsite.studies.design.grouping import GroupsForm
from crowdsite.studies.design.lifecycle import Section
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.log import decision_log
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.participants import admission, pay
from crowdsite.studies.views.participant.joining import sample_forms, welcome
from crowdsite.studies.views.researcher.actions import (
    back,
    chosen,
    posted,
    reporting,
)
from crowdsite.studies.views.researcher.guards import View, if_unchanged
from crowdsite.studies.views.researcher.home import follow
from crowdsite.studies.views.researcher.listing import page_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view, user_of
from crowdsite.studies.views.researcher.questions import around


def preview(study: Study) -> dict[str, Any]:
    """The participant's pages, from the study as it is in memory."""
    words, kind = words_of(study), kinds.of(study)
    if not kind.has_participants:
        return {"study": study, **kind.pages.design_facts(study, words)}
    return {
        **welcome(study, words, study.questions),
        **kind.pages.design_facts(study, words),
        "samples": sample_forms(study, words),
        "around": around(study),
    }


@study_view()
def design(request: HttpRequest, study: Study) -> HttpResponse:
    context = {
        **preview(study),
        "obstacles": lifecycle.obstacles(study) if study.is_draft else [],
        "cautions": kinds.of(study).contents.cautions(study),
        "first_step": kinds.of(study).pages.DESIGN_TABS[0],
    }
    return render(request, [f"{study.kind}/design.html", "studies/design.html"], context)


def save_settings(
    request: HttpRequest, study: Study, section: Section, values: Plain
) -> HttpResponse:
    fresh = if_unchanged(request, study, lambda: section(Study.objects.get(pk=study.pk), None))
    with reporting(request, "Saved."):
        fresh.apply(lifecycle.save_settings, study, section, values, name_of(request))
    return redirect(request.path)


def _page_for(heading: str, section: Section, *, crowd: bool = False) -> View:
    @study_view(crowd=crowd)
    def page(request: HttpRequest, study: Study) -> HttpResponse:
        form = section(study, posted(request))
        # Checking a form puts its values on the study, unsaved, which is what a preview needs.
        valid = form.is_valid()
        if "preview" in request.POST:
            if not (valid and kinds.of(study).has_participants):
                return HttpResponse(status=204)
            return render(request, "studies/preview.html", preview(study))
        if valid:
            return save_settings(request, study, section, form.cleaned_data)
        if form.is_bound:
            study.refresh_from_db()
        context = {**preview(study), "form": form, "heading": heading}
        return render(request, "studies/section.html", context)

    return page


basics = _page_for("Basics", BasicsForm)
settings = _page_for("Settings", lambda s, data: kinds.of(s).contents.setup_form(s, data))
consent = _page_for("Consent", ConsentForm, crowd=True)
grouping = _page_for("Groups and quotas", GroupsForm, crowd=True)
wording = _page_for("Wording", WordingForm, crowd=True)


@study_view()
@require_POST
def move(request: HttpRequest, study: Study) -> HttpResponse:
    if (state := request.POST.get("state", "")) not in Study.State.values:
        raise Http404
    was_draft = study.is_draft
    with reporting(request):
        fresh = if_unchanged(request, study, study)
        fresh.apply(lifecycle.move, study, Study.State(state), name_of(request))
        why = f": {study.get_ending_display()}" if study.state != state else ""
        messages.success(request, f"The study is {study.state}{why}.")
    if was_draft and not study.is_draft:
        return redirect("recruit" if kinds.of(study).has_participants else "findings", study.slug)
    return back(request, study.get_absolute_url())


@study_view(see=Role.EDITOR, crowd=True)
def try_it(request: HttpRequest, study: Study) -> HttpResponse:
    return redirect(study.links.get(purpose=Link.Purpose.TEST))


@study_view()
@require_POST
def clone(request: HttpRequest, study: Study) -> HttpResponse:
    return follow(request, making.start_clone(study, user_of(request)))


@study_view(see=Role.OWNER, any_time=True)
def delete(request: HttpRequest, study: Study) -> HttpResponse:
    if request.POST.get("slug", "").strip() == study.slug:
        return follow(request, deleting.delete(study, user_of(request)))
    return render(request, "studies/delete.html", {"study": study, "paid": pay.totals(study)})


@study_view(see=Role.EDITOR)
def history(request: HttpRequest, study: Study) -> HttpResponse:
    page = page_of(request, study.changes.select_related("decision").order_by("-pk"))
    return render(request, "studies/history.html", {"study": study, "page": page})


@study_view()
@require_POST
def undo(request: HttpRequest, study: Study) -> HttpResponse:
    decision = chosen(request, study.decisions.all(), "decision")
    if decision.undone:
        messages.success(request, "That had been undone already.")
    else:
        with reporting(request, "Undone."):
            fresh = if_unchanged(request, study, decision)
            fresh.apply(decision_log.undo, decision, name_of(request))
    return back(request, reverse("history", args=[study.slug]))


@study_view(crowd=True)
def ethics(request: HttpRequest, study: Study) -> HttpResponse:
    context = {**preview(study), "phrases": WordingForm(study, None).groups()}
    context["quotas"] = [(name, limits.items()) for name, limits in study.quotas.items()]
    context["is_selective"] = admission.is_selective(study)
    return render(request, f"{study.kind}/ethics.html", context)
