"""How many records each search and source gave, and what became of them before the screening.

Nothing here is a stored total: all is counted from the records as they stand. A paper counts for
the earliest search that found it, and its other records are duplicates.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import astuple, dataclass
from typing import NamedTuple, TypeVar

from crowdsite.studies.models import Study
from filtering.design.items import BY_HAND
from filtering.design.papers import Papers
from filtering.models import Search, searches_of

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Counts:
    duplicates: int = 0
    unusable: int = 0
    """Rows that could not be imported."""
    removed_by_hand: int = 0
    to_screen: int = 0

    @property
    def removed(self) -> int:
        """PRISMA's records removed for other reasons."""
        return self.unusable + self.removed_by_hand

    @property
    def identified(self) -> int:
        return self.duplicates + self.removed + self.to_screen

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Found(NamedTuple):
    search: Search
    """For items that came from no list, a stand-in that is not saved."""
    counts: Counts
    items: list[int]
    """The numbers of the screened items that this search was the first to find."""


def by_search(study: Study) -> list[Found]:
    """The earliest first. To count a part, such as the latest update, filter this list."""
    papers = Papers(study)
    by_hand = Search(study=study, name=BY_HAND, source=BY_HAND, kind=Search.Kind.OTHER)
    searches = sorted([*searches_of(study), by_hand], key=lambda search: search.update)
    ranks: dict[int | None, int] = {search.pk: rank for rank, search in enumerate(searches)}
    duplicates, removed = [search.dropped for search in searches], [0] * len(searches)
    items: list[list[int]] = [[] for _ in searches]
    for head, records in papers.records.items():
        first, *others = sorted(ranks[record.search_id] for record in records)
        for rank in others:
            duplicates[rank] += 1
        if papers.is_screened(head):
            items[first].append(papers.rows[head].number)
        else:
            removed[first] += 1
    found = (
        Found(search, Counts(duplicates[n], search.unusable, removed[n], len(items[n])), items[n])
        for n, search in enumerate(searches)
    )
    return [each for each in found if each.search.pk or each.counts.identified]


def total(found: Iterable[Found]) -> Counts:
    return sum((each.counts for each in found), Counts())


def by_source(found: Iterable[Found]) -> dict[str, Counts]:
    return _added_up(found, lambda search: search.source)


def by_kind(found: Iterable[Found]) -> dict[str, Counts]:
    """Databases, registers and other methods, which PRISMA counts apart."""
    return _added_up(found, lambda search: search.kind)


def by_update(found: Iterable[Found]) -> dict[int, Counts]:
    """The first searches are update 0."""
    return _added_up(found, lambda search: search.update)


def _added_up(found: Iterable[Found], key: Callable[[Search], Key]) -> dict[Key, Counts]:
    sums: dict[Key, Counts] = {}
    for search, counts, _ in found:
        sums[key(search)] = sums.get(key(search), Counts()) + counts
    return sums
