"""Merged and removed items, and what becomes of the votes on them. Free of Django."""

from collections.abc import Iterable, Mapping

from crowdsite.analysis import Reason


def heads_of(merged_into: Mapping[int, int]) -> dict[int, int]:
    """For each merged item, the one at the end of its chain of merges."""
    heads: dict[int, int] = {}
    for item in merged_into:
        chain = []
        while item in merged_into and item not in heads:
            chain.append(item)
            item = merged_into[item]
            if len(chain) > len(merged_into):
                raise ValueError("Items are merged into each other in a circle")
        heads.update(dict.fromkeys(chain, heads.get(item, item)))
    return heads


class Merges:
    """A vote on a duplicate counts for its paper, unless that person has voted on it already."""

    def __init__(self, duplicates: Iterable[tuple[int, int]], removed: Iterable[int]) -> None:
        self._heads, self._removed = heads_of(dict(duplicates)), set(removed)
        self.withdrawn = self._heads.keys() | self._removed
        self._voted: dict[int, dict[tuple[int, int], list[int]]]
        self._voted = {head: {} for head in self._heads.values()}

    def head(self, item: int) -> int:
        return self._heads.get(item, item)

    def why_not(self, person: int, item: int, criterion: int) -> Reason | None:
        """Call it once for each vote, in order."""
        if (head := self.head(item)) in self._removed:
            return Reason.REMOVED
        if head in self._voted:
            (items := self._voted[head].setdefault((person, criterion), [])).append(item)
            return Reason.REPEAT if items[0] != item else None
        return None

    def take_back(self, person: int, item: int, criterion: int) -> None:
        """Of the last vote that `why_not` was asked about."""
        if (head := self.head(item)) in self._voted and head not in self._removed:
            self._voted[head][person, criterion].pop()
