"""The order in which items are read: the likely ones, then a random sample, then none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints
from filtering.engine.text.reading import Reading
from filtering.engine.text.stop import (
    EVERY_ITEM,
    OUTSIDE,
    UNREAD,
    RandomSample,
    Stop,
    worth_choosing,
)

LEVELS_A_NAT = 1000
"""An item's level is minus the logarithm of its chance, in such steps. Lower levels come first."""
SAMPLE = 2**20
"""The level at which the random sample begins, after any chance."""
HEAD = 64
"""So many items are sorted first. Most turns need no more."""


@dataclass(frozen=True, slots=True)
class Progress:
    stop: Stop | None
    """None while every item is to be read."""
    unread: Bools
    chosen: Bools
    """The unread items that will be read out of turn, for being likely."""


class ReadingQueue:
    """It knows nothing of votes. A strategy tells it what was read, and how each item stands."""

    def __init__(self, reading: Reading, seed: int) -> None:
        size = reading.corpus.size
        self._sample = RandomSample(seed, size, reading.batches)
        self._target, self._percent = reading.percent, EVERY_ITEM
        self._first_read = np.full(size, UNREAD)
        self._found, self._cleared, self._wanted = np.zeros((3, size), bool)
        self._chances, self._levels = np.ones(size), np.zeros(size, np.int64)
        self._least = 0.0
        self._stop: Stop | None = None
        for item in reading.must_read:
            self.exempt(item)

    def read(self, item: int, position: int) -> None:
        self._first_read[item] = min(self._first_read[item], position)
        self._stop = None

    def exempt(self, item: int) -> None:
        """Take an unread item out of the random sample's reach. It is then never set aside."""
        if self._first_read[item] == UNREAD:
            self._first_read[item], self._stop = OUTSIDE, None

    def update(self, items: Ints, chances: Floats, *, found: Bools, cleared: Bools, wanted: Bools) -> None:
        """`wanted` says whether they can use more votes."""
        self._chances[items] = chances
        self._levels[items] = np.rint(-np.log(np.maximum(chances, 1e-100)) * LEVELS_A_NAT)
        self._found[items], self._cleared[items], self._wanted[items] = found, cleared, wanted
        self._stop = None

    def plan(self, unread: Floats, finds: float, *, may_stop: bool) -> None:
        """After a fit, settle how likely an item must be to come before the sample.

        It takes the unread items' chances, and the finds expected among the others, as of that fit.
        """
        self._percent, self._stop = self._target if may_stop else EVERY_ITEM, None
        self._least = worth_choosing(unread, finds, self._percent)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Each item that wants votes, after its level."""
        unread = self._first_read == UNREAD
        items = np.flatnonzero(self._wanted & ~unread if self._has_stopped() else self._wanted)
        by_turn = unread[items] & (self._chances[items] < self._least)
        levels = np.where(by_turn, SAMPLE + self._sample.places[items], self._levels[items])
        keys = levels * len(unread) + items
        if len(keys) > HEAD:
            keys.partition(HEAD)
        for part in (keys[:HEAD], keys[HEAD:]):
            yield from (divmod(key, len(unread)) for key in np.sort(part).tolist())

    def progress(self) -> Progress:
        unread, stop = self._first_read == UNREAD, None
        if self._has_stopped():
            stop = self._stop
        elif self._percent < EVERY_ITEM:
            # As it will stand if the items under way are rejected, as most are.
            hoped = self._test(self._cleared | (self._wanted & ~unread))
            stop = replace(hoped, passed=False)
        return Progress(stop, unread, unread & (self._chances >= self._least))

    def _has_stopped(self) -> bool:
        if self._percent == EVERY_ITEM:
            return False
        self._stop = self._stop or self._test(self._cleared)
        return self._stop.passed

    def _test(self, cleared: Bools) -> Stop:
        return self._sample.test(self._first_read, cleared, int(self._found.sum()), self._percent)
