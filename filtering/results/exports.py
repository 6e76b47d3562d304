"""A filtering study's columns and files in exports. See `kinds.results.Exports`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from crowdsite.analysis import Cell, Plain, Results, Row
from crowdsite.files.writers import batches, csv_chunks
from crowdsite.studies.kinds.results import Download, Further, Keyed, Table, number_of
from crowdsite.studies.models import Answer, Role, Study
from crowdsite.studies.results import counting
from crowdsite.studies.results.exports import answer_rows, exported, results_for, with_own
from filtering.analysis import fold
from filtering.analysis.merges import Merges
from filtering.engine.findings import State
from filtering.inputs import audits, decisions
from filtering.models import Criterion, Item, criteria_of, items_of, records_of
from filtering.results import citations
from filtering.results.item_lists import searched

ITEM = {"item": "The item's number in this study.", "id": "Your own id for it."}
OWN_CELLS = ("columns", "text", "link", "fields")
NAMING = ("number", "own_id", "title")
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

    def rows() -> Iterator[tuple[Cell, ...]]:
        # Looked up apart, since a join would fetch each text again for every vote.
        items = _by_id(Item.objects.none(), *NAMING)
        criteria = _by_id(
            Criterion.objects.filter(study=study), "text", "number", "version", "retired"
        )
        names = (f"vote__{name}" for name in ("item", "criterion", "value", "option"))
        for batch in batches(answers.values_list(*names).iterator()):
            if new := {item for item, *_ in batch} - items.keys():
                items |= _by_id(Item.objects.filter(pk__in=new), *NAMING)
            for item, criterion, value, option in batch:
                yield (*items[item], *criteria[criterion], value, option)

    return Table(columns, rows())


def _by_id(rows: QuerySet[Any], *names: str) -> dict[int | None, Sequence[Cell]]:
    """An attention check has no item and no criterion."""
    found = {row[0]: row[1:] for row in rows.values_list("pk", *names).iterator()}
    return {None: [None] * len(names), **found}


def size(study: Study) -> int:
    return study.filtering.items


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
        named = items.values_list("number", "own_id", "title", "override_reason", *OWN_CELLS)
        for number, own_id, title, reason, *contents in named.iterator():
            cells, yours = fold.row(results.columns, number - 1), _own_cells(*contents)
            yield [
                number,
                own_id,
                title,
                *(cells[name] for name in computed),
                reason,
                *map(yours.get, own),
            ]

    return Table(with_own(ours, own, "Your own column, as you imported it."), rows())


def results_after(study: Study, results: Results, cursor: str, limit: int) -> Keyed:
    def cells(index: int) -> Row:
        return fold.row(results.columns, index)

    return named_after(study, len(results.columns["state"]), cells, cursor, limit)


def named_after(
    study: Study, count: int, cells: Callable[[int], Row], cursor: str, limit: int
) -> Keyed:
    """The next of the first so many items, each with its computed cells."""
    items = items_of(study).filter(number__gt=number_of(cursor), number__lte=count)
    return [
        (str(number), {"item": number, "id": own_id, "title": title, **cells(number - 1)})
        for number, own_id, title in items.values_list(*NAMING)[:limit]
    ]


def _own_cells(columns: Plain, text: str, link: str, fields: list[list[str]]) -> dict[str, str]:
    """An item that came from no table still has its text, link and fields."""
    return dict(columns or {"text": text, "link": link, **dict(fields)})


def _own_columns(study: Study) -> list[str]:
    names = dict.fromkeys(study.filtering.columns)
    from_no_table = items_of(study).filter(columns={})
    for contents in from_no_table.values_list(*OWN_CELLS[1:]).iterator():
        names |= {name: None for name, value in _own_cells({}, *contents).items() if value}
    for name, field in (("id", "own_id"), ("title", "title")):
        # Where your column of that name says just what ours does, one is enough.
        pairs = items_of(study).values_list(field, "columns").iterator()
        if name in names and all(columns.get(name, ours) == ours for ours, columns in pairs):
            del names[name]
    return list(names)


def further(study: Study) -> Sequence[Further]:
    return ()


def confirmation(study: Study) -> Table | None:
    if not (ended := audits(study)):
        return None

    columns = AUDIT | AUDIT_OF_UNREAD if any(each.unread for each in ended) else AUDIT

    def rows() -> Iterator[list[Cell]]:
        audit = fold.audit_of(ended, results_for(study).columns)
        yield from ([row.get(name) for name in columns] for row in fold.audit_rows(audit))

    return Table(columns, rows())


def records(
    decision: str, form: str, *, search: str = "", words: str = "", label: str = "", about: str = ""
) -> Download:
    """`search` is a search's id, or "update-" and an update's number. An empty value takes all."""

    def chunks(study: Study) -> Iterator[bytes]:
        found = searched(records_of(study), words)
        is_update, _, number = search.rpartition("-")
        if is_update and number == "0":
            found = found.exclude(search__update__gt=0)
        elif number:
            found = found.filter(**{"search__update" if is_update else "search": number})
        return citations.with_decision(study, found, decision, form)

    return Download(f"{decision or 'records'}.{form}", label, about, chunks, size, Role.VIEWER)


def crowd_kit(study: Study) -> Iterator[bytes]:
    counts = counting.Counting(results_for(study))
    own = decisions(study)
    head = Merges(own.duplicates, own.removed).head
    names = ("vote__item__number", "vote__criterion__number", "participant__number", "vote__value")
    votes = exported(study, counting.logged(study)).values_list("seq", *names)
    worker = "simulated-{}" if study.simulated else "{}"
    rows = (
        (f"{head(item)}:{criterion}", worker.format(person), int(value > 0))
        for seq, item, criterion, person, value in votes.iterator()
        if value and not counts.why_not(seq)
    )
    return csv_chunks(["task", "worker", "label"], rows, bom=False)


DOWNLOADS: Sequence[Download] = [
    *(
        records(decision, form, label=label, about=about)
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
        answer_rows,
    ),
]
SELECTIONS: Mapping[str, Callable[..., Download]] = {"records": records}
