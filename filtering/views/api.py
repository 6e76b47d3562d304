"""Items, the review queue and a team's votes, in the REST API."""

from typing import Annotated, Any, Literal

import numpy as np
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from crowdsite.analysis import Results
from crowdsite.files.errors import BadField
from crowdsite.files.items import MAX_ID, MAX_TEXT, MAX_TITLE
from crowdsite.studies.design.importing import GIVEN
from crowdsite.studies.kinds.results import Keyed, number_of
from crowdsite.studies.log.ledger import locked, snapshot
from crowdsite.studies.models import Role, Study
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.views.api import work
from crowdsite.studies.views.api.access import Body, described, study_of
from crowdsite.studies.views.api.paging import Page, Paging
from crowdsite.studies.views.researcher.permissions import name_of, user_of
from crowdsite.studies.workers import jobs
from filtering.asking import reviewing
from filtering.design import items
from filtering.engine.team.screening import Standing
from filtering.engine.team.tally import Stage
from filtering.models import MAX_REASON, REVIEW, Item, items_of, records_of
from filtering.results.ballots import RecordView
from filtering.results.finding_records import Records
from filtering.results.item_lists import ItemList
from filtering.views.screening import BallotForm, reader_of

router = Router(tags=["Screening"])
CONFLICTS = Standing.CONFLICT, Standing.FULL_TEXT_CONFLICT
Source = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")]


class ItemIn(Schema):
    id: str = Field("", max_length=MAX_ID, description="Your own.")
    title: str = Field("", max_length=MAX_TITLE)
    text: str = Field("", max_length=MAX_TEXT)
    link: str = ""
    fields: dict[str, str] = Field({}, description="What else participants see.")
    reference: dict[str, Any] = Field(
        {}, description="Of a paper: authors, year, journal, volume, issue, pages, doi, pmid, type."
    )


class ItemOut(ItemIn):
    item: int = Field(description="Its number in the study.")
    duplicate_of: int | None = Field(description="The number of the item that it was merged into.")
    removed: bool


class Items(Page):
    items: list[ItemOut]


class Unsettled(Schema):
    item: int
    id: str
    title: str
    why: str


class Queue(Page):
    review: list[Unsettled]


class Decision(Body):
    decision: Literal["keep", "reject"]
    reason: str = Field("", max_length=MAX_REASON, description="Optional only in a team's review.")
    overrule: bool = Field(False, description="Whether to change an earlier decision.")


class Vote(Body):
    item: int = Field(ge=1, le=10**9)
    stage: Literal[1, 2] = Field(
        1, description="1 for the title and abstract, 2 for the full text."
    )
    vote: Literal["include", "maybe", "exclude", "not retrieved"]
    reason: str = Field("", description="For excluding it. A full text needs one.")
    note: str = ""


class Decided(Schema):
    item: int
    decision: str


def _shown(item: Item) -> dict[str, Any]:
    own = {name: getattr(item, name) for name in ("title", "text", "link", "reference")}
    return own | {
        "item": item.number,
        "id": item.own_id,
        "fields": dict(item.fields),
        "duplicate_of": item.duplicate_of and item.duplicate_of.number,
        "removed": bool(item.removed),
    }


@router.get("/studies/{slug:slug}/items", response=Items)
def list_items(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """In the order of their numbers, with duplicates."""
    with snapshot():
        study = study_of(request, slug, kind="filtering", any_time=True)
        if (job := jobs.changing(study)) and GIVEN not in job.arguments:  # That only adds.
            jobs.check_whole(study)
        rows = records_of(study).select_related("duplicate_of").defer("columns", "ris")
        return paging.of_rows("items", rows, _shown, key="number")


@router.post(
    "/studies/{slug:slug}/items",
    response=work.STARTED,
    openapi_extra=described(
        "application/json", {"type": "array", "items": ItemIn.model_json_schema()}
    ),
)
def add_items(request: HttpRequest, slug: str, source: Source = "API") -> Any:
    """Add all of them or none, as a search of this `source`.

    An item that the study has already is passed over: it goes by its id, or else by what it says.
    """
    study = study_of(request, slug, Role.EDITOR, "filtering", any_time=True)
    return work.started(request, work.add_list(request, study, source.strip()))


@router.get("/studies/{slug:slug}/review", response=Queue)
def list_unsettled(request: HttpRequest, slug: str, paging: Query[Paging]) -> dict[str, Any]:
    """What a crowd could not settle, or the conflicts in a team's review."""
    with snapshot():
        study, after = study_of(request, slug, kind="filtering"), number_of(paging.cursor)
        if (results := stored_results(study)) is None:
            return paging.page("review", [])
        if study.kind == REVIEW:
            reader = reader_of(request, study)
            return paging.page("review", _conflicts(study, results, reader, after, paging.wanted))
        listed = ItemList(study, results)
        rows = np.sort(listed.unsettled())
        verdicts = listed.verdicts(rows[rows >= after][: paging.wanted])
        return paging.page(
            "review", [_unsettled(each["item"], listed.why(each)) for each in verdicts]
        )


def _conflicts(study: Study, results: Results, reader: int | None, after: int, limit: int) -> Keyed:
    standing = Records(study, results, reader).standing_so(*CONFLICTS)
    found = []
    for item in items_of(study).filter(number__in=[n for n in standing if n > after][:limit]):
        view = RecordView(item, results, reader).stages[-1]
        votes = (f"{each.answer.participant.reviewer.name}: {each.choice}" for each in view.votes)
        found.append(_unsettled(item, "; ".join(votes)))
    return found


def _unsettled(item: Item, why: str) -> tuple[str, dict[str, Any]]:
    return str(item.number), {
        "item": item.number,
        "id": item.own_id,
        "title": item.title,
        "why": why,
    }


@router.post("/studies/{slug:slug}/review/{int:item}", response=Decided)
def decide(request: HttpRequest, slug: str, item: int, body: Decision) -> dict[str, Any]:
    """Decide an item, or settle a conflict. If somebody has decided otherwise, it gives 409."""
    study = study_of(request, slug, Role.EDITOR, "filtering")
    with locked(study):
        found = get_object_or_404(items_of(study), number=min(item, 10**9))
        if study.kind == REVIEW:
            return _settle(request, found, body)
        wanted = Item.Override.KEPT if body.decision == "keep" else Item.Override.REJECTED
        if found.override not in ("", wanted) and not body.overrule:
            raise HttpError(409, f"It was {found.override} already. Send overrule to change that.")
        if not body.reason.strip():
            raise BadField("reason", "Give a reason. It goes into the export.")
        items.override(found, wanted, body.reason, name_of(request))
    return {"item": found.number, "decision": wanted}


def _settle(request: HttpRequest, item: Item, body: Decision) -> dict[str, Any]:
    choice, stages = (
        "include" if body.decision == "keep" else "exclude",
        _view(request, item).stages,
    )
    # Settling an abstract for inclusion opens the full text, so a repeat finds it one stage back.
    view = next((each for each in reversed(stages) if each.is_conflict or each.settlement), None)
    if view is None:
        raise HttpError(409, "Its votes are not in conflict.")
    earlier = None if view.is_conflict else view.settlement
    if earlier and earlier.choice != choice and not body.overrule:
        raise HttpError(409, f"It was settled as {earlier.choice}. Send overrule to change that.")
    if earlier and earlier.choice == choice and not body.overrule:
        return {"item": item.number, "decision": _view(request, item).standing}
    said = {"reason": body.reason} if choice == "exclude" else {"note": body.reason}
    return _judge(request, item, view.stage, {"choice": choice, **said}, settles=True)


@router.post("/studies/{slug:slug}/votes", response=Decided)
def vote(request: HttpRequest, slug: str, body: Vote) -> dict[str, Any]:
    """Your own vote in a team's review. It replaces your earlier one on that record and stage."""
    study = study_of(request, slug, Role.EDITOR, REVIEW)
    if body.reason and body.vote != "exclude":
        raise BadField(
            "reason", "Only an exclusion has a reason. Anything else goes into the note."
        )
    with locked(study):
        item = get_object_or_404(items_of(study), number=body.item)
        if not any(
            each.stage == body.stage and each.may_vote for each in _view(request, item).stages
        ):
            raise HttpError(409, "At this stage the record takes no vote from you now.")
        said = {"choice": body.vote, "reason": body.reason, "note": body.note}
        return _judge(request, item, Stage(body.stage), said)


def _judge(
    request: HttpRequest, item: Item, stage: Stage, said: dict[str, str], *, settles: bool = False
) -> dict[str, Any]:
    form = BallotForm(item, stage, said, settles=settles)
    if not form.is_valid():
        name, messages = next(iter(form.errors.items()))
        raise BadField({"choice": "vote", "__all__": "reason"}.get(name, name), str(messages[0]))
    reviewing.judge(item, user_of(request), stage, form.said(), keep_remarks=True)
    return {"item": item.number, "decision": _view(request, item).standing}


def _view(request: HttpRequest, item: Item) -> RecordView:
    return RecordView(item, stored_results(item.study), reader_of(request, item.study))
