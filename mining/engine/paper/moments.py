"""The paper's statistics for a rule: its mean's distribution, significance, errors and grade.

Everything works on the last axis of an array of sums, so one call handles any number of rules.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, owens_t

from crowdsite.engine.arrays import Floats

MIN_VARIANCE = 1e-12
MAX_CORRELATION = 0.9999
"""Dropdowns often give identical answers, whose covariance would be singular."""
NEXT_ANSWERS = 64
"""Fixed points stand in for the paper's random draws, whose noise exceeds the median grade."""
CHUNK = 1024
"""Rules graded at once, which bounds the memory."""


class Moments(NamedTuple):
    """Of the answers to each rule. "Never" has a support of 0 and no confidence."""

    answers: Floats
    confidences: Floats
    """How many of the answers have a confidence."""
    support: Floats
    confidence: Floats
    support_variance: Floats
    confidence_variance: Floats
    covariance: Floats

    @classmethod
    def of(cls, sums: Floats) -> "Moments":
        n, k, s, ss, c, cc, sc = (sums[..., column] for column in range(sums.shape[-1]))
        of_support = np.maximum(ss - s * s / n, 0) / (n - 1) + MIN_VARIANCE
        of_confidence = np.maximum(cc - c * c / k, 0) / (k - 1) + MIN_VARIANCE
        return cls(n, k, s / n, c / k, of_support, of_confidence, (sc - s * c / k) / (k - 1))

    def of_the_mean(self) -> tuple[Floats, Floats, Floats]:
        """The two means' variances, and their covariance."""
        n, k = self.answers, self.confidences
        return self.support_variance / n, self.confidence_variance / k, self.covariance / n


def sums_of(support: float, confidence: float | None) -> tuple[float, ...]:
    """What one answer adds to its rule's sums."""
    s, c = support, confidence or 0.0
    return 1, confidence is not None, s, s * s, c, c * c, s * c


def upper_orthant(h: Floats, k: Floats, rho: Floats) -> Floats:
    """P(X > -h, Y > -k) for standard normals with correlation rho (Owen 1956)."""
    # Owen's formula divides by h and k, and is continuous there.
    h, k = np.where(h == 0, 1e-12, h), np.where(k == 0, 1e-12, k)
    root = np.sqrt(1 - rho * rho)
    tails = owens_t(h, (k / h - rho) / root) + owens_t(k, (h / k - rho) / root)
    return np.asarray(np.clip((ndtr(h) + ndtr(k)) / 2 - tails - (h * k < 0) / 2, 0, 1))


def significance(sums: Floats, support: float, confidence: float) -> Floats:
    """The probability that both means reach their thresholds."""
    moments = Moments.of(sums)
    vs, vc, covariance = moments.of_the_mean()
    return upper_orthant(
        (moments.support - support) / np.sqrt(vs),
        (moments.confidence - confidence) / np.sqrt(vc),
        _correlation(vs, vc, covariance),
    )


def error(sums: Floats, support: float, confidence: float) -> Floats:
    """The probability that the likelier verdict is wrong."""
    probability = significance(sums, support, confidence)
    return np.minimum(probability, 1 - probability)


def next_error(sums: Floats, support: float, confidence: float) -> Floats:
    """The expected error of each row of sums after one more answer."""
    moments = Moments.of(sums[:, None])
    rho = _correlation(moments.support_variance, moments.confidence_variance, moments.covariance)
    u, v = _normal_points()
    s = moments.support + np.sqrt(moments.support_variance) * u
    c = moments.confidence + np.sqrt(moments.confidence_variance) * (
        rho * u + np.sqrt(1 - rho * rho) * v
    )
    one = np.ones_like(s)
    drawn = np.stack([one, one, s, s * s, c, c * c, s * c], axis=-1)
    never = np.broadcast_to(sums_of(0.0, None), (len(sums), 1, sums.shape[1]))
    errors = error(sums[:, None] + np.concatenate([drawn, never], axis=1), support, confidence)
    meets = sums[:, 1] / sums[:, 0]
    return np.asarray(meets * errors[:, :-1].mean(axis=1) + (1 - meets) * errors[:, -1])


def grades(sums: Floats, support: float, confidence: float) -> Floats:
    """How far one more answer is expected to lower each rule's error."""
    return np.concatenate(
        [
            error(part, support, confidence) - next_error(part, support, confidence)
            for part in np.split(sums, range(CHUNK, len(sums), CHUNK))
        ]
    )


def _correlation(first: Floats, second: Floats, covariance: Floats) -> Floats:
    return np.clip(covariance / np.sqrt(first * second), -MAX_CORRELATION, MAX_CORRELATION)


@cache
def _normal_points() -> Floats:
    """The start of Sobol's sequence in two dimensions, centred, with each point's mirror image."""
    count = NEXT_ANSWERS // 2
    cells = np.zeros((2, count), dtype=int)
    first = second = count // 2
    for bit in range(count.bit_length() - 1):
        cells ^= np.outer([first, second], np.arange(count) >> bit & 1)
        first, second = first >> 1, second ^ second >> 1
    half = ndtri(0.5 + (cells[0] + 0.5) / count / 2), ndtri((cells[1] + 0.5) / count)
    return np.concatenate([half, np.negative(half)], axis=1)
