"""The model under `bayes`: what the votes say about each pair, criterion and person.

A pair has a hidden yes-rate, one of `RATES`, and meets its criterion when that is above one half.
A criterion is a distribution over those rates. A person is of a hidden type, with a skill and a
lean, and says yes with log odds `skill * logit(rate) + lean`. The fit is expectation-maximisation,
with belief propagation between pairs and people, so that no vote is evidence for itself.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array
from scipy.special import expit, logit, softmax

from crowdsite.engine.arrays import Floats, Ints

RATES = (np.arange(8) + 0.5) / 8
PASSING = RATES > 0.5
PRIOR_RATES = (RATES * (1 - RATES)) ** -0.7
PRIOR_RATES /= PRIOR_RATES.sum()
"""U-shaped, like Beta(0.3, 0.3): most pairs are clear, one way or the other."""
RATES_WEIGHT = 4
"""How many items the start counts for."""
FEW_CRITERIA = 3
"""Up to this many, each criterion starts as met by half of the items."""

SKILLS = {0.0: 0.1, 0.5: 0.1, 1.0: 0.5, 2.0: 0.3}
LEANS = {-1.5: 0.15, 0.0: 0.7, 1.5: 0.15}
"""Each value, with the share of people who are taken to have it at the start."""
PRIOR_TYPES = np.outer(list(SKILLS.values()), list(LEANS.values())).ravel()
TYPES_WEIGHT = 20
"""How many people the start counts for. It also anchors the scale of skills and of rates."""
SLIP = 0.01
"""Even the best person presses the wrong key this often."""
SAYS_YES = SLIP + (1 - 2 * SLIP) * expit(
    [skill * logit(RATES) + lean for skill in SKILLS for lean in LEANS]
)
"""By type and rate."""

PRIOR_SURENESS = np.array([[1.0, 2.0, 4.0], [4.0, 2.0, 1.0]])
"""How firm votes, and then shaky ones, tilt towards somewhat, fairly and totally sure."""
SURENESS_WEIGHT = 30
"""How many votes the start counts for."""

ROUNDS = 8
"""Of the fit. A fixed number makes it a function of the votes alone, and bounds its time."""
CRITERION_UPDATES = 2
"""In each round. They are cheap beside a pass over the votes."""
BLOCK = 4096
"""Votes of one value that are handled at once. Arrays of this size stay in the CPU's cache."""


@dataclass(frozen=True)
class VoteColumns:
    """Votes as arrays. Pairs are indexed item by item, and people from 0."""

    pairs: Ints
    people: Ints
    values: Ints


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
    pairs: Ints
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
        rates = self.rates.sum(axis=0) if len(self.rates) else PRIOR_RATES
        by_type = SAYS_YES @ _shares(rates * PASSING), (1 - SAYS_YES) @ _shares(rates * ~PASSING)
        return self.types @ np.transpose(by_type)


def starting_rates(criteria: int) -> Floats:
    """With many criteria, each starts as met more often, so that an item's chance falls no further.

    Otherwise no item would seem worth asking about, and the model would never learn better.
    """
    met = 0.5 ** (FEW_CRITERIA / max(criteria, FEW_CRITERIA))
    return np.asarray(PRIOR_RATES * 2 * np.where(PASSING, met, 1 - met))


def fit(log: VoteColumns, criteria: int, known: Mapping[int, bool], head_start: int = 0) -> Model:
    """Fit from the start. docs/filtering-method.md has the formula of each step.

    The criteria get `head_start` more updates before any person is judged.
    """
    em = _Fit(log, criteria, known)
    for done in range(ROUNDS):
        if done:  # People are judged against the pairs, so the pairs go first.
            em.e_step_people()
            em.m_step_crowd()
            em.m_step_sureness()
        em.e_step_pairs()
        em.m_step_criteria(CRITERION_UPDATES + head_start * (not done))
    usual_type = _shares(em.votes_by_person @ em.types + em.crowd)
    return Model(em.rates, em.types, usual_type, em.likelihoods, em.pairs, em.evidence)


class _Fit:
    """Which pair and person each vote joins, and the estimates so far, named as in `Model`."""

    def __init__(self, log: VoteColumns, criteria: int, known: Mapping[int, bool]) -> None:
        order = np.argsort(log.values, kind="stable")
        order = order[log.values[order] != 0]  # "Cannot tell" says nothing about a pair.
        values, self.person_of = log.values[order], log.people[order]
        ends = np.searchsorted(values, np.arange(-3, 5))
        self.blocks = [
            (row, slice(first, min(first + BLOCK, ends[row + 1])))
            for row in range(7)
            for first in range(ends[row], ends[row + 1], BLOCK)
        ]
        known_pairs, people = np.fromiter(known, np.int64), log.people.max(initial=-1) + 2
        self.pairs = pairs = np.union1d(log.pairs[order], known_pairs)
        self.pair_of = np.searchsorted(pairs, log.pairs[order])
        self.criterion_of = pairs % max(criteria, 1)
        self.ruled_out = np.zeros((len(pairs), len(RATES)), bool)
        self.ruled_out[np.searchsorted(pairs, known_pairs)] = np.c_[list(known.values())] != PASSING
        self.sum_by_pair = _summer(self.pair_of, len(pairs))
        self.sum_by_person = _summer(self.person_of, people)
        self.sum_by_criterion = _summer(self.criterion_of, criteria)
        self.sum_by_value = _summer(values + 3, 7) @ self.sum_by_pair.T
        self.votes_by_person = np.bincount(self.person_of, minlength=people)

        usage = 1 + np.bincount(abs(values), minlength=4)[1:]
        self.prior_sureness = _shares(PRIOR_SURENESS * usage)
        self.parts, self.likelihoods = _vote_likelihoods(self.prior_sureness)
        self.prior_rates, self.crowd = starting_rates(criteria), PRIOR_TYPES
        self.rates = np.tile(self.prior_rates, (criteria, 1))
        self.types = np.tile(self.crowd, (people, 1))
        self.to_pair = np.empty((len(values), len(RATES)))
        self.to_person = np.ones((len(values), len(self.crowd)))

    def e_step_pairs(self) -> None:
        """What each vote says of its pair, given what the person's other votes say of them."""
        for row, votes in self.blocks:
            others = self.types.take(self.person_of[votes], axis=0) / self.to_person[votes]
            self.to_pair[votes] = others @ self.likelihoods[row]
        self.evidence = self.sum_by_pair @ np.log(self.to_pair)

    def m_step_criteria(self, updates: int) -> None:
        """Each criterion's distribution of rates is the mean of its pairs' posteriors."""
        likelihood = softmax(np.where(self.ruled_out, -np.inf, self.evidence), axis=-1)
        for _ in range(updates):
            self.beliefs = _shares(likelihood * self.rates.take(self.criterion_of, axis=0))
            counts = self.sum_by_criterion @ self.beliefs
            self.rates = _shares(counts + RATES_WEIGHT * self.prior_rates)

    def e_step_people(self) -> None:
        """What each vote says of its person, given what the pair's other votes say of it."""
        for row, votes in self.blocks:
            others = self.beliefs.take(self.pair_of[votes], axis=0) / self.to_pair[votes]
            self.to_person[votes] = others @ self.likelihoods[row].T

    def m_step_crowd(self) -> None:
        """The crowd's distribution of types is the mean of its voters' posteriors."""
        likelihood = softmax(self.sum_by_person @ np.log(self.to_person), axis=-1)
        counts = _shares(likelihood * self.crowd)[self.votes_by_person > 0].sum(axis=0)
        self.crowd = _shares(counts + TYPES_WEIGHT * PRIOR_TYPES)
        self.types = _shares(likelihood * self.crowd)

    def m_step_sureness(self) -> None:
        """The expected firm and shaky votes of each sureness, yes and no together."""
        firm_or_shaky = self.crowd @ self.parts / (self.crowd @ self.likelihoods)
        counts = (firm_or_shaky * (self.sum_by_value @ self.beliefs)).sum(axis=-1)
        sureness = _shares(counts[:, 4:] + counts[:, 2::-1] + SURENESS_WEIGHT * self.prior_sureness)
        self.parts, self.likelihoods = _vote_likelihoods(sureness)


def _vote_likelihoods(sureness: Floats) -> tuple[Floats, Floats]:
    """The probability of a firm and of a shaky vote, and their sum: by value plus 3, type and rate.

    A vote is firm if a second look would give the same side, and each kind has its own sureness.
    """
    parts = np.full((2, 7, *SAYS_YES.shape), 0.5)
    for side, rows in ((SAYS_YES, slice(4, 7)), (1 - SAYS_YES, slice(2, None, -1))):
        parts[0, rows] = sureness[0, :, None, None] * side * side
        parts[1, rows] = sureness[1, :, None, None] * side * (1 - side)
    return parts, parts.sum(axis=0)


def _summer(groups: Ints, size: int) -> "csc_array[np.float64]":
    """The matrix that adds up rows by their group."""
    rows = len(groups)
    return csc_array((np.ones(rows), groups, np.arange(rows + 1)), shape=(size, rows))


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
