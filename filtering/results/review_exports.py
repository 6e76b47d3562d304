"""A review's columns and files in exports. See `kinds.results.Exports`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from django.db.models import QuerySet

from crowdsite.analysis import Cell, Results
from crowdsite.studies.kinds.results import Download, Keyed, Table
from crowdsite.studies.models import Answer, Role, Study
from crowdsite.studies.results.exports import results_for
from filtering.analysis import review
from filtering.engine.team.screening import Standing
from filtering.models import items_of
from filtering.results import citations, exports
from filtering.results.exports import ITEM, records
from filtering.results.finding_records import Records

RECORD = {**ITEM, "title": "Its title."}
DECISIONS = "; ".join(each for each in Standing if each is not Standing.WITHDRAWN)
VERDICT = {
    "decision": f"One of: {DECISIONS}.",
    "reason": "Why it was excluded, where a reason was given.",
    "abstract_votes": "How many people voted on its title and abstract.",
    "full_text_votes": "How many people voted on its full text.",
}
SAID = {
    "vote": "include, maybe, exclude or not retrieved. This and the next four are empty while the "
    "record waits for another person's vote.",
    "reason": "For excluding it.",
    "note": "As it was written.",
    "tags": "Between commas.",
    "study": "The name of the study that an included report is of.",
}


def answers(study: Study, answers: QuerySet[Answer]) -> Table:
    about = {
        "stage": "1 for the title and abstract, and 2 for the full text.",
        "settles": "Whether it settles a conflict, and is no vote.",
    }
    fields = "item__number", "item__own_id", "item__title", "stage", "settles"
    names = (
        f"judgement__{name}" for name in (*fields, "choice", "reason", "note", "tags", "study_name")
    )

    def rows() -> Iterator[list[Cell]]:
        blind = set(results_for(study).columns["blind"].tolist())
        for seq, *cells, tags, name in answers.values_list("seq", *names).iterator():
            row = [*cells, ", ".join(tags), name]
            yield row[: len(fields)] + [None] * len(SAID) if seq in blind else row

    return Table({**RECORD, **about, **SAID}, rows())


def results(study: Study, results: Results) -> Table:
    def rows() -> Iterator[list[Cell]]:
        items = items_of(study).filter(number__lte=len(results.columns["standing"]))
        for number, *named in items.values_list("number", "own_id", "title").iterator():
            cells = review.row(results.columns, results.summary["reasons"], number - 1)
            yield [number, *named, *(cells[name] for name in VERDICT)]

    return Table({**RECORD, **VERDICT}, rows())


def results_after(study: Study, results: Results, cursor: str, limit: int) -> Keyed:
    cells = partial(review.row, results.columns, results.summary["reasons"])
    return exports.named_after(study, len(results.columns["standing"]), cells, cursor, limit)


def confirmation(study: Study) -> Table | None:
    return None


size, further = exports.size, exports.further


def papers(form: str, reader: int | None, standing: str, own_vote: str, search: str) -> Download:
    """What `Records.matching` finds for this reader."""

    def chunks(study: Study) -> Iterator[bytes]:
        results = results_for(study)
        numbers = set(Records(study, results, reader).matching(standing, own_vote, search))
        items = (each for each in items_of(study).iterator() if each.number in numbers)
        return citations.export(study, items, citations.usual_columns(study, results), form)

    return Download(f"records.{form}", "", "", chunks, size, Role.VIEWER)


SELECTIONS: Mapping[str, Callable[..., Download]] = {"records": records, "papers": papers}
DOWNLOADS: Sequence[Download] = [
    records(decision, form, label=label, about=about)
    for decision, label, about in (
        (Standing.INCLUDED, "Included reports", "With full citations, votes, notes and tags."),
        ("", "All records", "Duplicates too, with sources and decisions. Records has other sets."),
    )
    for form in citations.FORMATS
]
