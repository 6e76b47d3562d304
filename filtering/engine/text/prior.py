"""The chance that an item meets a criterion, from its words and from the votes on other items.

Ridge regression turns the votes into a score for each item. A logistic curve, fitted to the votes
through their likelihood ratios, turns the score into a chance. Nothing here knows how those ratios
were found, so any model of voters can stand behind it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri
from scipy.special import expit, logsumexp, softmax

from crowdsite.engine.arrays import Floats, Ints
from crowdsite.engine.seeds import generator
from filtering.engine.text.corpus import Corpus
from filtering.engine.text.terms import Terms

PENALTY = 1.0
"""Of the ridge regression, on vectors of length one."""
MOST_EXAMPLES = 1000
"""For each criterion. The time of a fit grows with their cube, and not with the log."""
START_WEIGHT = 3
"""The criterion's own words count for this many examples of the rarer answer."""
EARNED = 1000
"""The Bayes factor against useless words from which they count in decisions.

It is high because it is looked at after every fit, and since similar items vouch for each other.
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


class Evidence(NamedTuple):
    """What people have said on one criterion."""

    items: Ints
    """In rising order."""
    log_ratios: Floats
    """How much likelier each item's votes are if it meets the criterion than if it does not."""
    chances: Floats
    """That it does, on its votes alone."""


@dataclass(frozen=True)
class TextPrior:
    steps: Ints
    """By item, the place of its score in `SCORES`. Its own votes have had no part in that."""
    curve: Floats
    """By that place, the chance of meeting the criterion, if the words are of any use."""
    log_bayes_factor: float
    """For that, against useless words."""
    weights: Floats
    """By the corpus's column, what the term adds to a score."""

    @property
    def has_earned_weight(self) -> bool:
        return bool(self.log_bayes_factor >= np.log(EARNED))

    @property
    def chances(self) -> Floats:
        return self.curve[self.steps]


class _Ridge(NamedTuple):
    weights: Floats
    examples: Ints
    held_out: Floats
    """The score of each example, from a fit without it."""


def learn(
    corpus: Corpus, questions: Sequence[Question], evidence: Sequence[Evidence], seed: int
) -> list[TextPrior]:
    """A prior for each criterion."""
    luck = generator(seed, "examples").random(corpus.size)
    ridges = [_ridge(corpus, each, luck) for each in evidence]
    starts = [corpus.vector(terms) * (1 if wants_yes else -1) for terms, wants_yes in questions]
    # One pass over the corpus for all of them.
    scores = corpus.scores(np.stack([*(each.weights for each in ridges), *starts], axis=1)).T
    priors = []
    for place, (ridge, start, said) in enumerate(zip(ridges, starts, evidence, strict=True)):
        learned, similar = scores[place], scores[len(ridges) + place]
        learned[ridge.examples] = ridge.held_out
        share = START_WEIGHT / (START_WEIGHT + min(said.chances.sum(), (1 - said.chances).sum()))
        a, b = (1 - share) / _spread(learned), share / _spread(similar)
        score = a * learned + b * similar
        steps = _tallied((score - score.mean()) / _spread(score), SCORE_STEP)
        curve, factor = _calibrated(steps[said.items], said.log_ratios)
        priors.append(TextPrior(steps, curve, factor, a * ridge.weights + b * start))
    return priors


def _ridge(corpus: Corpus, said: Evidence, luck: Floats) -> _Ridge:
    """In its dual form, which gives every leave-one-out score exactly."""
    if len(said.items) < 2:
        return _Ridge(np.zeros(len(corpus.hashes)), said.items[:0], np.zeros(0))
    chosen = _examples(said.chances > 0.5, luck[said.items])
    examples, labels = said.items[chosen], said.chances[chosen]
    rows = corpus.rows(examples)
    kernel = corpus.similarities(rows)
    kernel[np.diag_indices_from(kernel)] += PENALTY
    root = dtrtri(cholesky(kernel, lower=True), lower=True)[0]  # The inverse is root.T @ root.
    of_ones, of_labels = (root.T @ (root @ each) for each in (np.ones(len(labels)), labels))
    intercept = of_labels.sum() / of_ones.sum()
    duals = of_labels - intercept * of_ones
    diagonal = (root**2).sum(axis=0) - of_ones**2 / of_ones.sum()
    return _Ridge(rows.T @ duals, examples, labels - duals / diagonal - intercept)


def _examples(met: np.ndarray, luck: Floats) -> Ints:
    """A random few of each answer, with the rarer one making up to half of them."""
    by_luck = np.argsort(luck)
    is_met = met[by_luck]
    turn = np.where(is_met, np.cumsum(is_met), np.cumsum(~is_met))
    return np.sort(by_luck[np.argsort(turn, kind="stable")[:MOST_EXAMPLES]])


def _calibrated(steps: Ints, log_ratios: Floats) -> tuple[Floats, float]:
    """The curve, averaged over its posterior, and the log Bayes factor for a slope above 0."""
    cells, counts = np.unique(
        _tallied(log_ratios, RATIO_STEP) * len(SCORES) + steps, return_counts=True
    )
    ratios = np.exp(cells // len(SCORES) * RATIO_STEP - LIMIT)
    log_posterior = np.log1p(_CURVES[:, :, cells % len(SCORES)] * (ratios - 1)) @ counts
    log_posterior += np.log(INTERCEPT_PRIOR)
    useless, useful = log_posterior[0], log_posterior[1:] + np.log(SLOPE_PRIOR)[:, None]
    curve = np.tensordot(softmax(useful), _CURVES[1:])
    return curve, float(logsumexp(useful) - logsumexp(useless))


def _tallied(values: Floats, step: float) -> Ints:
    return np.rint((np.clip(values, -LIMIT, LIMIT) + LIMIT) / step).astype(np.int64)


def _spread(scores: Floats) -> float:
    """Infinite for scores that are all the same but for rounding, so that they count for nothing."""
    return spread if (spread := float(scores.std())) > 1e-9 else np.inf
