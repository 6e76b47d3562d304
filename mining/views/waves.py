"""The pages on which a researcher invites people again, and reads how their answers changed."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from crowdsite.analysis import Cell
from crowdsite.files.errors import BadInput
from crowdsite.files.writers import csv_chunks
from crowdsite.studies.design.forms import RecruitingForm
from crowdsite.studies.log.ledger import snapshot
from crowdsite.studies.models import Link, Role, Study, Wave
from crowdsite.studies.participants import groups, people, platforms
from crowdsite.studies.participants import waves as inviting
from crowdsite.studies.participants.waves import Guest, Status
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.actions import chosen, errors_on, posted, reporting
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from mining.analysis import keys
from mining.results import waves
from mining.results.confirming import MAX_RULES
from mining.results.splits import OwnAnswers, named_grouping
from mining.results.waves import Turnout

Platform = Study.Platform
MOST_GROUPS = 12
"""A grouping with more is no way to see who stayed away."""
ACTIONS = {"close": inviting.close, "reopen": inviting.reopen, "discard": waves.discard}


class ExitsForm(RecruitingForm):
    """A wave's own exits, under the same checks as the study's."""

    def __init__(self, study: Study, number: int, data: Mapping[str, Any] | None) -> None:
        super().__init__(inviting.with_exits(study, number), data)
        self.fields = {name: self.fields[name] for name in inviting.EXITS}

    def clean(self) -> None:
        self.cleaned_data["platform"] = self.study.platform
        super().clean()
        del self.cleaned_data["platform"]


@study_view(kind="mining")
def overview(request: HttpRequest, study: Study) -> HttpResponse:
    """Its POST changes the exits of a wave."""
    form = None
    if request.method == "POST":
        wave = chosen(request, study.waves.all(), "wave", by="link")
        if (form := ExitsForm(study, wave.number, request.POST)).is_valid():
            with reporting(request, "Saved."):
                guard = if_unchanged(request, study, lambda: ExitsForm(study, wave.number, None))
                guard.apply(inviting.set_exits, wave, form.cleaned_data, name_of(request))
            return redirect(request.path)
    with snapshot():
        results = stored_results(study)
        sections = waves.sections(OwnAnswers(study, results)) if results else []
        members = {each.label: groups.members(study, each) for each in groups.groupings(study)}
        for each in sections:
            each["by_group"] = _by_group(each["guests"], members)
            each["failed"] = list(inviting.sittings(each["wave"]).filter(left_out=True))
    context: dict[str, Any] = {"study": study, "sections": sections[::-1]}
    context.update(grouping=named_grouping(study), next=len(sections) + 2)
    if sections and not (last := sections[-1])["wave"].closed:
        context.update(_inviting(request, last["wave"], last["guests"]))
        context["form"] = form or ExitsForm(study, last["wave"].number, None)
    else:
        context["invitable"] = 0 if study.simulated else inviting.invitable(study).count()
    return render(request, "mining/waves.html", context)


def _by_group(
    guests: Sequence[Guest], members: Mapping[str, Mapping[int, str]]
) -> list[tuple[str, list[tuple[str, Turnout]]]]:
    found = []
    for label, group_of in members.items():
        names = sorted({group_of[g.participant] for g in guests if g.participant in group_of})
        if 1 < len(names) <= MOST_GROUPS:
            own = ([g for g in guests if group_of.get(g.participant) == name] for name in names)
            found.append((label, list(zip(names, map(Turnout.of, own), strict=True))))
    return found


def _inviting(request: HttpRequest, wave: Wave, guests: Sequence[Guest]) -> dict[str, Any]:
    study, awaited = wave.study, [each for each in guests if each.status != Status.FINISHED]
    ids = {
        route.label: ",".join(each.platform_id for each in awaited if each.route == route)
        for route in platforms.RECOGNISED_ANYWHERE
    }
    test = study.links.filter(purpose=Link.Purpose.TEST).first()
    return {
        "open": wave,
        "address": platforms.entry_address(study, absolute(request, wave.link.get_absolute_url())),
        "routes": {each.route for each in guests},
        "allowlists": {label: text for label, text in ids.items() if text and study.is_owned},
        "test": test and f"{test.get_absolute_url()}?wave={wave.number}",
    }


@study_view(see=Role.EDITOR, kind="mining")
def new(request: HttpRequest, study: Study) -> HttpResponse:
    number = study.waves.count() + 2
    with snapshot():
        results = stored_results(study)
        offered = waves.offered(OwnAnswers(study, results)) if results else []
    form, ticked = ExitsForm(study, number, posted(request)), request.POST.getlist("rule")
    if form.is_valid():
        with errors_on(form):
            if request.POST.get("number") != str(number):
                raise BadInput("Another wave was opened meanwhile. Look at it under Waves first.")
            if not 0 < len(ticked) <= MAX_RULES:
                raise BadInput(f"Choose from 1 to {MAX_RULES} rules.")
            rules = [keys.from_slug(slug[:100]) for slug in dict.fromkeys(ticked)]
            waves.begin(study, rules, form.cleaned_data, name_of(request))
            messages.success(request, f"Wave {number} is open. Invite its people now.")
            return redirect("mining:waves", study.slug)
    if not form.is_bound:
        ticked = [each["slug"] for each in offered if each["is_usual"]][:MAX_RULES]
    context = {"study": study, "number": number, "form": form, "most": MAX_RULES}
    context.update(offered=offered, ticked=ticked, invitable=inviting.invitable(study).count())
    return render(request, "mining/new_wave.html", context)


@study_view(kind="mining")
@require_POST
def steer(request: HttpRequest, study: Study) -> HttpResponse:
    """A form names its wave by the link, since a discarded wave's number is used again."""
    wave = chosen(request, study.waves.all(), "wave", by="link")
    with reporting(request):
        if "put_back" in request.POST:
            sitting = chosen(request, inviting.sittings(wave), "put_back", by="number")
            people.decide(sitting, "put_back", name_of(request))
        elif action := ACTIONS.get(request.POST.get("action", "")):
            if_unchanged(request, study, wave).apply(action, wave, name_of(request))
        else:
            raise Http404
    return redirect("mining:waves", study.slug)


@study_view(see=Role.OWNER, kind="mining")
def invitations(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    wave = get_object_or_404(study.waves, number=number)

    def row(guest: Guest) -> list[Cell]:
        link = guest.token and absolute(request, reverse("join", args=[guest.token]))
        return [*guest[:4], link, str(guest.status)]

    rows = map(row, inviting.guests(wave))
    columns = ["participant", "route", "platform_id", "name", "personal_link", "status"]
    name = content_disposition_header(True, f"{study.slug}-wave-{number}-invitations.csv")
    headers = {"Content-Disposition": str(name), "Content-Type": "text/csv; charset=utf-8"}
    return HttpResponse(csv_chunks(columns, rows), headers=headers)
