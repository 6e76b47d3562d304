"""Terms and their moderation, in the REST API."""

from typing import Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from crowdsite.files.errors import BadField
from crowdsite.files.lists import MAX_TERM, folded
from crowdsite.studies.models import Role
from crowdsite.studies.views.api import work
from crowdsite.studies.views.api.access import Body, described, study_of
from crowdsite.studies.views.api.paging import Page, Paging
from crowdsite.studies.views.researcher.permissions import name_of
from mining.design import moderation
from mining.models import Term

router = Router(tags=["Habits"])
Status = Term.Status


class TermIn(Schema):
    text: str = Field(max_length=MAX_TERM)
    synonyms: list[str] = []
    role: Literal["either", "condition", "outcome"] = "either"
    code: str = ""
    category: str = ""


class TermOut(TermIn):
    term: int = Field(description="Its id.")
    listed: bool = Field(description="Whether a researcher gave it, and not a participant.")


class Terms(Page):
    terms: list[TermOut]


class Waiting(Schema):
    term: int
    text: str
    people: int = Field(description="How many have typed it.")


class Queue(Page):
    moderation: list[Waiting]


class Decision(Body):
    decision: Literal["approve", "reject", "merge"]
    into: str = Field("", max_length=MAX_TERM, description="To merge: a term, or a new wording.")
    overrule: bool = Field(False, description="Whether to change an earlier decision.")


class Decided(Schema):
    term: int
    text: str
    status: Status
    counts_as: str | None


def _shown(term: Term) -> dict[str, Any]:
    own = {name: getattr(term, name) for name in ("text", "role", "code", "category")}
    synonyms = [each.text for each in term.synonyms.all()]
    return {"term": term.pk, "listed": term.starting, "synonyms": synonyms, **own}


@router.get("/studies/{slug:slug}/terms", response=Terms)
def list_terms(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """The approved terms."""
    approved = study_of(request, slug, kind="mining").terms.filter(status=Status.APPROVED)
    return paging.of_rows("terms", approved.prefetch_related("synonyms"), _shown)


@router.post(
    "/studies/{slug:slug}/terms",
    response=work.STARTED,
    openapi_extra=described(
        "application/json", {"type": "array", "items": TermIn.model_json_schema()}
    ),
)
def add_terms(request: HttpRequest, slug: str) -> Any:
    """List all of them or none. A plain text is a term too.

    One that is listed keeps its role, and takes any new synonyms, code and category.
    """
    study = study_of(request, slug, Role.EDITOR, "mining", any_time=True)
    return work.started(request, work.add_list(request, study))


@router.get("/studies/{slug:slug}/moderation", response=Queue)
def list_waiting(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """The terms that participants have typed, and that wait for a decision."""
    queue = moderation.queue(study_of(request, slug, Role.EDITOR, "mining"))
    return paging.of_rows(
        "moderation",
        queue,
        lambda each: {"term": each.pk, "text": each.text, "people": each.people},
    )


@router.post("/studies/{slug:slug}/moderation/{int:term}", response=Decided)
def moderate(request: HttpRequest, slug: str, term: int, body: Decision) -> dict[str, Any]:
    """It can be undone under History. If somebody has decided otherwise, it gives 409."""
    study, by = study_of(request, slug, Role.EDITOR, "mining"), name_of(request)
    if bool(body.into.strip()) != (body.decision == "merge"):
        raise BadField("into", "A merge needs it, and no other decision takes it.")
    found = get_object_or_404(study.terms, pk=min(term, 2**62))
    if not _is_so(found, body):
        if found.status != Status.WAITING and not body.overrule:
            raise HttpError(
                409, f"“{found}” is {found.status} already. Send overrule to change it."
            )
        if body.decision == "merge":
            moderation.count_as(found, body.into, by)
        else:
            (moderation.approve if body.decision == "approve" else moderation.reject)(found, by)
        found.refresh_from_db()
    counts_as = root.text if (root := found.root()).status == Status.APPROVED else None
    return {"term": found.pk, "text": found.text, "status": found.status, "counts_as": counts_as}


def _is_so(term: Term, wanted: Decision) -> bool:
    if wanted.decision != "merge":
        return term.status == (Status.APPROVED if wanted.decision == "approve" else Status.REJECTED)
    target = term.study.terms.filter(folded=folded(wanted.into.replace("\0", " "))).first()
    return term.status != Status.WAITING and target is not None and target.root() == term.root()
