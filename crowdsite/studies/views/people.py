"""The pages about participants, and about the team."""

from django import forms
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from crowdsite.studies import erasure, kinds, people, teams
from crowdsite.studies.access import name_of, study_view, user_of
from crowdsite.studies.addresses import absolute
from crowdsite.studies.listing import page_of, search_of, sort_of
from crowdsite.studies.models import Link, Role, Study
from crowdsite.studies.views.actions import back, chosen, number_in, posted, reporting


class InviteForm(forms.Form):
    name = forms.CharField(label="Who is it for?", max_length=100, required=False)
    role = forms.TypedChoiceField(
        choices=Role.choices, coerce=lambda value: Role(int(value)), initial=2
    )


@study_view()
def participants(request: HttpRequest, study: Study) -> HttpResponse:
    notes, search = people.engine_notes(study), search_of(request)
    sort = sort_of(request, ("number", "given", "seconds", "checks_passed"), "number")
    rows = people.with_tallies(study).select_related("link").order_by(sort, "number")
    if search:
        wanted = Q(number=number_in(search) or 0)
        if study.is_owned:
            wanted |= Q(platform_id__icontains=search) | Q(link__name__icontains=search)
        rows = rows.filter(wanted)
    doubted = [int(number) for number, note in notes.items() if note.get("doubt")]
    if only_flagged := "flagged" in request.GET:
        rows = rows.filter(people.FLAGGED | Q(number__in=doubted) | Q(left_out=True))
    page = page_of(request, rows)
    context = {
        "study": study,
        "page": page,
        "sort": sort,
        "search": search,
        "only_flagged": only_flagged,
        "doubted": len(doubted),
        "measure": kinds.of(study).pages.PEOPLE_COLUMN,
        "rows": [
            (person, note := notes.get(str(person.number), {}), people.flags(person, note))
            for person in page
        ],
    }
    return render(request, "studies/participants.html", context)


@study_view()
@require_POST
def decide(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    participant = get_object_or_404(study.participants.exclude(number=0), number=number)
    if (decision := request.POST.get("decision", "")) not in people.DECISIONS:
        raise Http404
    with reporting(request, "Done. The results are being recomputed. Pay is not affected."):
        people.decide(participant, decision, name_of(request))
    return back(request, reverse("participants", args=[study.slug]))


@study_view(see=Role.OWNER)
def erase(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    participant = get_object_or_404(study.participants.exclude(number=0), number=number)
    if request.method == "POST":
        with reporting(request, "The participant is erased."):
            erasure.erase(participant, name_of(request))
        return redirect("participants", study.slug)
    return render(request, "studies/erase.html", {"study": study, "participant": participant})


@study_view(change=Role.OWNER)
def team(request: HttpRequest, study: Study) -> HttpResponse:
    if "member" in request.POST:
        member = chosen(request, study.memberships.all(), "member")
        role = {str(role.value): role for role in Role}.get(request.POST.get("role", ""))
        if role or "remove" in request.POST:
            with reporting(request, "Saved."):
                teams.change_role(
                    member, None if "remove" in request.POST else role, name_of(request)
                )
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
