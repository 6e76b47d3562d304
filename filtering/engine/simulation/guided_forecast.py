"""How many more votes a study needs if it reads the words.

Its likeliest items come first, so the finished ones do not stand for the rest. Each item's cost
follows from its chances, and the range is from the sample's best course to its worst.
"""

from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints
from filtering.engine.simulation.forecast import Forecast
from filtering.engine.text.stop import Stop

TO_REJECT = {True: (1.0, 1.9), False: (1.0, 3.0)}
"""By whether the words count yet: the fewest and the most votes that rejections take on average."""
TO_ACCEPT, ITS_WEIGHT = 4, 5
"""The votes on a criterion that is met, as if that many kept items had shown it."""
BEST_CASE = 0.6
"""At the low end, this share of the expected finds turns up. Early estimates run high."""
LEARNING = 0.75
"""And the sum is cut to this share, since later fits spare more items than this one would."""


class GuidedProgress(NamedTuple):
    votes: Ints
    """By item and criterion, as are the chances."""
    chances: Floats
    kept: Bools
    pending: Bools
    waiting: Bools
    """The unread items that only the random sample will come to."""
    stop: Stop | None
    """None while every item is to be read."""


def guided_forecast(items: GuidedProgress, *, words_count: bool) -> Forecast:
    spent, pending = int(items.votes.sum()), int(items.pending.sum())
    if not pending:
        return Forecast(spent, 0, 0, 0, True, 0, 0, worthwhile=False)
    on_kept = items.votes[items.kept]
    to_accept = (on_kept.sum() + TO_ACCEPT * ITS_WEIGHT) / (on_kept.size + ITS_WEIGHT)
    rising, had = np.sort(items.chances[items.pending]), items.votes[items.pending].sum(axis=1)
    fewest, most = TO_REJECT[words_count]
    best, worst = (
        np.maximum(_cost(chances, to_accept, to_reject) - had, 1 + (had > 0) * (to_reject - 1))
        for chances, to_reject in ((BEST_CASE * rising, fewest), (rising, most))
    )
    waiting = items.waiting[items.pending]
    if items.stop and items.stop.pile:
        spared = (items.stop.pile - items.stop.needed) / max(1, (had == 0).sum())
        best[waiting] *= max(0, 1 - spared)
    low, high = max(1, round(LEARNING * best.sum())), round(worst.sum())
    return Forecast(spent, (low + high) // 2, low, high, False, pending, 0, worthwhile=True)


def _cost(rising: Floats, to_accept: float, to_reject: float) -> Floats:
    """The criteria are asked from the weakest, until one fails."""
    passed = rising.cumprod(axis=1)
    return np.asarray(to_accept * passed.sum(axis=1) + to_reject * (1 - passed[:, -1]))
