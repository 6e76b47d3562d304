"""A filtering study's columns and files in exports. See `kinds.results.Exports`."""

from collections.abc import Callable, Iterator, Sequence

from django.db.models import QuerySet

from crowdsite.analysis import Cell, Results
from crowdsite.files.writers import csv_chunks
from crowdsite.studies.kinds.results import Download, Table
from crowdsite.studies.models import Answer, Role, Study
from crowdsite.studies.results import counting
from crowdsite.studies.results.exports import with_own
from crowdsite.studies.results.recomputing import current_results
from filtering.analysis import fold
from filtering.analysis.merges import Merges
from filtering.engine.findings import State
from filtering.inputs import audits, decisions
from filtering.models import Item, criteria_of, items_of, records_of
from filtering.results import citations

ITEM = {"item": "The item's number in this study.", "id": "Your own id for it."}
VERDICT = {
    "decision": (
        "kept, rejected, pending, review where the crowd could not settle it, or “set aside, "
        "unread” where the reading stopped before anyone had seen it."
    ),
    "leans_to_keep": "The decision, or for an undecided item the side that the votes lean to.",
    "overridden": "Whether a researcher made the decision.",
    "failed_criterion": "The number of the criterion that rejected it.",
    "probability": "That the crowd would find it to meet every criterion.",
}
AUDIT = {
    "measure": "wrongly_rejected and wrongly_kept count items. recall and precision are shares.",
    "estimate": "From the blind audit of these decisions, or else the latest. See decisions.json.",
    "low": "The lower end of its 95% interval.",
    "high": "The upper end of its 95% interval.",
    "kept": "The items that were kept when the sample was drawn.",
    "rejected": "The items that were rejected when the sample was drawn.",
    "kept_judged": "How many of the kept items a researcher judged.",
    "rejected_judged": "How many of the rejected items a researcher judged.",
}
AUDIT_OF_UNREAD = {
    "unread": "The items that were set aside, unread. wrongly_set_aside counts those that pass.",
    "unread_judged": "How many of those a researcher judged.",
}


def answers(study: Study, answers: QuerySet[Answer]) -> Table:
    columns = {
        **ITEM,
        "title": "Its title.",
        "criterion": "The question, as it is worded now.",
        "criterion_number": "Its place among the criteria.",
        "criterion_version": "Rises each time that it is replaced.",
        "criterion_replaced": "Whether another has replaced it. The vote then does not count.",
        "vote": "From 3 (yes, totally sure) through 0 (cannot tell) to -3 (no, totally sure).",
        "option": "The option chosen.",
    }
    item = (f"item__{name}" for name in ("number", "own_id", "title"))
    criterion = (f"criterion__{name}" for name in ("text", "number", "version", "retired"))
    names = (f"vote__{name}" for name in (*item, *criterion, "value", "option"))
    return Table(columns, answers.values_list(*names).iterator())


def results(study: Study, results: Results) -> Table:
    computed = dict(VERDICT)
    for criterion in criteria_of(study):
        wanted = f"“{criterion}” is {criterion.wanted}"
        computed[f"chance_{criterion.number}"] = f"That the crowd's answer to {wanted}."
        computed[f"votes_{criterion.number}"] = "The votes on that criterion."
    reason = {"override_reason": "The researcher's reason."}
    ours = {**ITEM, "title": "Its title.", **computed, **reason}
    own = _own_columns(study)

    def rows() -> Iterator[list[Cell]]:
        items = items_of(study).filter(number__lte=len(results.columns["state"]))
        for item in items.defer("ris").iterator():
            cells, yours = fold.row(results.columns, item.number - 1), _own_cells(item)
            yield [
                *(item.number, item.own_id, item.title),
                *(cells[name] for name in computed),
                item.override_reason,
                *(yours.get(name) for name in own),
            ]

    return Table(with_own(ours, own, "Your own column, as you imported it."), rows())


def _own_cells(item: Item) -> dict[str, str]:
    """An item that came from no table still has its text, link and fields."""
    return dict(item.columns or {"text": item.text, "link": item.link, **dict(item.fields)})


def _own_columns(study: Study) -> list[str]:
    names = dict.fromkeys(study.filtering.columns)
    from_no_table = items_of(study).filter(columns={})
    for item in from_no_table.only("study", "text", "link", "fields", "columns").iterator():
        names |= {name: None for name, value in _own_cells(item).items() if value}
    for name, field in (("id", "own_id"), ("title", "title")):
        # Where your column of that name says just what ours does, one is enough.
        pairs = items_of(study).values_list(field, "columns").iterator()
        if name in names and all(columns.get(name, ours) == ours for ours, columns in pairs):
            del names[name]
    return list(names)


def confirmation(study: Study) -> Table | None:
    if not (ended := audits(study)):
        return None

    columns = AUDIT | AUDIT_OF_UNREAD if any(each.unread for each in ended) else AUDIT

    def rows() -> Iterator[list[Cell]]:
        audit = fold.audit_of(ended, current_results(study).columns)
        yield from ([row.get(name) for name in columns] for row in fold.audit_rows(audit))

    return Table(columns, rows())


def records(decision: str, form: str) -> Callable[[Study], Iterator[bytes]]:
    return lambda study: citations.with_decision(study, records_of(study), decision, form)


def crowd_kit(study: Study) -> Iterator[bytes]:
    counts = counting.Counting(current_results(study))
    own = decisions(study)
    head = Merges(own.duplicates, own.removed).head
    names = ("vote__item__number", "vote__criterion__number", "participant__number", "vote__value")
    votes = counting.logged(study).values_list("seq", *names)
    worker = "simulated-{}" if study.simulated else "{}"
    rows = (
        (f"{head(item)}:{criterion}", worker.format(person), int(value > 0))
        for seq, item, criterion, person, value in votes.iterator()
        if value and not counts.why_not(seq)
    )
    return csv_chunks(["task", "worker", "label"], rows, bom=False)


DOWNLOADS: Sequence[Download] = [
    *(
        Download(
            f"{decision or 'records'}.{form}", label, about, records(decision, form), Role.VIEWER
        )
        for decision, label, about in (
            (State.KEPT, "Kept items", "With full citations, for Zotero, EndNote and the like."),
            (
                "",
                "All records",
                "Duplicates too, with sources and decisions. Design, Searches has other sets.",
            ),
        )
        for form in citations.FORMATS
    ),
    Download(
        "crowd-kit.csv",
        "Votes for Crowd-Kit",
        "task (item:criterion), worker and label (1 for yes, 0 for no). "
        "Only votes that count, and without “cannot tell”.",
        crowd_kit,
    ),
]
