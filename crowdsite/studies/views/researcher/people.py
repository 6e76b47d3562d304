"""The pages about participants, and about the team."""

from django import forms
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowdsite.studies import kinds
from crowdsite.studies.accounts import teams
from crowdsite.studies.kinds.results import matching
from crowdsite.studies.models import Link, Participant, Role, Study
from crowdsite.studies.participants import erasure, pay, people
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.actions import (
    back,
    chosen,
    number_in,
    posted,
    report_erasure,
    reporting,
)
from crowdsite.studies.views.researcher.guards import Gone, if_unchanged
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view, user_of


class InviteForm(forms.Form):
    name = forms.CharField(label="Who is it for?", max_length=100, required=False)
    role = forms.TypedChoiceField(
        choices=Role.choices, coerce=lambda value: Role(int(value)), initial=2
    )


@study_view(crowd=True)
def participants(request: HttpRequest, study: Study) -> HttpResponse:
    notes, search = people.engine_notes(study), search_of(request)
    sort = request.GET.get("sort", "")
    if sort.removeprefix("-") not in ("number", "paid", "seconds", "checks_passed"):
        sort = "number"
    rows = people.with_tallies(study).select_related("link").order_by(sort, "number")
    if search:
        wanted = Q(number=number_in(search) or 0)
        if study.is_owned:
            wanted |= matching(search, "platform_id", "link__name")
        rows = rows.filter(wanted)
    doubted = [int(number) for number, note in notes.items() if note.get("doubt")]
    if only_flagged := "flagged" in request.GET:
        reasons = [condition for condition, _ in people.FLAGS]
        rows = rows.filter(Q(*reasons, number__in=doubted, left_out=True, _connector=Q.OR))
    page = page_of(request, rows)
    flags = people.flags(study, page)
    records = study.receipts.exclude(route="").filter(matching(search, "platform_id", "name"))
    context = {
        "study": study,
        "page": page,
        "sort": sort,
        "search": search,
        "only_flagged": only_flagged,
        "measure": kinds.of(study).pages.PEOPLE_COLUMN,
        "rows": [(each, notes.get(str(each.number), {}), flags[each.number]) for each in page],
        "records": records.order_by("platform_id", "name") if study.is_owned else (),
    }
    return render(request, "studies/participants.html", context)


@study_view(crowd=True)
@require_POST
def decide(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    participant = _numbered(study, number)
    if (decision := request.POST.get("decision", "")) not in people.DECISIONS:
        raise Http404
    done = "Done. The results are being recomputed. Pay is not affected."
    with reporting(request, done):
        fresh = if_unchanged(request, study, participant)
        fresh.apply(people.decide, participant, decision, name_of(request))
    return back(request, reverse("participants", args=[study.slug]))


@study_view(see=Role.OWNER, crowd=True)
def erase(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    participant = _numbered(study, number)
    if request.method == "POST":
        erasure.erase(participant, name_of(request), keep_record="keep_record" in request.POST)
        report_erasure(request, "The participant is erased.")
        return redirect("participants", study.slug)
    owed = pay.owed(participant)
    may_keep = erasure.receipt_for(participant).is_personal
    context = {"study": study, "participant": participant, "owed": owed, "may_keep": may_keep}
    return render(request, "studies/erase.html", context)


@study_view(change=Role.OWNER, crowd=True)
@require_POST
def erase_record(request: HttpRequest, study: Study) -> HttpResponse:
    record = chosen(request, study.receipts.exclude(route=""), "record")
    erasure.erase_record(record, name_of(request))
    report_erasure(request, "The record is erased.")
    return redirect("participants", study.slug)


def _numbered(study: Study, number: int) -> Participant:
    """A participant's number is never used again, so it serves as an id."""
    if (participant := study.participants.exclude(number=0).filter(number=number).first()) is None:
        raise Gone
    return participant


@study_view(change=Role.OWNER)
def team(request: HttpRequest, study: Study) -> HttpResponse:
    if "member" in request.POST:
        member = chosen(request, study.memberships.all(), "member")
        role = {str(role.value): role for role in Role}.get(request.POST.get("role", ""))
        if role or "remove" in request.POST:
            role = None if "remove" in request.POST else role
            with reporting(request, "Saved."):
                fresh = if_unchanged(request, study, member)
                fresh.apply(teams.change_role, member, role, name_of(request))
        return redirect("home" if member.user == request.user else request.path)
    form = InviteForm(posted(request))
    if form.is_valid():
        teams.invite(study, user_of(request), **form.cleaned_data)
        return redirect(request.path)
    invitations = study.links.filter(purpose=Link.Purpose.INVITE).order_by("-pk")
    context = {
        "study": study,
        "form": form,
        "roles": Role.choices,
        "members": study.memberships.select_related("user").order_by("-role", "pk"),
        "invitations": [(each, absolute(request, each.get_absolute_url())) for each in invitations],
    }
    return render(request, "studies/team.html", context)
