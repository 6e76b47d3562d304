"""Making, reading and moving studies, and their links."""

from datetime import datetime
from typing import Annotated, Any

from django.http import Http404, HttpRequest
from django.utils import timezone
from ninja import Field, Query, Router, Schema
from pydantic import AfterValidator

from crowdsite.files.lists import spaced
from crowdsite.studies import kinds
from crowdsite.studies.accounts import teams
from crowdsite.studies.accounts.access import studies_of
from crowdsite.studies.design import lifecycle
from crowdsite.studies.models import Ledger, Link, Role, StoredResults, Study
from crowdsite.studies.participants import pay, platforms
from crowdsite.studies.views.api import work
from crowdsite.studies.views.api.access import Body, described, study_of
from crowdsite.studies.views.api.paging import Page, Paging
from crowdsite.studies.views.rendering import absolute
from crowdsite.studies.views.researcher.permissions import name_of, user_of
from crowdsite.studies.workers import jobs

router = Router(tags=["Studies"])
EXAMPLE = 'kind = "mining"\ntitle = "Everyday habits"\nterms = ["feel tired", "drink coffee"]'
Name = Annotated[
    str, Field(max_length=100, pattern=r"^[^\x00]*[^\s\x00][^\x00]*$"), AfterValidator(spaced)
]


class StudyOut(Schema):
    slug: str
    title: str
    kind: str = Field(description="mining, filtering or review.")
    state: Study.State
    ending: str | None = Field(description="Why it closed: by hand, budget or complete.")
    role: str = Field(description="Yours: viewer, editor or owner.")
    simulated: bool
    created: datetime
    launched: datetime | None
    page: str = Field(description="Its dashboard.")
    link: str | None = Field(description="For participants or a platform. Viewers get none.")


class Studies(Page):
    studies: list[StudyOut]


class Progress(Schema):
    state: Study.State
    answers: int = Field(description="Those that are paid.")
    spent: int = Field(description="Those that count against the budget.")
    budget: int | None
    participants: int
    cost: float
    current: bool = Field(description="Whether the results follow every answer and decision.")
    lag_seconds: float
    headline: str | None
    summary: dict[str, Any] | None = Field(description="The counts behind the headline.")


class Names(Body):
    names: list[Name] = Field(max_length=500)


class PersonalLink(Schema):
    name: str
    link: str
    revoked: bool


class MadeLinks(Schema):
    links: list[PersonalLink]


class Links(Page, MadeLinks):
    pass


def _shown(request: HttpRequest, study: Study) -> dict[str, Any]:
    entrances = study.links.filter(purpose=Link.Purpose.OPEN)
    is_open_to_all = study.can_edit and study.platform != Study.Platform.TEAM
    link = entrances.first() if is_open_to_all else None
    names = ("slug", "title", "kind", "state", "simulated", "created", "launched")
    return {name: getattr(study, name) for name in names} | {
        "ending": study.ending or None,
        "role": Role(study.role).label.lower(),
        "page": absolute(request, study.get_absolute_url()),
        "link": link and platforms.entry_address(study, absolute(request, link.get_absolute_url())),
    }


@router.get("/studies", response=Studies)
def list_studies(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    """The studies in which you have a role."""
    return paging.of_rows("studies", studies_of(user_of(request)), lambda s: _shown(request, s))


@router.post(
    "/studies",
    response=work.STARTED,
    openapi_extra=described("application/toml", {"type": "string", "example": EXAMPLE}),
)
def create_study(request: HttpRequest) -> Any:
    """Make a draft from a study file, which is the body. The job's result has its slug.

    For two days the same file gives the same study. To get another, send a new `Idempotency-Key`
    header.
    """
    return work.started(request, work.read_study_file(request))


@router.get("/studies/{slug:slug}", response=StudyOut)
def read_study(request: HttpRequest, slug: str) -> dict[str, Any]:
    return _shown(request, study_of(request, slug, any_time=True))


def _move(request: HttpRequest, slug: str, state: Study.State) -> dict[str, Any]:
    lifecycle.move(study := study_of(request, slug, Role.EDITOR), state, name_of(request))
    return _shown(request, study)


@router.post("/studies/{slug:slug}/launch", response=StudyOut)
def launch(request: HttpRequest, slug: str) -> dict[str, Any]:
    """Launch a draft, or open a paused or closed study again."""
    return _move(request, slug, Study.State.OPEN)


@router.post("/studies/{slug:slug}/pause", response=StudyOut)
def pause(request: HttpRequest, slug: str) -> dict[str, Any]:
    return _move(request, slug, Study.State.PAUSED)


@router.post("/studies/{slug:slug}/close", response=StudyOut)
def close(request: HttpRequest, slug: str) -> dict[str, Any]:
    return _move(request, slug, Study.State.CLOSED)


@router.get("/studies/{slug:slug}/progress", response=Progress)
def progress(request: HttpRequest, slug: str) -> dict[str, Any]:
    study, now = study_of(request, slug, any_time=True), timezone.now()
    ledger, paid = Ledger.objects.get(study=study), pay.totals(study)
    stored = StoredResults.of_this_engine().filter(study=study)
    summary = stored.values_list("summary", flat=True).first()
    return {
        "state": study.state,
        "answers": paid.answers,
        "cost": paid.cost,
        "spent": ledger.spent,
        "budget": study.budget,
        "summary": summary,
        "participants": study.participants.filter(number__gt=0).count(),
        "current": not (ledger.is_behind or jobs.changing(study)),
        "lag_seconds": round((now - (ledger.behind_since or now)).total_seconds(), 1),
        "headline": summary and kinds.of(study).pages.headline(summary),
    }


def _with_crowd(request: HttpRequest, slug: str, role: Role) -> Study:
    if not kinds.of(study := study_of(request, slug, role)).has_participants:
        raise Http404
    return study


def _link(request: HttpRequest, link: Link) -> dict[str, Any]:
    address = absolute(request, link.get_absolute_url())
    return {"name": link.name, "link": address, "revoked": link.revoked}


@router.get("/studies/{slug:slug}/links", response=Links)
def list_links(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """The personal links. They say who takes part, so only an owner gets them."""
    links = _with_crowd(request, slug, Role.OWNER).links.filter(purpose=Link.Purpose.PERSONAL)
    return paging.of_rows("links", links, lambda link: _link(request, link))


@router.post("/studies/{slug:slug}/links", response=MadeLinks)
def make_links(request: HttpRequest, slug: str, body: Names) -> dict[str, Any]:
    """A personal link for each name. A name that has one gets the same again."""
    links = teams.personal_links(_with_crowd(request, slug, Role.OWNER), body.names)
    return {"links": [_link(request, link) for link in links]}
