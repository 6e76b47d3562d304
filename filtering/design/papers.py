"""Which records are one paper, and keeping that straight when records come and go.

A paper is screened as one item, its head. Votes, known answers and overrides belong to the head's
row. So when the head's own record goes, the row stays, and takes on the record of a duplicate.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import QuerySet

from crowdsite.studies.design.lifecycle import redrafting
from crowdsite.studies.models import Lease, Study
from filtering.analysis import keys
from filtering.analysis.merges import heads_of
from filtering.design import images, items
from filtering.models import Item, ItemTerms, numbered

ORIGIN = ("search_id", "own_id", "reference", "columns", "ris", "discarded")
SHOWN = ("title", "text", "link", "fields", "fingerprint", "text_lender")
BATCH = 500


class Standing(NamedTuple):
    pk: int
    number: int
    search_id: int | None
    duplicate_of_id: int | None
    removed: str
    discarded: bool


class Papers:
    """A study's records as they stand, by id and in order, without their contents."""

    def __init__(self, study: Study) -> None:
        rows = map(Standing._make, numbered(study).values_list(*Standing._fields))
        self.rows = {row.pk: row for row in rows}
        merged = {pk: row.duplicate_of_id for pk, row in self.rows.items() if row.duplicate_of_id}
        self._heads = heads_of(merged)
        self.records: dict[int, list[Standing]] = {}
        """By its head, each paper's records, apart from discarded ones."""
        for row in self.rows.values():
            if not row.discarded:
                self.records.setdefault(self.head(row.pk), []).append(row)

    def head(self, pk: int) -> int:
        return self._heads.get(pk, pk)

    def is_screened(self, head: int) -> bool:
        return head in self.records and not self.rows[head].removed


def seen_numbers(study: Study) -> set[int]:
    """The items that a participant has been shown, whose wording must then stay."""
    leases = study.leases.filter(participant__number__gt=0).exclude(purpose=Lease.Purpose.ATTENTION)
    return {keys.decode(key)[0] for key in leases.values_list("question", flat=True).distinct()}


def settle(study: Study, unseen_above: int) -> None:
    """After records were added or discarded. Call it within `changing_design`.

    Nobody has been offered the items above that number, so they can be renumbered.
    """
    papers, seen = Papers(study), seen_numbers(study)

    def heir(head: int) -> int:
        """Best the record that its own search's corrected file has just brought."""
        own = papers.rows[head].search_id
        return min(
            papers.records[head], key=lambda r: (r.search_id != own, r.number <= unseen_above)
        ).pk

    heirs = {head: heir(head) for head in papers.records if papers.rows[head].discarded}
    unseen = {head for head in heirs if papers.rows[head].number not in seen}
    _copy(SHOWN + ORIGIN, ((heirs[head], head) for head in unseen))
    _copy(ORIGIN, ((heirs[head], head) for head in heirs.keys() - unseen))
    _forget_terms(unseen)
    papers = Papers(study)
    gone = {pk for pk, row in papers.rows.items() if row.discarded} | set(heirs.values())
    lowest = 0 if study.is_draft else unseen_above
    doomed = {pk for pk in gone if papers.rows[pk].number > lowest}
    update_rows(
        "SET discarded = %s WHERE id = %s", ((True, pk) for pk in set(heirs.values()) - doomed)
    )
    if doomed and study.is_draft:
        with redrafting(study):
            _delete(study, papers, doomed)
    elif doomed:
        _delete(study, papers, doomed)
    lend_texts(study, seen)


def _delete(study: Study, papers: Papers, doomed: set[int]) -> None:
    staying = [row for row in papers.rows.values() if row.pk not in doomed]
    orphans = [row.pk for row in staying if row.duplicate_of_id in doomed]
    update_rows("SET duplicate_of_id = %s WHERE id = %s", ((papers.head(pk), pk) for pk in orphans))
    for pair in study.doubtful_pairs.all():
        if doomed & {pair.first_id, pair.second_id}:
            pair.first_id, pair.second_id = papers.head(pair.first_id), papers.head(pair.second_id)
            pair.save()
    for some in batches(sorted(doomed)):
        for name in some.exclude(image="").values_list("image", flat=True):
            transaction.on_commit(partial(images.path(study, name).unlink, missing_ok=True))
        some.only("pk").delete()
    # In rising order, so that each new number is free.
    moves = ((number, row.pk) for number, row in enumerate(staying, 1) if number != row.number)
    update_rows("SET number = %s WHERE id = %s", moves)
    items.publish(study, len(staying))


def lend_texts(study: Study, seen: Collection[int]) -> None:
    """A head that came with no abstract shows that of a duplicate, for as long as it has one."""
    papers, references = Papers(study), numbered(study).exclude(reference={})
    lenders = dict(references.exclude(text_lender=0).values_list("pk", "text_lender"))
    lacking = lenders.keys() | references.filter(text="").values_list("pk", flat=True)
    changed = {}
    for pk in lacking:
        offers = [row.pk for row in papers.records.get(pk, ()) if row.pk not in lacking]
        may_change = pk in lenders or papers.rows[pk].number not in seen
        if may_change and lenders.get(pk, 0) not in (offers or [0]):
            changed[pk] = offers[0] if offers else 0
    update_rows(
        "SET text = '', text_lender = %s WHERE id = %s", ((b, a) for a, b in changed.items())
    )
    _copy(("text",), ((lender, pk) for pk, lender in changed.items() if lender))
    _forget_terms(changed)


def _forget_terms(pks: Collection[int]) -> None:
    for some in batches(list(pks)):
        ItemTerms.objects.filter(item__in=some).delete()


def batches(pks: Sequence[int]) -> Iterator[QuerySet[Item]]:
    for start in range(0, len(pks), BATCH):
        yield Item.objects.filter(pk__in=pks[start : start + BATCH])


def _copy(columns: Sequence[str], pairs: Iterable[tuple[int, int]]) -> None:
    """From the first row of each pair to the second."""
    names = ", ".join(f'"{name}"' for name in columns)
    update_rows(
        f"SET ({names}) = (SELECT {names} FROM filtering_item WHERE id = %s) WHERE id = %s", pairs
    )


def update_rows(update: str, rows: Iterable[Sequence[int]]) -> None:
    """`bulk_update` would take minutes over a corrected file of 100,000 records."""
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE filtering_item {update}", list(rows))
