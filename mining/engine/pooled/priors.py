"""What an itemset's log support is expected to be, from its subsets and its mentions.

The expectation is a weighted sum of unknowns: other log supports, and coefficients that all
itemsets of a size share and that the study's own answers settle.
"""

from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Floats, Ints
from mining.engine.pooled import itemsets
from mining.engine.pooled.evidence import Evidence
from mining.engine.pooled.itemsets import find

SHARED = {
    "level 1": (-2.0, 1.0),
    "level 2": (0.0, 0.3),
    "level 3": (0.05, 0.1),
    "level 4": (0.05, 0.1),
    "mentions 1": (0.5, 0.25),
    "mentions 2": (0.5, 0.2),
    "mentions 3": (0.25, 0.15),
    "mentions 4": (0.25, 0.15),
    "lift 3": (1.0, 0.1),
    "lift 4": (1.0, 0.1),
}
"""Each shared coefficient's mean and standard deviation before any answer."""
LINKS = (
    "frequency: further terms",
    "frequency: rarest term",
    "confidence: further conditions",
    "confidence: further outcomes",
    "confidence: higher reverse",
    "confidence: lower reverse",
    "confidence: rarest outcome",
    "confidence: strongest condition",
)
"""The coefficients of `links.py`. They lie around 0, with a spread that is learned."""
PLACE = {name: place for place, name in enumerate((*SHARED, *LINKS))}
HUBS = 24
"""The most frequent terms each get a coefficient for how readily they go with any other."""
COEFFICIENTS = len(PLACE) + HUBS + 1
"""Unknowns are numbered: the shared coefficients, the hubs', one for all other terms, itemsets."""
SPREADS = np.array([0.15, 0.5, 0.3, 0.15, 0.12, 0.15])
LINK_SPREAD = len(SPREADS) - 1
"""How far from its expectation an unknown lies at first: a hub's, itemsets by size, a link's."""
LIFT_WEIGHTS = {3: (0.6, 0.65, 0.95), 4: (0.3, 0.35, 0.4, 0.6)}
"""What an itemset inherits of its subsets' log lifts, from the weakest to the strongest.

A single strong link is inherited whole. Several links overlap, and so count for less.
"""
TOP_TERMS = 20
"""A term's mentions are measured against those of this many of the most mentioned."""
PSEUDO_MENTIONS = 0.5
"""Added to each count, so that what nobody mentioned has a logarithm."""
MENTION_POWERS = {3: (0.7, 0.4), 4: (0.4, 0.15)}
"""By size: mentions rise with those of the next smaller subsets, less the terms that they share."""
STATED_VARIANCE = 0.15
"""Of the log of the part that people stated: they remember roughly, and name only some habits."""
USUAL_LOOSENESS = 1.7
"""Strong lifts make an expectation looser. At this 1 + Σ lift², it has the spread of its size."""


class Expectation(NamedTuple):
    """For each itemset, the value is the sum of `weights` times the unknowns at `columns`."""

    value: Floats
    columns: Ints
    weights: Floats
    looseness: Floats
    """How much more than usual it may be off, as a factor on the variance."""
    fixed_variance: Floats
    """What comes on top of that."""


def mention_surplus(evidence: Evidence, keys: Ints, size: int, unselected: Ints) -> Floats:
    """The log ratio of each itemset's mentions to what its subsets' mentions suggest.

    The scale is set on the `unselected` itemsets, which are not held because of their mentions.
    """
    mentions = evidence.mentions(keys)
    if size == 1:
        counts = np.log1p(mentions)
        return np.asarray(counts - np.sort(counts)[-TOP_TERMS:].mean())

    def log_mentions(subsets: Ints) -> Floats:
        return np.asarray(np.log(evidence.mentions(subsets) + PSEUDO_MENTIONS).sum(axis=1))

    def suggested(some: Ints) -> Floats:
        terms = log_mentions(itemsets.members(some)[:, :size])
        if size == 2:
            return np.asarray(np.exp(terms))
        parents = log_mentions(itemsets.parents(some, size))
        on_parents, on_terms = MENTION_POWERS[size]
        return np.asarray(np.exp(on_parents * parents - on_terms * terms))

    reference = unselected if len(unselected) else keys
    scale = evidence.mentions(reference).sum() / suggested(reference).sum()
    return np.asarray(np.log1p(mentions) - np.log1p(scale * suggested(keys)))


def expectation(
    keys: Ints, size: int, surplus: Floats, stated: Floats, held: Ints, values: Floats, hubs: Ints
) -> Expectation:
    """Of itemsets of one size. `held` lists the keys whose log supports end `values`.

    A support is what people `stated` in open answers, plus a rest, which the regression gives.
    Where each habit has few holders, the first is nearly all of it.
    """
    ones = np.ones(len(keys))
    parts: list[tuple[Ints | int, Floats]] = [
        (PLACE[f"level {size}"], ones),
        (PLACE[f"mentions {size}"], surplus),
    ]
    term = itemsets.members(keys)[:, :size] - 1
    terms = COEFFICIENTS + term
    looseness, counted_twice = ones, np.zeros(len(keys))
    if size == 2:
        parts += [(column, ones) for column in (*terms.T, *(len(PLACE) + hubs[term]).T)]
    elif size > 2:
        parents = COEFFICIENTS + find(held, itemsets.parents(keys, size))
        lifts = values[parents] - (values[terms].sum(axis=1, keepdims=True) - values[terms])
        leans = np.array(LIFT_WEIGHTS[size])[lifts.argsort(axis=1).argsort(axis=1)]
        inherited, strength = (leans * lifts).sum(axis=1), values[PLACE[f"lift {size}"]]
        leans *= strength
        parts += [(PLACE[f"lift {size}"], inherited), *zip(parents.T, leans.T, strict=True)]
        parts += zip(terms.T, (1 - leans.sum(axis=1, keepdims=True) + leans).T, strict=True)
        # The weights are derivatives, and a product of two unknowns appears under both.
        counted_twice = strength * inherited
        looseness = (1 + (lifts**2).sum(axis=1)) / USUAL_LOOSENESS
    columns = np.column_stack([np.broadcast_to(column, len(keys)) for column, _ in parts])
    weights = np.column_stack([weight for _, weight in parts])
    rest = (values[columns] * weights).sum(axis=1) - counted_twice
    value = np.logaddexp(rest, np.log(stated + 1e-300))
    share = np.exp(rest - value)
    return Expectation(
        value,
        columns,
        weights * share[:, None],
        looseness * share**2,
        STATED_VARIANCE * (1 - share) ** 2,
    )
