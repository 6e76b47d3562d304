"""How far the rules on one itemset contradict each other.

In a diary, A → B and B → A have the same support. People who answer from memory may read a rule as
cause and effect, and so report one direction far more often. The fit must not average that away.
"""

import numpy as np

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled.itemsets import groups, totals

HEAVY_TAILS = 1.5
"""Answers that do fit together scatter up to this much more than normal errors would."""
MARGIN_SDS = 2
"""The standard deviations by which the scatter must exceed that before it counts."""
MAX_VARIANCE = 2.0
"""A typical factor of four between a rule and its itemset. A few early answers can suggest more."""


def heterogeneity(itemset: Ints, supports: Floats, variances: Floats) -> float:
    """DerSimonian and Laird's variance between rules, from the log support that each implies."""
    first, group = groups(itemset)
    freedom = len(itemset) - len(first)
    if not freedom:
        return 0.0
    weights = 1 / variances
    weight = totals(group, weights)
    means = totals(group, weights * supports) / weight
    scatter = weights @ (supports - means[group]) ** 2
    excess = scatter - HEAVY_TAILS * (freedom + MARGIN_SDS * np.sqrt(2 * freedom))
    return float(
        np.clip(excess / (weight - totals(group, weights**2) / weight).sum(), 0, MAX_VARIANCE)
    )
