"""The paper's weighted consensus on one pair (Reed, Shin and Trushkowsky, HCOMP 2015)."""

from functools import lru_cache

from scipy.special import betainc

FULL_WEIGHT = 5
WEIGHTS = (0, 3, 4, 5)
"""Cannot tell, somewhat, fairly and totally sure: 0, 0.6, 0.8 and 1, in fifths to add exactly."""
FIRST_CHECK = 5
CONSENSUS = 0.15
"""A pair is decided when its uncertainty is below this."""
FAST_TRACK = 0.3
"""A pair that leans to no with less uncertainty than this skips the lottery."""


@lru_cache(maxsize=2**14)
def chance(yes: int, no: int) -> float:
    """That most of the crowd would say yes, given the weighted totals in fifths.

    It is 1 - I(0.5; y + 1, n + 1), where I is the regularised incomplete beta function.
    """
    if yes == no:
        return 0.5
    return float(betainc(no / FULL_WEIGHT + 1, yes / FULL_WEIGHT + 1, 0.5))


def consensus(yes: int, no: int) -> bool | None:
    """The crowd's answer, or None while it is too uncertain."""
    passes = chance(yes, no)
    return passes > 0.5 if min(passes, 1 - passes) < CONSENSUS else None


def next_check(votes: int) -> int:
    """The first of 5, 7, 9, ... that is above `votes`."""
    return max(FIRST_CHECK, votes + 1 + votes % 2)
