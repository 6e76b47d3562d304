"""In a study file: the searches, and where each item came from."""

import datetime
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from crowdsite.analysis import Plain
from crowdsite.files.errors import BadInput
from crowdsite.files.items import Text
from crowdsite.files.lists import MAX_ITEMS
from crowdsite.files.references.citation import TYPES
from crowdsite.own_data import checked, one_of
from crowdsite.studies.design.validation import entries
from crowdsite.studies.log import many
from crowdsite.studies.log.steps import Steps
from crowdsite.studies.models import Study
from filtering.analysis.merges import heads_of
from filtering.design.papers import Papers
from filtering.models import MAX_REASON, Item, Search, numbered, searches_of

MAX_SEARCHES = 1000
Label = Annotated[Text, Field(min_length=1, max_length=200)]
Count = Annotated[int, Field(ge=0, le=10 * MAX_ITEMS)]


class ListedSearch(BaseModel, strict=True, extra="forbid"):
    name: Label
    source: Label
    kind: Literal["database", "register", "other"] = "database"
    date: datetime.date | None = None
    update: Annotated[int, Field(ge=0, le=MAX_SEARCHES)] = 0
    unusable: Count = 0
    dropped: Count = 0


class ListedReference(BaseModel, strict=True, extra="forbid"):
    authors: list[Text] = []
    year: Annotated[str, Field(pattern=r"^(\d{4})?$")] = ""
    journal: Text = ""
    volume: Text = ""
    issue: Text = ""
    pages: Text = ""
    doi: Text = ""
    pmid: Text = ""
    type: Annotated[str, one_of(list(TYPES))] = ""


class Origin(BaseModel, strict=True):
    """An item's keys beside its content. Searches and items count from 1, in the file's order."""

    reference: ListedReference = ListedReference()
    search: Count = 0
    duplicate_of: Count = 0
    removed: Annotated[Text, Field(max_length=MAX_REASON)] = ""
    discarded: bool = False


KEYS = tuple(Origin.model_fields)


def read_searches(study: Study, document: Plain) -> list[Search]:
    listed = entries(document, "searches", MAX_SEARCHES)
    values = (checked(ListedSearch, entry, place).model_dump() for place, entry in listed)
    return Search.objects.bulk_create(Search(study=study, **each) for each in values)


def apply(item: Item, origin: Origin, searches: Sequence[Search]) -> None:
    if origin.search > len(searches):
        raise BadInput("The file has no search with that number.")
    item.search = searches[origin.search - 1] if origin.search else None
    item.reference = origin.reference.model_dump(exclude_defaults=True)
    item.removed, item.discarded = origin.removed, origin.discarded


def merge(study: Study, merged_into: dict[int, int], steps: Steps) -> None:
    """By their numbers, once they are stored."""
    if not merged_into:
        return
    items = list(Papers(study, study.all_items.all()).rows.values())
    try:
        heads = {n: items[head - 1] for n, head in heads_of(merged_into).items()}
    except (IndexError, ValueError) as error:
        raise BadInput("Each duplicate_of must lead to an item that is no duplicate.") from error
    if lost := [n for n, head in heads.items() if head.discarded and not items[n - 1].discarded]:
        raise BadInput(f"[[items]] number {lost[0]} is a duplicate of a discarded item.")
    pairs = [(items[into - 1].pk, items[number - 1].pk) for number, into in merged_into.items()]
    steps.run(pairs, partial(many.update, Item, ["duplicate_of"]))


def written_searches(study: Study) -> Iterator[Plain]:
    for search in searches_of(study).values(*ListedSearch.model_fields):
        yield {key: value for key, value in search.items() if value}


def written_origins(study: Study) -> Iterator[dict[str, Any]]:
    """One for each item."""
    numbers = {pk: n for n, pk in enumerate(searches_of(study).values_list("pk", flat=True), 1)}
    names = ("reference", "search", "duplicate_of__number", "removed", "discarded")
    for reference, search, *rest in numbered(study).values_list(*names).iterator():
        yield dict(zip(KEYS, (reference, numbers.get(search), *rest), strict=True))
