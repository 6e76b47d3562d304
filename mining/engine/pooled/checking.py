"""Checking the model on itself: each question's answers against what all the others foretell.

Wording, beliefs and whatever else the model knows nothing of make a question's mean stray from its
expectation. The size of that is learned here, and sets how far a rule may lean on its neighbours.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from crowdsite.engine.arrays import Bools, Floats

STRAYS = np.geomspace(0.01, 1.5, 20)
"""The standard deviations that are considered, on the logit scale."""
LEAST_ROOM = 0.3
"""Even a confidence of "always" is taken to have as much room as one of 70%."""
NOISE_FACTORS = np.geomspace(0.5, 1.5, 7)
"""The fit may have the answers' noise wrong by one of these factors, which is no straying."""
TAIL_FREEDOM = 8
"""Of Student's t. A mean of few answers is skewed, which normal errors would take for straying."""
MAX_LEVERAGE = 0.98
"""Where a question is all that is known of its itemset, the others foretell next to nothing."""
CONFLICT_SDS = 2.5
"""A question that misses by more than this is taken for an exception, and follows its answers."""


def room_to_stray(log_mean: Floats) -> Floats:
    """The factor on a question's stray variance. Near "always", a mean has little room to move."""
    return np.asarray(np.maximum(1 - np.exp(log_mean), LEAST_ROOM) ** 2)


class LeftOut(NamedTuple):
    """For each question, on the log scale."""

    miss: Floats
    """Its own answers less what the others foretell."""
    variance: Floats
    """Of that miss, if questions did not stray."""

    @classmethod
    def of(cls, residual: Floats, fitted: Floats, noise: Floats, stray: Floats) -> "LeftOut":
        """From the residuals of one fit, and the variances of the fitted values."""
        rest = 1 - np.minimum(fitted / (noise + stray), MAX_LEVERAGE)
        return cls(residual / rest, fitted / rest + noise)

    def stray(self, chosen: Bools, usual: float, room: Floats) -> float:
        """The variance by which the chosen questions stray: its posterior mean.

        The standard deviation has an exponential prior with the mean `usual`.
        """
        total = self.variance[chosen] * NOISE_FACTORS[:, None, None] + np.outer(
            STRAYS**2, room[chosen]
        )
        tails = (TAIL_FREEDOM + 1) * np.log1p(self.miss[chosen] ** 2 / total / (TAIL_FREEDOM - 2))
        likelihood = -(np.log(total) + tails).sum(axis=2) / 2
        posterior = softmax(likelihood + np.log(STRAYS) - STRAYS / usual)
        return float(posterior.sum(axis=0) @ STRAYS**2)

    def with_conflicts(self, stray: Floats, heard: Bools) -> Floats:
        """Each question's own stray variance: more, where enough people contradict the others."""
        excess = self.miss**2 - CONFLICT_SDS**2 * (self.variance + stray)
        return np.asarray(stray + heard * excess.clip(0, STRAYS[-1] ** 2))
