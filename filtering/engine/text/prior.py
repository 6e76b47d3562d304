"""The chance that an item meets a criterion, from its words and from the votes on other items.

Ridge regression turns the votes into a score for each item. A logistic curve, fitted to the votes
through their likelihood ratios, turns the score into a chance. Nothing here knows how those ratios
were found, so any model of voters can stand behind it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri
from scipy.special import expit, logsumexp, softmax

from crowdsite.engine.arrays import Bools, Floats, Ints
from crowdsite.engine.seeds import generator
from filtering.engine.text.corpus import Corpus
from filtering.engine.text.terms import Terms

PENALTY = 1.0
"""Of the ridge regression, on vectors of length one."""
MOST_EXAMPLES = 1000
"""For each criterion. The time of a fit grows with their cube, and not with the log."""
TELLING_TERMS = 2000
"""So many are kept for each criterion, to explain a score with."""
EARNED, TRUSTED = 30, 300
"""The Bayes factors against useless words from which they set priors, and may spare votes.

Useless words reach the first now and then, since it is looked at after every fit, and similar items
vouch for each other. The next fit mends that, but there is none if the study has ended.
"""

SLOPES = np.arange(21) * 0.25
INTERCEPTS = np.arange(-40, 41) * 0.25
SLOPE_PRIOR = softmax(-0.5 * (SLOPES[1:] - 1) ** 2)
INTERCEPT_PRIOR = softmax(-0.5 * (INTERCEPTS / 3) ** 2)
"""The curve's log odds are intercept + slope * score. A slope of 0 stands for useless words."""
SCORE_STEP, RATIO_STEP, LIMIT = 0.1, 0.25, 8
"""Standardised scores and log likelihood ratios are tallied in such steps, up to plus or minus
the limit, so that the curve takes the same time for any number of votes."""
SCORES = np.arange(-round(LIMIT / SCORE_STEP), round(LIMIT / SCORE_STEP) + 1) * SCORE_STEP
_CURVES = expit(INTERCEPTS[:, None] + SLOPES[:, None, None] * SCORES)


class Question(NamedTuple):
    terms: Terms
    wants_yes: bool = True


class Labels(NamedTuple):
    """What people have said on one criterion."""

    items: Ints
    """In rising order."""
    chances: Floats
    """That each meets the criterion, on its votes alone."""


class Scores(NamedTuple):
    steps: Ints
    """By item, the place of its score in `SCORES`. Its own label has had no part in that."""
    hashes: Ints
    weights: Floats
    """The terms that count most, and what one use of each adds to a score, up to a factor."""


class Curve(NamedTuple):
    chances: Floats
    """By the place of a score, that of meeting the criterion, if the words are of any use."""
    log_bayes_factor: float
    """For that, against useless words."""

    @property
    def has_earned_weight(self) -> bool:
        return bool(self.log_bayes_factor >= np.log(EARNED))

    @property
    def is_trusted(self) -> bool:
        return bool(self.log_bayes_factor >= np.log(TRUSTED))


class _Ridge(NamedTuple):
    weights: Floats
    examples: Ints
    held_out: Floats
    """The score of each example, from a fit without it."""


def score(
    corpus: Corpus, questions: Sequence[Question], labels: Sequence[Labels], seed: int
) -> list[Scores]:
    """Every item's standardised score on each criterion."""
    luck = generator(seed, "examples").random(corpus.size)
    starts = (corpus.vector(terms) * (1 if wants_yes else -1) for terms, wants_yes in questions)
    ridges = [_ridge(corpus, *each, luck) for each in zip(starts, labels, strict=True)]
    found = []
    by_criterion = corpus.scores(np.stack([each.weights for each in ridges], axis=1)).T
    for ridge, scores in zip(ridges, by_criterion, strict=True):
        scores[ridge.examples] = ridge.held_out
        spread = max(scores.std(), 1e-6)  # Rounding errors must not be blown up into scores.
        steps = _tallied((scores - scores.mean()) / spread, SCORE_STEP)
        used = np.flatnonzero(ridge.weights)
        top = used[np.argsort(-abs(ridge.weights[used]), kind="stable")[:TELLING_TERMS]]
        found.append(Scores(steps, corpus.hashes[top], ridge.weights[top] * corpus.idf[top]))
    return found


def _ridge(corpus: Corpus, start: Floats, said: Labels, luck: Floats) -> _Ridge:
    """The weights shrink to `start`, the criterion's own words, and the intercept is free.

    The dual form gives every leave-one-out score exactly.
    """
    if len(said.items) < 2:
        return _Ridge(start, said.items[:0], np.zeros(0))
    chosen = _examples(said.chances > 0.5, luck[said.items])
    examples, labels = said.items[chosen], said.chances[chosen]
    rows = corpus.rows(examples)
    kernel = corpus.similarities(rows)
    kernel[np.diag_indices_from(kernel)] += PENALTY
    root = dtrtri(cholesky(kernel, lower=True), lower=True)[0]  # The inverse is root.T @ root.
    ones, rest = (root.T @ (root @ each) for each in (np.ones(len(labels)), labels - rows @ start))
    intercept = rest.sum() / ones.sum()
    duals = rest - intercept * ones
    diagonal = (root**2).sum(axis=0) - ones**2 / ones.sum()
    return _Ridge(start + rows.T @ duals, examples, labels - duals / diagonal - intercept)


def _examples(met: Bools, luck: Floats) -> Ints:
    """A random few of each answer, with the rarer one making up to half of them."""
    by_luck = np.argsort(luck)
    is_met = met[by_luck]
    turn = np.where(is_met, np.cumsum(is_met), np.cumsum(~is_met))
    return np.sort(by_luck[np.argsort(turn, kind="stable")[:MOST_EXAMPLES]])


def calibrate(steps: Ints, log_ratios: Floats) -> Curve:
    """The curve, averaged over its posterior.

    For each item with votes, it takes the score, and how much likelier those votes are if the item
    meets the criterion than if it does not.
    """
    cells, counts = np.unique(
        _tallied(log_ratios, RATIO_STEP) * len(SCORES) + steps, return_counts=True
    )
    ratios = np.exp(cells // len(SCORES) * RATIO_STEP - LIMIT)
    log_posterior = np.log1p(_CURVES[:, :, cells % len(SCORES)] * (ratios - 1)) @ counts
    log_posterior += np.log(INTERCEPT_PRIOR)
    useless, useful = log_posterior[0], log_posterior[1:] + np.log(SLOPE_PRIOR)[:, None]
    curve = np.tensordot(softmax(useful), _CURVES[1:])
    return Curve(curve, float(logsumexp(useful) - logsumexp(useless)))


def _tallied(values: Floats, step: float) -> Ints:
    return np.rint((np.clip(values, -LIMIT, LIMIT) + LIMIT) / step).astype(np.int64)
