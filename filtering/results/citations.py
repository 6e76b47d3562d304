"""Any set of records as RIS or CSV, with full citations and whatever further columns are given."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from typing import TypeAlias

from django.db.models import QuerySet

from crowdsite.analysis import Cell, Results
from crowdsite.files.references.citation import Reference
from crowdsite.files.references.writing import Record, csv_of, ris_of
from crowdsite.studies.models import Study
from crowdsite.studies.results.exports import results_for
from filtering.analysis.fold import NAMES, STATES
from filtering.design.papers import Papers
from filtering.engine.team.screening import STANDINGS
from filtering.models import REVIEW, Item, criteria_of, records_of, searches_of
from filtering.results import ballots

Columns: TypeAlias = Mapping[str, Callable[[Item], Cell]]
"""Each further column's name, with what gives its cell. RIS gets them as notes."""

FORMATS = ("ris", "csv")
DUPLICATE, REMOVED = "duplicate", "removed"


def export(study: Study, items: Iterable[Item], columns: Columns, form: str) -> Iterator[bytes]:
    """A paper's citation is completed from its duplicates, which may have a DOI that it lacks."""
    papers = Papers(study)
    merged = records_of(study).exclude(duplicate_of=None).values_list("pk", "reference")
    cited = {pk: Reference.of_json(values) for pk, values in merged.iterator()}

    def record(item: Item) -> Record:
        others = (cited[row.pk] for row in papers.records.get(item.pk, ()) if row.pk in cited)
        reference = reduce(Reference.filled_from, others, item.citation)
        extra = {name: cell(item) for name, cell in columns.items()}
        return Record(item.own_id, item.title, item.text, item.link, reference, item.ris, extra)

    records = map(record, items)
    return ris_of(records) if form == "ris" else csv_of(records, list(columns))


def usual_columns(study: Study, results: Results) -> dict[str, Callable[[Item], Cell]]:
    """Where each record came from, and what was decided."""
    papers = Papers(study)
    searches = {search.pk: search for search in searches_of(study)}
    is_review = study.kind == REVIEW
    verdict = _teams_verdict(results) if is_review else _crowds_verdict(study, results)

    def decision(item: Item) -> str:
        if item.is_withdrawn:
            return DUPLICATE if item.duplicate_of_id else REMOVED
        return verdict(item)[0]

    def reason(item: Item) -> str:
        return item.removed if item.is_withdrawn else verdict(item)[1]

    def of_search(name: str) -> Callable[[Item], Cell]:
        return lambda item: str(getattr(searches.get(item.search_id or 0), name, "") or "")

    return {
        "item": lambda item: item.number,
        "decision": decision,
        "reason": reason,
        **(ballots.columns_of(study, results) if is_review else {}),
        "duplicate_of": lambda item: (
            item.duplicate_of_id and papers.rows[papers.head(item.pk)].number
        ),
        "source": of_search("source"),
        "search": of_search("name"),
        "searched_on": of_search("date"),
        "update": of_search("update"),
    }


def _crowds_verdict(study: Study, results: Results) -> Callable[[Item], tuple[str, str]]:
    columns, criteria = results.columns, dict(criteria_of(study).values_list("number", "text"))

    def verdict(item: Item) -> tuple[str, str]:
        failed = criteria.get(int(columns["failed"][item.number - 1]))
        reason = item.override_reason or (f"Failed: {failed}" if failed else "")
        return NAMES[STATES[int(columns["state"][item.number - 1])]], reason

    return verdict


def _teams_verdict(results: Results) -> Callable[[Item], tuple[str, str]]:
    standings, reasons = (results.columns[name].tolist() for name in ("standing", "reason"))
    return lambda item: (
        STANDINGS[standings[item.number - 1]].value,
        results.summary["reasons"][reasons[item.number - 1]],
    )


def with_decision(study: Study, records: QuerySet[Item], wanted: str, form: str) -> Iterator[bytes]:
    """Those of the records that have this decision. An empty one takes them all."""
    columns = usual_columns(study, results_for(study))
    every = records.defer("columns").iterator()
    yield from export(
        study, (i for i in every if wanted in ("", columns["decision"](i))), columns, form
    )
