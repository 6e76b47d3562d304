"""The page on duplicates, and what a researcher decides about one record."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.text import Truncator
from django.views.decorators.http import require_POST

from crowdsite.files.errors import BadInput
from crowdsite.files.lists import folded
from crowdsite.studies.models import Study
from crowdsite.studies.views.researcher.actions import back, chosen, named, number_in, reporting
from crowdsite.studies.views.researcher.listing import page_of, search_of
from crowdsite.studies.views.researcher.permissions import name_of, study_view
from filtering.asking.reviewing import paper_of
from filtering.design import duplicates
from filtering.design.papers import Papers
from filtering.models import Item, records_of
from filtering.results.item_lists import searched

PAIRS_A_PAGE = 10
SHOWN_CHARACTERS = 400
LISTS = {"doubtful": "To check", "merged": "Merged", "different": "Kept apart"}

Words = list[tuple[str, bool]]
"""Each word, and whether the other record lacks it."""


class Comparison(NamedTuple):
    pk: int
    """Of the doubtful pair, or of the merged record."""
    items: Sequence[Item]
    rows: list[tuple[str, Sequence[Words]]]


def _fields(item: Item) -> dict[str, str]:
    cited = item.citation
    return {
        "Title": item.title,
        "Authors": "; ".join(cited.authors),
        "Year": cited.year,
        "Journal": cited.journal,
        "Volume": cited.volume + (cited.issue and f" ({cited.issue})"),
        "Pages": cited.pages,
        "DOI": cited.doi,
        "PubMed id": cited.pmid,
        "Abstract" if cited.type else "Text": "" if item.text_lender else item.text,
    }


def _rows(one: Item, other: Item) -> Iterator[tuple[str, Sequence[Words]]]:
    sides = _fields(one), _fields(other)
    for label in sides[0] | sides[1]:
        words = [Truncator(side.get(label, "")).chars(SHOWN_CHARACTERS).split() for side in sides]
        bare = [[folded(word).strip(".,;:[]") for word in each] for each in words]
        shared = set(bare[0]) & set(bare[1]) if all(words) else {*bare[0], *bare[1]}
        if any(words):
            yield (
                label,
                [
                    [(word, key not in shared) for word, key in zip(*side, strict=True)]
                    for side in zip(words, bare, strict=True)
                ],
            )


def _compared(study: Study, pairs: Sequence[tuple[int, int, int]]) -> list[Comparison]:
    rows = study.all_items.select_related("search").defer("columns", "ris")
    found = rows.in_bulk([pk for _, *pks in pairs for pk in pks])
    return [
        Comparison(pk, (found[one], found[other]), list(_rows(found[one], found[other])))
        for pk, one, other in pairs
    ]


@study_view(kind="filtering")
def duplicates_page(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        _decide(request, study)
        return back(request, request.path)
    papers, search = Papers(study), search_of(request)
    merged = searched(records_of(study).exclude(duplicate_of=None), search)
    pairs: dict[str, Sequence[tuple[int, int, int]]] = {
        "doubtful": duplicates.doubts(study),
        "merged": [(pk, papers.head(pk), pk) for pk in merged.values_list("pk", flat=True)],
        "different": duplicates.doubts(study, kept_apart=True),
    }
    shown = request.GET.get("show", "")
    shown = shown if shown in LISTS else "doubtful"
    page = page_of(request, pairs[shown], PAIRS_A_PAGE)
    context = {
        "study": study,
        "shown": shown,
        "lists": [(name, label, len(pairs[name])) for name, label in LISTS.items()],
        "page": page,
        "comparisons": _compared(study, list(page)),
        "search": search,
    }
    return render(request, "filtering/duplicates.html", context)


def _decide(request: HttpRequest, study: Study) -> None:
    pairs, by = study.doubtful_pairs.all(), name_of(request)
    if "merge" in request.POST:
        with reporting(request, "Merged. You can undo that under Merged."):
            pair = chosen(request, pairs, "merge")
            duplicates.merge(pair.first, pair.second, by)
    elif "apart" in request.POST:
        with reporting(request, "Both stay, as different papers."):
            duplicates.keep_apart(chosen(request, pairs, "apart"), by)
    elif "again" in request.POST:
        with reporting(request, "The pair is back among those to check."):
            duplicates.keep_apart(chosen(request, pairs, "again"), by, are_different=False)
    else:
        with reporting(request, "The record is screened by itself again."):
            duplicates.undo_merge(chosen(request, records_of(study), "undo"), by)


@study_view(kind="filtering")
@require_POST
def decide_record(request: HttpRequest, study: Study, number: int) -> HttpResponse:
    item, by = named(request, records_of(study), number=number), name_of(request)
    if "put_back" in request.POST:
        with reporting(request, "It is screened again."):
            duplicates.put_back(item, by)
    elif "remove" in request.POST:
        with reporting(request, "Removed. It counts as removed before the screening."):
            duplicates.remove(item, request.POST.get("reason", ""), by)
    elif "other" in request.POST:
        with reporting(request, "Merged."):
            others = records_of(study).exclude(pk=item.pk)
            other = others.filter(number=number_in(request.POST["other"].strip()) or 0).first()
            if other is None:
                raise BadInput("No other item has that number.")
            duplicates.merge(item, other, by)
    else:
        raise Http404
    return back(request, item.get_absolute_url())


def record_context(study: Study, item: Item) -> dict[str, Any]:
    """What an item's page says of where it came from."""
    head = item
    while head.duplicate_of:
        head = head.duplicate_of
    _, *pks = paper_of(item)
    merged = records_of(study).filter(pk__in=pks).select_related("search").defer("columns", "ris")
    return {"head": head, "paper": [item.pk, *pks], "duplicates": merged}
