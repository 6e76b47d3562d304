"""The order in which items are read: the likely ones, then a random sample, then none."""

from collections.abc import Collection, Iterator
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
    chosen: Bools
    """The unread items that come before the sample."""
    waiting: Bools
    """The other unread items. Once the test is passed, they are set aside."""


class ReadingQueue:
    """It knows nothing of votes. A strategy tells it what was read, and how each item stands."""

    def __init__(self, reading: Reading, seed: int, given: Collection[int] = ()) -> None:
        """`given` holds the items of which the researchers have said something themselves."""
        size = reading.corpus.size
        self._sample = RandomSample(seed, size, reading.batches)
        self._target, self._percent = reading.percent, EVERY_ITEM
        self._first_vote, self._reads = np.full(size, UNREAD), 0
        self._found, self._cleared, self._wanted = np.zeros((3, size), bool)
        # An item's level while it is unread, and from then on.
        self._turns, self._levels = np.zeros((2, size), np.int64)
        self._stop: Stop | None = None
        self.exempt(reading.must_read, given)

    def exempt(self, must_read: Collection[int], given: Collection[int]) -> None:
        """Say which items do not wait their turn."""
        self._must_read, self._given = must_read, given
        self._first_read, self._stop = self._first_vote.copy(), None
        for item in (*must_read, *given):
            self._place(item)

    def read(self, item: int) -> None:
        """Take note of the log's next vote, whether it counts or not."""
        if self._first_vote[item] == UNREAD:
            self._first_vote[item] = self._reads
            self._place(item)
        self._reads += 1

    def take_back(self, item: int) -> None:
        """Forget the log's last vote."""
        self._reads -= 1
        if self._first_vote[item] == self._reads:
            self._first_vote[item] = UNREAD
            self._place(item)

    def _place(self, item: int) -> None:
        """Once it has a vote, a given item stays in its piles, or a find could be struck out."""
        first = self._first_vote[item]
        is_outside = item in self._must_read or (first == UNREAD and item in self._given)
        self._first_read[item], self._stop = OUTSIDE if is_outside else first, None

    def plan(self, chances: Floats, unread: Bools, finds: float, *, may_stop: bool) -> None:
        """Order the unread items after a fit, which expects so many finds among the others."""
        self._percent, self._stop = self._target if may_stop else EVERY_ITEM, None
        is_chosen = chances >= worth_choosing(chances[unread], finds, self._percent)
        self._turns = np.where(is_chosen, _levels(chances), SAMPLE + self._sample.places)

    def update(
        self, items: Ints, urgency: Floats, *, found: Bools, cleared: Bools, wanted: Bools
    ) -> None:
        """A read item that is `wanted` again queues with its `urgency` for a chance."""
        self._levels[items], self._stop = _levels(urgency), None
        self._found[items], self._cleared[items], self._wanted[items] = found, cleared, wanted

    def needed(self) -> Iterator[tuple[int, int]]:
        """The level and the number of each item to ask about, in order."""
        return self._in_order(self._wanted & ~self._unneeded())

    def spare(self) -> Iterator[tuple[int, int]]:
        """Those that will be needed only if one of the others is a find, or is never finished."""
        return iter(()) if self._has_stopped() else self._in_order(self._wanted & self._unneeded())

    def _unneeded(self) -> Bools:
        unread: Bools = self._first_read == UNREAD
        if self._has_stopped():
            return unread
        cut = self._first_read[~(self._cleared | self._wanted)].max(initial=OUTSIDE)
        beyond = self._sample.beyond(self._first_read, cut, int(self._found.sum()), self._percent)
        return beyond & unread & (self._turns >= SAMPLE)

    def _in_order(self, chosen: Bools) -> Iterator[tuple[int, int]]:
        items, size = np.flatnonzero(chosen), len(chosen)
        is_unread = self._first_read[items] == UNREAD
        keys = np.where(is_unread, self._turns[items], self._levels[items]) * size + items
        if len(keys) > HEAD:
            keys.partition(HEAD)
        for part in (keys[:HEAD], keys[HEAD:]):
            yield from (divmod(key, size) for key in np.sort(part).tolist())

    def progress(self) -> Progress:
        unread, stop = self._first_read == UNREAD, None
        chosen = unread & (self._turns < SAMPLE)
        if self._has_stopped():
            stop, chosen = self._stop, np.zeros_like(unread)
        elif self._percent < EVERY_ITEM:
            # As it will stand if the items under way are rejected, as most are.
            stop = replace(self._test(self._cleared | (self._wanted & ~unread)), passed=False)
        return Progress(stop, chosen, unread & ~chosen)

    def _has_stopped(self) -> bool:
        if self._percent == EVERY_ITEM:
            return False
        self._stop = self._stop or self._test(self._cleared)
        return self._stop.passed

    def _test(self, cleared: Bools) -> Stop:
        return self._sample.test(self._first_read, cleared, int(self._found.sum()), self._percent)


def _levels(chances: Floats) -> Ints:
    return np.asarray(np.rint(-np.log(np.maximum(chances, 1e-100)) * LEVELS_A_NAT), np.int64)
