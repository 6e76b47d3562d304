"""The page on which a researcher decides the terms that participants typed, a group at a time."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded
from crowdsite.studies.kinds.results import matching
from crowdsite.studies.models import Role, Study
from crowdsite.studies.views.researcher.actions import back, chosen, number_in, reporting
from crowdsite.studies.views.researcher.guards import if_unchanged
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from mining.analysis.likeness import MOST_MEMBERS
from mining.design import meanings, moderation, suggesting, term_log
from mining.models import Term

GROUPS_A_PAGE = 12
RECENT_DECISIONS = 15


@study_view(see=Role.EDITOR, kind="mining")
def queue(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        with reporting(request):
            _decide(request, study)
        return back(request, request.get_full_path())
    search = search_of(request)
    found = moderation.queue(study).filter(folded__contains=folded(search))
    basis = meanings.catch_up(study) if (count := found.count()) else None
    groups = suggesting.groups(study, list(found[: suggesting.MOST_GROUPED]))
    decided = term_log.standing(study).filter(matching(search, "text")).defer("value").reverse()
    # A key undoes this one, so it is never a colleague's decision, or a whole imported list.
    own = decided.filter(change__by=name_of(request)).exclude(subject="").first()
    context = {
        "study": study,
        "search": search,
        "count": count,
        "ungrouped": max(count - suggesting.MOST_GROUPED, 0),
        "basis": basis,
        "page": page_of(request, groups, GROUPS_A_PAGE),
        "approved": study.terms.filter(status=Term.Status.APPROVED).only("study", "text"),
        "own": own,
        "decided": decided.exclude(pk=own.pk if own else 0)[:RECENT_DECISIONS],
    }
    return render(request, "mining/queue.html", context)


def _decide(request: HttpRequest, study: Study) -> None:
    """The form names the group's `head`, the members that it `offered`, and those still ticked."""
    head, action = chosen(request, study.terms.all(), "head"), request.POST.get("action", "")
    offered, ticked = (
        [pk for pk in map(number_in, request.POST.getlist(name)) if pk and pk != head.pk]
        for name in ("offered", "also")
    )
    if len(offered) > MOST_MEMBERS:
        raise Http404
    # One that has been erased since is simply no longer among them.
    members = study.terms.filter(pk__in=offered).order_by("pk")
    text, by = request.POST.get("text", ""), name_of(request)

    def facts() -> dict[str, str]:
        return suggesting.facts_of(study.terms.filter(pk__in=[head.pk, *ticked]))

    def decide() -> None:
        terms = [head] if "with_head" in request.POST else []
        terms += members.filter(pk__in=ticked)
        suggesting.set_apart(members.exclude(pk__in=ticked), head)
        if not terms:
            return
        first, *also = terms
        if action == "reject":
            moderation.reject(first, by, also)
        elif action == "approve":
            moderation.approve(first, by, also)
        elif action == "reword" or text:
            wording = request.POST.get("wording", "") if action == "reword" else text
            moderation.count_as(first, wording, by, also)
        else:
            raise BadInput("Choose what to do with these terms.")

    if_unchanged(request, study, facts).apply(decide)
