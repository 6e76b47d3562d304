"""Getting the study to its participants."""

import io

import segno
from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from crowdsite.studies import kinds
from crowdsite.studies.accounts import teams
from crowdsite.studies.accounts.access import require
from crowdsite.studies.design.fields import LinesField
from crowdsite.studies.design.forms import RecruitingForm
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.participants import links, platforms
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.actions import back, chosen, errors_on, reporting
from crowdsite.studies.views.researcher.design import save_settings
from crowdsite.studies.views.researcher.findings import TYPES
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.permissions import name_of, study_view

LOOPBACK = ("//127.0.0.1", "//localhost", "//[::1]")


class NamesForm(forms.Form):
    names = LinesField(max_lines=500, max_line=100, label="Names, one to a line")


@study_view(see=Role.EDITOR, crowd=True)
def recruit(request: HttpRequest, study: Study) -> HttpResponse:
    adding = "names" in request.POST
    names = NamesForm(request.POST if adding else None)
    form = RecruitingForm(study, request.POST if request.method == "POST" and not adding else None)
    if names.is_valid():
        require(study, Role.OWNER)
        with errors_on(names):
            teams.add_personal_links(study, names.cleaned_data["names"])
            return redirect(request.path + "#personal")
    if form.is_valid():
        return save_settings(request, study, RecruitingForm, form.cleaned_data)
    if form.is_bound:
        study.refresh_from_db()
    link = study.links.get(purpose=Link.Purpose.OPEN)
    address = absolute(request, link.get_absolute_url())
    personal = study.links.filter(purpose=Link.Purpose.PERSONAL).order_by("name")
    context = {
        "study": study,
        "form": form,
        "names": names,
        "link": link,
        "address": platforms.entry_address(study, address),
        "only_here": any(host in address for host in LOOPBACK),
        "cautions": kinds.of(study).contents.cautions(study),
        "personal": [(each, absolute(request, each.get_absolute_url())) for each in personal],
    }
    return render(request, "studies/recruit.html", context)


@study_view(see=Role.EDITOR, crowd=True)
def qr_code(request: HttpRequest, study: Study, file_format: str) -> HttpResponse:
    if file_format not in TYPES:
        raise Http404
    link, buffer = get_object_or_404(study.links, purpose=Link.Purpose.OPEN), io.BytesIO()
    code = segno.make(absolute(request, link.get_absolute_url()))
    code.save(buffer, kind=file_format, scale=8, light="white")
    return HttpResponse(buffer.getvalue(), content_type=TYPES[file_format])


@study_view()
@require_POST
def revoke(request: HttpRequest, study: Study) -> HttpResponse:
    link = chosen(request, study.links.exclude(purpose=Link.Purpose.RETIRED), "link")
    if link.purpose not in links.STANDING:
        require(study, Role.OWNER)
    renew = link.purpose in links.STANDING or "renew" in request.POST
    with reporting(request, "The old link no longer works."):
        change = links.renew if renew else links.revoke
        if_unchanged(request, study, link).apply(change, link, name_of(request))
    return back(request, study.get_absolute_url())
