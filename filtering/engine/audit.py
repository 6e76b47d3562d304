"""A blind check of a study's decisions: a random sample, and what the researcher's judgements show.

The intervals rest on the random draw alone. They hold however wrong the crowd or the model was.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats
from crowdsite.engine.seeds import uniform

TAIL = 0.025
"""What a 95% interval leaves out at each end."""
ONE_IN = 10
"""A clean sample of the suggested size bounds the wrong keeps at one in this many kept items,
and the wrong rejections at about one in this many passing items."""
FEWEST, MOST = 30, 300
"""Bounds on a suggested size. Fewer say too little, and more take over a day to judge."""
STEPS = 400
"""Quantiles of each count that are combined for recall."""


class Sizes(NamedTuple):
    kept: int
    rejected: int
    unread: int = 0


@dataclass(frozen=True, slots=True)
class Sample:
    totals: Sizes
    """How many items it was drawn from."""
    order: tuple[int, ...]
    """The items to judge. An item's place says nothing of its decision."""
    kept: frozenset[int]
    """Those of them that the study kept. Do not show this to the judge."""
    unread: frozenset[int] = frozenset()
    """Those that it set aside."""


class Interval(NamedTuple):
    value: float | None
    """None where nothing that bears on it has been judged."""
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Audit:
    judged: Sizes
    errors: Sizes
    """How many of the judged items the study had wrong."""
    wrongly_kept: Interval
    wrongly_rejected: Interval
    wrongly_set_aside: Interval
    precision: Interval | None
    """None where nothing was kept."""
    recall: Interval | None
    """None where it is certain that no item passes."""


def suggested_sizes(totals: Sizes) -> Sizes:
    tolerable = Sizes(totals.kept // ONE_IN, *[totals.kept // (ONE_IN - 1)] * 2)
    # A sample of a share s misses each of m errors with probability at most (1 - s)^m.
    needed = (
        ceil(total * (1 - TAIL ** (1 / (errors + 1))))
        for total, errors in zip(totals, tolerable, strict=True)
    )
    return Sizes._make(
        min(total, max(size, FEWEST), MOST) for total, size in zip(totals, needed, strict=True)
    )


def draw_sample(
    kept: Collection[int],
    rejected: Collection[int],
    seed: int,
    sizes: Sizes | None = None,
    unread: Collection[int] = (),
) -> Sample:
    """A simple random sample of each kind, mixed. A larger size only adds items to a smaller."""
    totals = Sizes(len(kept), len(rejected), len(unread))
    if len({*kept, *rejected, *unread}) != sum(totals):
        raise ValueError("An item is listed twice")
    sizes = sizes or suggested_sizes(totals)
    if min(sizes) < 0:
        raise ValueError("A sample cannot have fewer than no items")
    of_kept, of_rejected, of_unread = (
        sorted(items, key=lambda item: uniform(seed, "audit", item))[:size]
        for items, size in zip((kept, rejected, unread), sizes, strict=True)
    )
    order = sorted(
        of_kept + of_rejected + of_unread, key=lambda item: uniform(seed, "audit order", item)
    )
    return Sample(totals, tuple(order), frozenset(of_kept), frozenset(of_unread))


def estimate(sample: Sample, judgements: Mapping[int, bool]) -> Audit:
    """What the judgements so far show. Each says whether an item truly meets every criterion.

    Judgements of items outside the sample are ignored, since those were not drawn at random.
    """
    judged = [item for item in sample.order if item in judgements]
    of_kept = [not judgements[item] for item in judged if item in sample.kept]
    of_rejected = [
        judgements[item] for item in judged if item not in sample.kept and item not in sample.unread
    ]
    of_unread = [judgements[item] for item in judged if item in sample.unread]
    unread = _Stratum(sample.totals.unread, len(of_unread), sum(of_unread))
    kept = _Stratum(sample.totals.kept, len(of_kept), sum(of_kept))
    rejected = _Stratum(sample.totals.rejected, len(of_rejected), sum(of_rejected))
    wrongly_kept = kept.interval()
    precision = None
    if kept.total:
        total, (value, low, high) = kept.total, wrongly_kept
        share = None if value is None else (total - value) / total
        precision = Interval(share, (total - high) / total, (total - low) / total)
    return Audit(
        judged=Sizes(kept.judged, rejected.judged, unread.judged),
        errors=Sizes(kept.errors, rejected.errors, unread.errors),
        wrongly_kept=wrongly_kept,
        wrongly_rejected=rejected.interval(),
        wrongly_set_aside=unread.interval(),
        precision=precision,
        recall=_recall(kept, rejected, unread),
    )


@dataclass(frozen=True, slots=True)
class _Stratum:
    total: int
    judged: int
    errors: int

    @property
    def expected(self) -> float | None:
        if not self.total:
            return 0.0
        return self.total * self.errors / self.judged if self.judged else None

    def interval(self) -> Interval:
        """The exact hypergeometric interval for the number of errors among all the items."""
        (low,) = self.bounds(np.array([TAIL]), upper=False)
        (high,) = self.bounds(np.array([1 - TAIL]), upper=True)
        return Interval(self.expected, float(low), float(high))

    def bounds(self, levels: Floats, *, upper: bool) -> Floats:
        """One-sided confidence bounds: quantiles of a beta-binomial over the items not judged,
        as if one more judgement had gone the way of the bound."""
        rest = self.total - self.judged
        wrong, right = self.errors + upper, self.judged - self.errors + (not upper)
        if not wrong or not right:
            return np.full(len(levels), float(self.errors + (rest if wrong else 0)))
        from scipy.stats import betabinom  # It takes half a second to load, and audits are rare.

        # `betabinom.ppf` would add up the same terms again for each level.
        cumulative = betabinom.pmf(np.arange(rest + 1), rest, wrong, right).cumsum()
        # A level that is met exactly counts as met, whichever way the sum was rounded.
        return np.array(self.errors + np.searchsorted(cumulative, levels - 1e-9), np.float64)


def _recall(kept: _Stratum, rejected: _Stratum, unread: _Stratum) -> Interval | None:
    """The strata's bounds, melded: each limit is a quantile over all their combinations."""
    levels = (np.arange(STEPS) + 0.5) / STEPS
    limits = []
    for upper, level in ((False, TAIL), (True, 1 - TAIL)):
        found = kept.total - kept.bounds(levels, upper=not upper)[:, None]
        missed = np.add.outer(
            *(each.bounds(levels, upper=not upper) for each in (rejected, unread))
        )
        passing = found + np.sort(missed, axis=None)[STEPS // 2 :: STEPS]
        # Where no item would pass, recall could be anything.
        recalls = np.where(passing, found / np.maximum(passing, 1), float(upper))
        limits.append(float(np.quantile(recalls, level, method="higher" if upper else "lower")))
    none_missed = all((each.judged, each.errors) == (each.total, 0) for each in (rejected, unread))
    if kept.errors == kept.total and none_missed:
        return None
    value = None
    if kept.expected is not None and rejected.expected is not None and unread.expected is not None:
        hits, misses = kept.total - kept.expected, rejected.expected + unread.expected
        value = hits / (hits + misses) if hits + misses else None
    return Interval(value, *limits)
