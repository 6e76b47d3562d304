"""Which itemsets the model holds. There are far too many to hold them all."""

from typing import NamedTuple

import numpy as np

from crowdsite.engine.arrays import Bools, Floats, Ints
from mining.engine.pooled import itemsets
from mining.engine.pooled.evidence import Evidence, RuleCounts
from mining.engine.pooled.itemsets import best, find

MAX_NAMED = 20_000
"""The most itemsets held because they were given, asked or volunteered."""
PAIRED_TERMS = 200
"""The most conditions, and the most outcomes, that are paired up without anyone naming the pair."""
EXTENDED = 400
"""The most itemsets of one size that are extended by a term."""
MIN_GUESSES, ANSWERS_PER_GUESS, MAX_GUESSES = 250, 10, 3000
"""Of the itemsets of each size that are held on a guess. More answers can settle more."""
ASKED_WEIGHT = 2
"""A closed answer is a sample, so it counts for this many mentions in earning a place."""


class Roles(NamedTuple):
    """By term number. Number 0, the empty slot, may stand anywhere."""

    condition: Bools
    outcome: Bools

    def allow(self, condition: Ints, outcome: Ints) -> Bools:
        fits = self.condition[itemsets.members(condition)] & self.outcome[itemsets.members(outcome)]
        return np.asarray(fits.all(axis=1))


def guesses_per_size(answers: int) -> int:
    return min(MIN_GUESSES + answers // ANSWERS_PER_GUESS, MAX_GUESSES)


def named(evidence: Evidence, given: RuleCounts) -> Ints:
    """The itemsets that someone has named: the researcher's first, then the most answered."""
    asked, volunteered = evidence.asked, evidence.volunteered
    keys = np.r_[given.itemset, asked.itemset, volunteered.itemset]
    first, itemset = itemsets.groups(keys)
    claims = np.r_[given.people * np.inf, ASKED_WEIGHT * asked.people, volunteered.people]
    return np.asarray(keys[first][best(itemsets.totals(itemset, claims), MAX_NAMED)])


def likely_pairs(upper: Floats, roles: Roles, count: int) -> Ints:
    """The pairs of the most frequent terms. `upper` is a generous log frequency for each."""
    sides = (np.flatnonzero(side[1:]) for side in roles)
    top = itemsets.distinct(
        np.concatenate([side[best(upper[side], PAIRED_TERMS)] for side in sides])
    )
    first, second = (top[side] + 1 for side in np.triu_indices(len(top), 1))
    askable = roles.condition[first] & roles.outcome[second]
    askable |= roles.condition[second] & roles.outcome[first]
    scores = upper[first - 1] + upper[second - 1]
    # Two outcomes make no rule, but they make one side of a larger one.
    pools = np.flatnonzero(askable), np.flatnonzero(~askable)
    chosen = np.concatenate([pool[best(scores[pool], count)] for pool in pools])
    return itemsets.pack(np.column_stack([first[chosen], second[chosen]]))


def extensions(keys: Ints, promising: Ints, size: int) -> Ints:
    """Itemsets of this size that extend a promising one, and whose subsets are all held."""
    terms = itemsets.members(promising[:EXTENDED])
    known = itemsets.distinct(terms[terms > 0])
    base, extra = np.nonzero(known > terms[:, :1])
    larger = itemsets.pack(np.column_stack([terms[base], known[extra]]))
    return larger[(find(keys, itemsets.parents(larger, size)) >= 0).all(axis=1)]
