"""The model under `bayes`: what the votes say about each pair, criterion and person.

A pair has a hidden yes-rate, one of `RATES`, and meets its criterion when that is above one half.
A criterion is a distribution over those rates. A person is of a hidden type, with a skill and a
lean, and says yes with log odds `skill * logit(rate) + lean`. The fit is expectation-maximisation,
with belief propagation between pairs and people, so that no vote is evidence for itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from scipy.special import expit, logit

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]

RATES = (np.arange(8) + 0.5) / 8
PASSING = RATES > 0.5
RATES_START = (RATES * (1 - RATES)) ** -0.7
RATES_START /= RATES_START.sum()
"""U-shaped, like Beta(0.3, 0.3): most pairs are clear, one way or the other."""
RATES_WORTH = 4
"""How many items the start counts for."""
FEW_CRITERIA = 3
"""Up to this many, each criterion starts as met by half of the items."""

SKILLS = {0.0: 0.1, 0.5: 0.1, 1.0: 0.5, 2.0: 0.3}
LEANS = {-1.5: 0.15, 0.0: 0.7, 1.5: 0.15}
"""Each value, with the share of people who are taken to have it at the start."""
TYPES_START = np.outer(list(SKILLS.values()), list(LEANS.values())).ravel()
TYPES_WORTH = 20
"""How many people the start counts for. It also anchors the scale of skills and of rates."""
SLIP = 0.01
"""Even the best person presses the wrong key this often."""
SAYS_YES = SLIP + (1 - 2 * SLIP) * expit(
    [skill * logit(RATES) + lean for skill in SKILLS for lean in LEANS]
)
"""By type and rate."""

SURENESS_START = np.array([[1.0, 2.0, 4.0], [4.0, 2.0, 1.0]])
"""How firm votes, and then shaky ones, tilt towards somewhat, fairly and totally sure."""
SURENESS_WORTH = 30
"""How many votes the start counts for."""

ROUNDS = 8
"""Of the fit. A fixed number makes it a function of the votes alone, and bounds its time."""
BLOCK = 4096
"""Votes of one value that are handled at once. Arrays of this size stay in the CPU's cache."""


@dataclass(frozen=True)
class VoteColumns:
    """Votes as arrays. Pairs are indexed item by item, and people from 0."""

    pairs: Integers
    people: Integers
    values: Integers


@dataclass(frozen=True)
class Model:
    rates: Floats
    """By criterion: the distribution of its pairs' rates."""
    types: Floats
    """By person: the distribution of their type. The last row is for a newcomer."""
    usual_type: Floats
    """The distribution of the type behind the next vote."""
    likelihoods: Floats
    """The probability of a vote, by its value plus 3, type and rate."""
    pairs: Integers
    evidence: Floats
    """For each of `pairs`: the log likelihood of each rate, up to a constant."""

    def weigh(self, log: VoteColumns) -> Floats:
        """For each vote that came after the fit, the log likelihood of each rate."""
        types = self.types[np.minimum(log.people, len(self.types) - 1)]
        likelihoods: Floats = (types[:, :, None] * self.likelihoods[log.values + 3]).sum(axis=1)
        return np.log(likelihoods)

    def next_vote(self) -> Floats:
        """By rate: the chance of a yes in a plain yes-or-no vote that tells as much as a real one.

        The two have the same Bhattacharyya coefficient between a rate and its mirror image.
        """
        votes = np.delete(self.usual_type @ self.likelihoods, 3, axis=0)
        overlap = np.sqrt(votes * votes[:, ::-1]).sum(axis=0)
        yes: Floats = 0.5 + np.where(PASSING, 0.5, -0.5) * np.sqrt(np.maximum(1 - overlap**2, 0))
        return yes

    def accuracies(self) -> Floats:
        """By person: sensitivity and specificity, on pairs like those of this study."""
        rates = self.rates.sum(axis=0) if len(self.rates) else RATES_START
        by_type = [
            SAYS_YES @ _shares(rates * PASSING),
            (1 - SAYS_YES) @ _shares(rates * ~PASSING),
        ]
        return self.types @ np.transpose(by_type)


def starting_rates(criteria: int) -> Floats:
    """With many criteria, each starts as met more often, so that an item's chance falls no further.

    Otherwise no item would seem worth asking about, and the model would never learn better.
    """
    met = 0.5 ** (FEW_CRITERIA / max(criteria, FEW_CRITERIA))
    rates: Floats = RATES_START * 2 * np.where(PASSING, met, 1 - met)
    return rates


def fit(log: VoteColumns, criteria: int, known: Mapping[int, bool]) -> Model:
    """Fit from the start. "Cannot tell" says nothing about a pair, and is left out."""
    order = np.argsort(log.values, kind="stable")
    order = order[log.values[order] != 0]
    values, person_of = log.values[order], log.people[order]
    ends = np.searchsorted(values, np.arange(-3, 5))
    blocks = [
        (row, slice(first, min(first + BLOCK, ends[row + 1])))
        for row in range(7)
        for first in range(ends[row], ends[row + 1], BLOCK)
    ]

    known_pairs = np.fromiter(known, np.int64)
    pairs = np.union1d(log.pairs[order], known_pairs)
    pair_of, criterion_of = np.searchsorted(pairs, log.pairs[order]), pairs % max(criteria, 1)
    ruled_out = np.zeros((len(pairs), len(RATES)), bool)
    ruled_out[np.searchsorted(pairs, known_pairs)] = np.c_[list(known.values())] != PASSING
    sum_by_pair = _summer(pair_of, len(pairs))
    sum_by_person = _summer(person_of, log.people.max(initial=-1) + 2)
    sum_by_criterion = _summer(criterion_of, criteria)
    sum_by_value = _summer(values + 3, 7) @ sum_by_pair.T
    votes_by_person = np.bincount(person_of, minlength=sum_by_person.shape[0])

    sureness_start = _shares(SURENESS_START * (1 + np.bincount(abs(values), minlength=4)[1:]))
    sureness, crowd = sureness_start, TYPES_START
    start = starting_rates(criteria)
    rates = np.tile(start, (criteria, 1))
    types = np.tile(crowd, (len(votes_by_person), 1))
    about_rate = np.empty((len(values), len(RATES)))
    about_type = np.ones((len(values), len(crowd)))

    for done in range(1, ROUNDS + 1):
        parts = _vote_parts(sureness)
        likelihoods = parts.sum(axis=0)
        # What each vote says of its pair, given what the person's other votes say of them.
        for row, votes in blocks:
            others = types.take(person_of[votes], axis=0) / about_type[votes]
            about_rate[votes] = others @ likelihoods[row]
        evidence = sum_by_pair @ np.log(about_rate)
        fits = exp_shares(np.where(ruled_out, -np.inf, evidence))
        for _ in range(2):
            beliefs = _shares(fits * rates.take(criterion_of, axis=0))
            rates = _shares(sum_by_criterion @ beliefs + RATES_WORTH * start)
        if done == ROUNDS:
            break

        # What each vote says of its person, given what the pair's other votes say of it.
        for row, votes in blocks:
            others = beliefs.take(pair_of[votes], axis=0) / about_rate[votes]
            about_type[votes] = others @ likelihoods[row].T
        fits = exp_shares(sum_by_person @ np.log(about_type))
        crowd = _shares(
            _shares(fits * crowd)[votes_by_person > 0].sum(axis=0) + TYPES_WORTH * TYPES_START
        )
        types = _shares(fits * crowd)

        counts = (crowd @ parts / (crowd @ likelihoods) * (sum_by_value @ beliefs)).sum(axis=-1)
        sureness = _shares(counts[:, 4:] + counts[:, 2::-1] + SURENESS_WORTH * sureness_start)

    usual_type = _shares(votes_by_person @ types + crowd)
    return Model(rates, types, usual_type, likelihoods, pairs, evidence)


def _vote_parts(sureness: Floats) -> Floats:
    """The probability of a firm and of a shaky vote, by its value plus 3, type and rate.

    A vote is firm if a second look would give the same side, and each kind has its own sureness.
    """
    parts = np.full((2, 7, *SAYS_YES.shape), 0.5)
    for side, rows in ((SAYS_YES, slice(4, 7)), (1 - SAYS_YES, slice(2, None, -1))):
        parts[0, rows] = sureness[0, :, None, None] * side * side
        parts[1, rows] = sureness[1, :, None, None] * side * (1 - side)
    return parts


def _summer(groups: Integers, size: int) -> "csc_array[np.float64]":
    """The matrix that adds up rows by their group."""
    rows = len(groups)
    return csc_array((np.ones(rows), groups, np.arange(rows + 1)), shape=(size, rows))


def exp_shares(logs: Floats) -> Floats:
    """Each row of logarithms as shares that add up to 1."""
    return _shares(np.exp(logs - logs.max(axis=-1, keepdims=True)))


def _shares(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return shares
