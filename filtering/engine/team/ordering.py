"""The order in which a team reads titles and abstracts, and when it may stop."""

from collections.abc import Iterator, Set

import numpy as np

from crowdsite.engine.arrays import Bools, Floats
from crowdsite.engine.seeds import generator
from filtering.engine.team.tally import Choice, Outcome, Tally
from filtering.engine.text.prior import Labels, calibrate, score
from filtering.engine.text.queue import Progress, ReadingQueue
from filtering.engine.text.reading import Reading

LABELS = {Choice.INCLUDE: 1.0, Choice.MAYBE: 0.7}
"""What the words learn from a vote. An exclusion is 0."""
LOG_RATIO = 3
"""A vote is taken to be about 20 times as likely on a record that deserves it."""
REFIT_SHARE, FEWEST_NEW_VOTES = 10, 2
"""The words are fitted again once the log has grown by a tenth."""


class RandomOrder:
    """For records whose words are not read. Those that have a vote come first."""

    def __init__(self, items: int, seed: int, withdrawn: Set[int]) -> None:
        self._levels = generator(seed, "order").integers(1, 2**20, items)
        self._wanted = ~np.isin(np.arange(items), list(withdrawn))

    def note(self, item: int, tally: Tally | None) -> None:
        self._levels[item], self._wanted[item] = 0, bool(tally and tally.wanted)

    def needed(self) -> Iterator[tuple[int, int]]:
        """The level and the number of each record to ask about, in order."""
        items = np.flatnonzero(self._wanted)
        items = items[np.argsort(self._levels[items], kind="stable")]
        return zip(self._levels[items].tolist(), items.tolist(), strict=True)

    def progress(self) -> Progress | None:
        return None


class LikeliestFirst:
    """The words set the order, and nothing else. The stop rests on a random sample.

    So no result depends on the side of a vote that still waits for its second.
    """

    def __init__(self, reading: Reading, seed: int, withdrawn: Set[int]) -> None:
        self._reading, self._seed = reading, seed
        self._queue = ReadingQueue(reading, seed, withdrawn)
        every = np.arange(reading.corpus.size)
        self._screened: Bools = ~np.isin(every, list(withdrawn))
        nothing, gone = np.zeros(len(every), bool), ~self._screened
        self._queue.update(every, np.ones(len(every)), found=nothing, cleared=gone, wanted=~gone)
        self._labels: list[tuple[int, float]] = []
        self._fit_at, self._is_fitted = 0, False

    def note(self, item: int, tally: Tally | None) -> None:
        """Take in a ballot, with its record's tally. A withdrawn record has none."""
        self._queue.read(item)
        if tally is None:
            return
        outcome = tally.outcome
        found, cleared, wanted = (
            np.array([outcome is each])
            for each in (Outcome.PASSED, Outcome.EXCLUDED, Outcome.WAITING)
        )
        self._queue.update(
            np.array([item]), np.ones(1), found=found, cleared=cleared, wanted=wanted
        )
        ballots = [tally.settlement] if tally.settlement else tally.votes.values()
        said = [LABELS.get(each.choice or Choice.EXCLUDE, 0) for each in ballots]
        self._labels.append((item, sum(said) / len(said)))
        if len(self._labels) >= self._fit_at + max(self._fit_at // REFIT_SHARE, FEWEST_NEW_VOTES):
            self._fit_at, self._is_fitted = len(self._labels), False

    def needed(self) -> Iterator[tuple[int, int]]:
        self._fit()
        return self._queue.needed()

    def progress(self) -> Progress | None:
        self._fit()
        return self._queue.progress()

    def _fit(self) -> None:
        """On the log up to a fixed place, so that a rebuild gives the same order."""
        if self._is_fitted:
            return
        latest = sorted(dict(self._labels[: self._fit_at]).items())
        items = np.array([item for item, _ in latest], np.int64)
        labels: Floats = np.array([label for _, label in latest], float)
        reading = self._reading
        (scores,) = score(reading.corpus, reading.questions, [Labels(items, labels)], self._seed)
        curve = calibrate(scores.steps[items], LOG_RATIO * (2 * labels - 1))
        unread = self._screened.copy()
        unread[items] = False
        self._queue.plan(curve.chances[scores.steps], unread, labels.sum(), may_stop=True)
        self._is_fitted = True
