"""When the unread items may be set aside: a test on a random sample of them.

The seed fixes a random order of the items. After each find, the items that are still unread form a
pile. The test is passed when the first so many of one such pile, in that order, have all been read
and rejected. It asks only when each item was first read and how it ended. So it holds whatever
else was read meanwhile, whichever model chose that, and however often it is looked at.
docs/filtering-method.md has the proof.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import ceil

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints
from crowdsite.engine.seeds import generator

CONFIDENCE = 0.95
EVERY_ITEM = 100
"""As the percentage to find."""
UNREAD, OUTSIDE = np.iinfo(np.int64).max, -1
"""In place of a position in the log. An item is outside every pile if it does not wait its turn."""


@dataclass(frozen=True, slots=True)
class Stop:
    """How the test stands: on the pile that passed it, or else on the latest."""

    passed: bool
    pile: int
    sampled: int
    """How many of the pile have been read in the random order, without a find."""
    needed: int
    tolerated: int
    """With this many missed, the share is still found. At 0, every item is read."""


def tolerated(finds: int, percent: int) -> int:
    return finds * (EVERY_ITEM - percent) // percent


def fewest_finds(percent: int) -> int:
    """With fewer, not one may be missed."""
    return ceil(percent / (EVERY_ITEM - percent))


@lru_cache(maxsize=1024)
def sample_share(missed: int) -> float:
    """The share of a pile to read, to rule out that more than so many finds are left.

    With m left in a pile, a share 1 - r misses them all with probability at most r^m. Each later
    pile has fewer left, so all the wrong stops together have at most r^(missed + 1) / (1 - r).
    """
    if not missed:
        return 1.0
    low, high = 0.0, 1.0
    for _ in range(50):
        r = (low + high) / 2
        low, high = (r, high) if r ** (missed + 1) <= (1 - CONFIDENCE) * (1 - r) else (low, r)
    return 1 - low


class RandomSample:
    """Items that came after the reading had begun form batches of their own, and each batch must
    give its share. In one order for all, the new items would crowd the old ones out of the sample.
    """

    def __init__(self, seed: int, items: int, batches: Sequence[int] = ()) -> None:
        """`batches` holds the first item of each later batch."""
        luck = generator(seed, "sample").random(items)
        bounds = sorted({0, items, *(each for each in batches if 0 < each < items)})
        self._orders = [start + np.argsort(luck[start:end]) for start, end in pairwise(bounds)]
        turns = np.zeros(items)
        for order in self._orders:
            turns[order] = np.arange(len(order)) / len(order)
        self.places: Ints = np.argsort(np.lexsort((luck, turns)))
        """By item, when the sample comes to it."""

    def test(self, first_read: Ints, cleared: Bools, finds: int, percent: int) -> Stop:
        """`first_read` is each item's first position in the log, and `cleared` says whether it
        was read and rejected. Any other item that was read ends a sample, as a find does."""
        missed = tolerated(finds, percent)
        cuts = np.unique(np.append(first_read[~cleared & (first_read != UNREAD)], OUTSIDE))
        piles, sampled, needed = np.zeros((3, len(cuts)), np.int64)
        for order in self._orders:
            pile, clear = _clear_runs(first_read[order], cleared[order], cuts)
            wanted = np.ceil(sample_share(missed) * pile).astype(np.int64)
            piles += pile
            needed += wanted
            sampled += np.minimum(clear, wanted)
        passing = np.flatnonzero((sampled == needed) & (needed < piles))
        at = passing[0] if len(passing) else -1
        return Stop(bool(len(passing)), int(piles[at]), int(sampled[at]), int(needed[at]), missed)

    def beyond(self, first_read: Ints, cut: int, finds: int, percent: int) -> Bools:
        """The items that the sample of the pile at this cut does not need."""
        share, spare = sample_share(tolerated(finds, percent)), np.zeros(len(first_read), bool)
        for order in self._orders:
            pile = order[first_read[order] > cut]
            spare[pile[ceil(share * len(pile)) :]] = True
        return spare


def _clear_runs(first_read: Ints, cleared: Bools, cuts: Ints) -> tuple[Ints, Ints]:
    """For the pile that was unread at each cut: its size, and how many at its head are cleared."""
    size, piles = len(first_read), len(cuts)
    leaves = np.searchsorted(cuts, first_read)  # The first pile that the item is not in.
    blocks = np.full(piles + 1, size)
    np.minimum.at(blocks, leaves[~cleared], np.flatnonzero(~cleared))
    ends = np.minimum.accumulate(blocks[::-1])[::-1][1:]
    # An item before a pile's end is in its run unless it has left. The ends never fall.
    gone = np.maximum(leaves, np.searchsorted(ends, np.arange(size), side="right"))
    left, skipped = (np.bincount(x, minlength=piles + 1).cumsum()[:-1] for x in (leaves, gone))
    return size - left, ends - skipped


def share_left_unread(expected_finds: int, missed: int) -> Floats:
    """By the number of finds in a pile, from 0: the share of it that is expected to stay unread.

    Each find that turns up starts the sample again, on the rest.
    """
    r = 1 - sample_share(missed)
    spared = [r]
    for m in range(1, expected_finds + 1):
        spared.append(r ** (m + 1) + m / (m + 1) * (1 - r ** (m + 1)) * spared[-1])
    return np.array(spared)


def worth_choosing(chances: Floats, finds: float, percent: int) -> float:
    """The lowest chance at which reading an unread item out of turn saves more than it costs.

    It costs a read that the sample might have spared. It saves starting the sample again, if the
    item is a find. A wrong chance here costs votes, and never weakens the test.
    """
    missed = tolerated(int(finds + chances.sum()), percent)
    if not missed or not len(chances):
        return 0.0
    rising = np.sort(chances)
    left, pile = rising.cumsum(), np.arange(1, len(rising) + 1)
    spared = share_left_unread(int(left[-1]) + 2, missed)
    before, after = (np.interp(x, np.arange(len(spared)), spared) for x in (left, left - rising))
    pays = np.flatnonzero((pile - 1) * after > pile * before)
    return float(rising[pays[0]]) if len(pays) else np.inf
