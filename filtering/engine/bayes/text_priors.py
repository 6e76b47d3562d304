"""Joining the items' words to the model of voters.

The words say how likely a pair is to meet its criterion. Which rates of yes votes it then has, and
which if it does not, is the same for all pairs of that criterion.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from crowdsite.engine.arrays import Floats, Ints
from filtering.engine.bayes.model import PASSING, PRIOR_RATES, RATES_WEIGHT, Model
from filtering.engine.text.prior import Curve, Labels, Scores, calibrate, score
from filtering.engine.text.reading import Reading

SIDES = np.stack([PASSING, ~PASSING])
START = 2 * PRIOR_RATES * SIDES
"""The rates of a pair that meets its criterion, and of one that does not."""
ROUNDS, UPDATES = 3, 10
"""The curve and those rates are fitted in turn so often, the rates with so many updates."""


@dataclass(frozen=True)
class TextPrior:
    """Of one criterion."""

    scores: Scores
    curve: Curve
    sides: Floats
    """As `START`."""
    voted: Ints
    """The items with votes or a known answer."""
    posteriors: Floats
    """That each of those meets the criterion."""

    @property
    def chances(self) -> Floats:
        return self.curve.chances[self.scores.steps]


def fit_text(model: Model, reading: Reading, known: dict[int, bool], seed: int) -> list[TextPrior]:
    width, evidence = len(model.rates), model.evidence.copy()
    rows = np.searchsorted(model.pairs, list(known))
    evidence[rows] = np.where(np.c_[list(known.values())] == PASSING, evidence[rows], -np.inf)
    likelihoods, labels = [], []
    for criterion, rates in enumerate(model.rates):
        own = model.pairs % width == criterion
        likelihoods.append(likelihood := softmax(evidence[own], axis=-1))
        chances = likelihood @ (rates * PASSING) / (likelihood @ rates)
        labels.append(Labels(model.pairs[own] // width, chances))
    scores = score(reading.corpus, reading.questions, labels, seed)
    return list(map(_fit_criterion, scores, [each.items for each in labels], likelihoods))


def _fit_criterion(scores: Scores, items: Ints, likelihood: Floats) -> TextPrior:
    """Expectation-maximisation, with each pair's own prior."""
    sides, steps = START, scores.steps[items]
    for _ in range(ROUNDS):
        met, failed = np.maximum(sides @ likelihood.T, 1e-300)
        curve = calibrate(steps, np.log(met / failed))
        priors = np.stack([curve.chances[steps], 1 - curve.chances[steps]])
        for _ in range(UPDATES):
            weights = priors / (priors * (sides @ likelihood.T)).sum(axis=0)
            counts = sides * (weights @ likelihood) + RATES_WEIGHT * START
            sides = counts / counts.sum(axis=1, keepdims=True)
    joint = priors * (sides @ likelihood.T)
    return TextPrior(scores, curve, sides, items, joint[0] / joint.sum(axis=0))
