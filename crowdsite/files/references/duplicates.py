"""Finding the duplicates in a list: which pairs to compare, and which groups their matches make."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

from crowdsite.files.references.comparing import Match, are_apart, compare
from crowdsite.files.references.profiles import Candidate, Profile

KEY_LETTERS = 24
WHOLE_BLOCK = 16
NEIGHBOURS = 4
"""In a larger block, a record is compared with so many that sort next to it, and not with all."""
MAX_DOUBTS = 3
"""For one record, so that a hundred with one title do not make five thousand questions."""
MAX_CHECKED = 20
"""So many of a group's records are checked before another joins."""

KEYS: Sequence[Callable[[Profile], Hashable]] = (
    lambda each: each.doi,
    lambda each: each.pmid,
    lambda each: each.title,
    lambda each: each.title[:KEY_LETTERS],
    lambda each: each.title[-KEY_LETTERS:],
    lambda each: each.pages and (each.volume or each.year, each.pages.first),
)
"""Records are compared only if they share one of these. A block is all that share it."""

Pair = tuple[int, int]


class Duplicates(NamedTuple):
    """By places in the list."""

    merged: dict[int, int]
    """Each sure duplicate, with the first record of its paper."""
    doubtful: list[Pair]
    """The first records of two papers that may be one."""


def find(candidates: Sequence[Candidate], settled: Sequence[int] = ()) -> Duplicates:
    """The list may open with records that were sorted out before, and are left as they are.

    `settled` gives, for each of those, the place of the record that stands for its paper.
    """
    groups = _Groups(settled, len(candidates))
    profiles: dict[int, Profile] = {}
    firsts: dict[Hashable, int] = {}
    has_references = any(candidate.reference.type for candidate in candidates)
    for place, candidate in enumerate(candidates):
        first = firsts.setdefault(identity(candidate), place)
        if first != place >= len(settled):
            groups.join(first, place)
        elif has_references:
            profiles[place] = Profile(candidate)
    matches: dict[Match, list[Pair]] = {match: [] for match in Match}
    for one, other in _pairs(profiles, len(settled)):
        if match := compare(profiles[one], profiles[other]):
            matches[match].append((one, other))

    def clash(one: int, other: int) -> bool:
        mine, theirs = ([profiles[n] for n in groups.of(x) if n in profiles] for x in (one, other))
        return any(are_apart(a, b) for a, b in product(mine, theirs))

    for match in (Match.SURE, Match.UNOPPOSED):
        pairs = sorted(matches[match])
        torn = _torn(pairs, groups, clash) if match == Match.UNOPPOSED else set()
        for one, other in pairs:
            if groups.are_open(one, other) and not (torn & {one, other} or clash(one, other)):
                groups.join(one, other)
    places = range(len(settled), len(candidates))
    merged = {place: first for place in places if (first := groups.first[place]) != place}
    unmerged = (pair for match in reversed(Match) for pair in sorted(matches[match]))
    return Duplicates(merged, _doubts(unmerged, groups))


def identity(candidate: Candidate) -> Hashable:
    """Equal for two copies of one record. Two called `Editorial` must also have the same id."""
    is_vague = candidate.reference.type and not candidate.text and len(candidate.title) < 30
    return candidate.fingerprint, candidate.reference, candidate.id if is_vague else ""


class _Groups:
    def __init__(self, settled: Sequence[int], count: int) -> None:
        self.first = [*settled, *range(len(settled), count)]
        self._settled = len(settled)
        self._members: dict[int, list[int]] = {}
        for place, first in enumerate(settled):
            if place != first:
                self._members.setdefault(first, [first]).append(place)

    def of(self, place: int) -> list[int]:
        return self._members.get(self.first[place], [place])[:MAX_CHECKED]

    def are_open(self, one: int, other: int) -> bool:
        """Whether they are two groups, of which at least one is new."""
        mine, theirs = self.first[one], self.first[other]
        return mine != theirs and max(mine, theirs) >= self._settled

    def join(self, one: int, other: int) -> None:
        first, later = sorted((self.first[one], self.first[other]))
        moved = self._members.pop(later, [later])
        self._members.setdefault(first, [first]).extend(moved)
        for place in moved:
            self.first[place] = first


def _pairs(profiles: dict[int, Profile], settled: int) -> Iterator[Pair]:
    seen: set[int] = set()
    span = max(profiles, default=0) + 1
    for key in KEYS:
        blocks = defaultdict(list)
        for place, profile in profiles.items():
            if value := key(profile):
                blocks[value].append(place)
        for block in blocks.values():
            for pair in _within(block, profiles) if block[-1] >= settled else ():
                one, other = sorted(pair)
                is_of_references = profiles[one].reference.type or profiles[other].reference.type
                if other >= settled and is_of_references and one * span + other not in seen:
                    seen.add(one * span + other)
                    yield one, other


def _within(block: list[int], profiles: dict[int, Profile]) -> Iterator[Pair]:
    if len(block) <= WHOLE_BLOCK:
        return combinations(block, 2)

    def order(place: int) -> tuple[object, ...]:
        each = profiles[place]
        return each.title, each.year, each.volume, each.pages or (), each.reference.authors

    block = sorted(block, key=order)
    steps = range(1, NEIGHBOURS + 1)
    return (pair for step in steps for pair in zip(block, block[step:], strict=False))


def _torn(pairs: list[Pair], groups: _Groups, clash: Callable[[int, int], bool]) -> set[int]:
    """The records that fit two papers equally well, neither of which is yet known to be theirs."""
    rivals = defaultdict(set)
    for one, other in pairs:
        if groups.first[one] != groups.first[other]:
            rivals[one].add(groups.first[other])
            rivals[other].add(groups.first[one])
    return {
        place
        for place, firsts in rivals.items()
        if any(clash(*pair) for pair in combinations(firsts, 2))
    }


def _doubts(pairs: Iterator[Pair], groups: _Groups) -> list[Pair]:
    doubts: set[Pair] = set()
    asked: Counter[int] = Counter()
    for pair in pairs:
        first, later = sorted(groups.first[place] for place in pair)
        if first != later and (first, later) not in doubts and asked[later] < MAX_DOUBTS:
            doubts.add((first, later))
            asked[later] += 1
    return sorted(doubts)
