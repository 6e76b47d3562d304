"""Which records are one paper, and who has seen them.

A paper is screened as one item, its head. Votes, known answers and overrides belong to the head's
row. So when the head's own record goes, the row stays, and takes on the record of a duplicate.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db import connection
from django.db.models import Max, QuerySet, Value
from django.db.models.functions import Left, StrIndex

from crowdsite.studies.log import many
from crowdsite.studies.models import Lease, Study
from filtering.analysis import keys
from filtering.analysis.merges import heads_of
from filtering.models import REVIEW, Item, ItemTerms, numbered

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

    def __init__(self, study: Study, among: QuerySet[Item] | None = None) -> None:
        """`among` must hold whole papers."""
        self.items = numbered(study) if among is None else among.order_by("number")
        rows = map(Standing._make, self.items.values_list(*Standing._fields))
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


def papers_with(study: Study, pks: Iterable[int]) -> Papers:
    """Only those of these records, so that one decision costs the same in a study of any size."""
    found, level = set[int](), set(pks)
    while level:
        found |= level
        above = Item.objects.filter(pk__in=level).values_list("duplicate_of", flat=True)
        below = Item.objects.filter(duplicate_of__in=level).values_list("pk", flat=True)
        level = {*filter(None, above), *below} - found
    return Papers(study, Item.objects.filter(pk__in=found))


def leases_on(study: Study, numbers: Mapping[int, int]) -> QuerySet[Lease]:
    """Those about these items, given by id. A crowd's answered ones are found by their votes."""
    unvoted = study.leases.all()
    if study.kind != REVIEW:
        unvoted = unvoted.filter(outcome__in=("", Lease.Outcome.SKIPPED, Lease.Outcome.UNDONE))
    named = unvoted.alias(start=Left("question", StrIndex("question", Value(":"))))
    asked = named.filter(start__in=[f"{number}:" for number in numbers.values()])
    voted = Lease.objects.filter(answer__vote__item__in=list(numbers))
    return Lease.objects.filter(
        pk__in=[pk for each in (asked, voted) for pk in each.values_list("pk", flat=True)]
    )


def seen_in(leases: QuerySet[Lease]) -> set[int]:
    """The numbers of the items that a participant has been shown, whose wording must then stay."""
    shown = leases.filter(participant__number__gt=0).exclude(purpose=Lease.Purpose.ATTENTION)
    return {keys.decode(key)[0] for key in shown.values_list("question", flat=True).iterator()}


class Seen:
    """The same for a whole study. Its past is read with no lock, and only the news within one."""

    def __init__(self, study: Study) -> None:
        self._study, self._last, self._numbers = study, 0, set[int]()
        self.now()

    def now(self) -> set[int]:
        news = self._study.leases.filter(pk__gt=self._last)
        self._last = news.aggregate(last=Max("pk"))["last"] or self._last
        self._numbers |= seen_in(news)
        return self._numbers


class Loan(NamedTuple):
    """A head that came with no abstract shows that of a duplicate, for as long as it has one."""

    head: Standing
    lender: int
    """0 for none."""
    is_first: bool


def loans_due(papers: Papers) -> list[Loan]:
    references = papers.items.exclude(reference={})
    lenders = dict(references.exclude(text_lender=0).values_list("pk", "text_lender"))
    lacking = lenders.keys() | references.filter(text="").values_list("pk", flat=True)
    due = []
    for pk in sorted(lacking):
        offers = [row.pk for row in papers.records.get(pk, ()) if row.pk not in lacking] or [0]
        if lenders.get(pk, 0) not in offers:
            due.append(Loan(papers.rows[pk], offers[0], pk not in lenders))
    return due


def lend_texts(due: Iterable[Loan], seen: Collection[int]) -> None:
    loans = [loan for loan in due if not (loan.is_first and loan.head.number in seen)]
    many.update(Item, ["text", "text_lender"], (("", each.lender, each.head.pk) for each in loans))
    copy_columns(("text",), ((each.lender, each.head.pk) for each in loans if each.lender))
    ItemTerms.objects.filter(item__in=[each.head.pk for each in loans]).delete()


def batches(pks: Sequence[int]) -> Iterator[QuerySet[Item]]:
    for start in range(0, len(pks), BATCH):
        yield Item.objects.filter(pk__in=pks[start : start + BATCH])


def copy_columns(columns: Sequence[str], pairs: Iterable[tuple[int, int]]) -> None:
    """From the first row of each pair to the second."""
    names = ", ".join(f'"{name}"' for name in columns)
    source = f"SELECT {names} FROM filtering_item WHERE id = %s"
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE filtering_item SET ({names}) = ({source}) WHERE id = %s", list(pairs)
        )
