"""Itemsets packed into integers, so that thousands of them are handled in one array operation.

Terms are numbered from 1. A key holds up to four of them, and a subset's key is always the smaller.
"""

from collections.abc import Iterable

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints

SLOTS = 4
BITS = 15
MAX_TERMS = 2**BITS - 1
_SHIFTS = BITS * np.arange(SLOTS)
_MASKS = np.arange(2**SLOTS)[:, None] >> np.arange(SLOTS) & 1
_SQUEEZED = _MASKS << BITS * (_MASKS.cumsum(axis=1) - 1).clip(0)
"""For each mask, what to multiply each slot by so that the chosen slots close ranks."""


def key_of(numbers: Iterable[int]) -> int:
    key = 0
    for number in sorted(numbers):
        key = key << BITS | number
    return key


def members(keys: Ints) -> Ints:
    """A row of term numbers for each key, descending, with zeros for the empty slots."""
    return np.asarray(keys[:, None] >> _SHIFTS & MAX_TERMS)


def pack(rows: Ints) -> Ints:
    """The key of each row of distinct term numbers, in any order, where zeros are ignored."""
    descending = -np.sort(-rows, axis=1)[:, :SLOTS]
    return np.asarray((descending << _SHIFTS[: descending.shape[1]]).sum(axis=1))


def union(first: Ints, second: Ints) -> Ints:
    """Of disjoint itemsets."""
    return pack(np.hstack([members(first), members(second)]))


def sizes(keys: Ints) -> Ints:
    return np.searchsorted(1 << _SHIFTS, keys, side="right")


def subsets(keys: Ints, size: int) -> Ints:
    """For keys of one size, a column for each mask: column 0 is empty, and the last is the key."""
    return np.asarray(members(keys) @ _SQUEEZED[: 2**size].T)


def all_subsets(keys: Ints) -> tuple[Ints, Ints]:
    """Every non-empty subset of every key, and the place of the key that it came from."""
    found, places = [], []
    for size in range(1, SLOTS + 1):
        own = np.flatnonzero(sizes(keys) == size)
        found.append(subsets(keys[own], size)[:, 1:].ravel())
        places.append(own.repeat(2**size - 1))
    return np.concatenate(found), np.concatenate(places)


def parents(keys: Ints, size: int) -> Ints:
    """For keys of one size, the subsets with one term fewer."""
    return np.asarray(members(keys) @ _SQUEEZED[2**size - 1 - (1 << np.arange(size))].T)


def distinct(keys: Ints) -> Ints:
    """Sorted. Several times quicker than `np.unique`, which hashes."""
    ordered = np.sort(keys, axis=None)
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])


def find(known: Ints, keys: Ints) -> Ints:
    """The place of each key among sorted ones, or -1."""
    places = np.searchsorted(known, keys)
    return np.where(np.append(known, -1)[places] == keys, places, -1)


def look_up(known: Ints, values: Floats, keys: Ints, default: float = 0) -> Floats:
    return np.append(values, default)[find(known, keys)]


def groups(*columns: Ints) -> tuple[Ints, Ints]:
    """The first row of each distinct combination, in sorted order, and each row's combination."""
    order = np.lexsort(columns[::-1])
    starts = np.zeros(len(order), bool)
    for column in columns:
        starts |= np.diff(column[order], prepend=-1) != 0
    group = np.empty(len(order), np.int64)
    group[order] = starts.cumsum() - 1
    return order[starts], group


def totals(group: Ints, values: Floats | Bools | None = None, count: int = 0) -> Floats:
    return np.bincount(group, values, count).astype(float)


def best(scores: Floats, count: int) -> Ints:
    """The places of the highest scores, highest first. Ties go to the earlier."""
    return np.argsort(-scores, kind="stable")[:count]
