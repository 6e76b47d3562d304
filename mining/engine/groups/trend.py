"""Whether one group's answers tend to be higher than the others': a permutation test for trend.

An answer scores the place of its value among the distinct values given. The statistic is the sum of
the group's scores. Its tail comes from Skovgaard's double saddlepoint approximation with a
continuity correction (1987), which holds far out, and with many ties. A normal one does not: three
holders of a rare habit who happen to share a small group would seem beyond all doubt.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from crowdsite.engine.arrays import Bools, Floats, Ints

NEAR_THE_MEAN = 1.0
"""In standard deviations. Nearer than this, the normal tail is as good."""
NEWTON_STEPS, LONGEST_STEP, CLOSE_ENOUGH = 100, 2.0, 1e-7


class Tallies(NamedTuple):
    """A row for each distinct value within each test. The tests are numbered from 0."""

    test: Ints
    score: Floats
    people: Floats
    members: Floats
    """Those of the people who are in the group."""

    def total(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.test, values), float)

    def of_tests(self, chosen: Bools) -> "Tallies":
        rows = chosen[self.test]
        return Tallies((chosen.cumsum() - 1)[self.test[rows]], *(each[rows] for each in self[1:]))


def tally(test: Ints, values: Floats) -> tuple[Ints, Ints, Floats]:
    """For each answer its row among the tallies, and for each of those its test and score."""
    distinct, level = np.unique(values.round(9), return_inverse=True)
    keys, row = np.unique(test * len(distinct) + level, return_inverse=True)
    tests = keys // max(len(distinct), 1)
    return row, tests, (np.arange(len(keys)) - np.searchsorted(tests, tests)).astype(float)


def p_values(tallies: Tallies) -> Floats:
    """Two-sided. It is 1 where nobody, or everybody, is in the group, or all say the same."""
    test, score, people, members = tallies
    size = np.maximum(tallies.total(people), 1)
    share = tallies.total(members) / size
    centred = score - (tallies.total(people * score) / size)[test]
    excess = tallies.total(members * centred)
    variance = share * (1 - share) * tallies.total(people * centred**2) * size / (size - 0.999999)
    beyond = np.maximum(np.abs(excess) - 0.5, 0)
    z = beyond / np.sqrt(np.maximum(variance, 1e-12))
    if (far := z > NEAR_THE_MEAN).any():
        upwards = tallies._replace(score=centred * np.sign(excess)[test])
        z[far] = _saddlepoint(upwards.of_tests(far), beyond[far])
    return np.minimum(2 * ndtr(-z), 1)


def _saddlepoint(tallies: Tallies, target: Floats) -> Floats:
    """The normal deviate with the same upper tail as this sum of the group's centred scores.

    Each person is taken to join the group with log odds `base + a + b × score`. At the saddlepoint,
    the group's expected size and sum are those seen.
    """
    test, score, people, members = tallies
    size, chosen = tallies.total(people), tallies.total(members)
    base = np.log(chosen / (size - chosen))[test]
    widest = np.zeros(len(size))
    np.maximum.at(widest, test, np.abs(score))
    a, b = np.zeros((2, len(size)))
    for _ in range(NEWTON_STEPS):
        odds = base + a[test] + b[test] * score
        joins = people * expit(odds)
        aa, ab, bb = (tallies.total(joins * expit(-odds) * score**power) for power in range(3))
        lacking, short = chosen - tallies.total(joins), target - tallies.total(joins * score)
        determinant = aa * bb - ab**2
        steps = np.array([bb * lacking - ab * short, aa * short - ab * lacking]) / determinant
        length = np.abs(steps[0]) + np.abs(steps[1]) * widest
        if length.max() < CLOSE_ENOUGH:
            break
        a, b = np.array([a, b]) + steps * (LONGEST_STEP / np.maximum(length, LONGEST_STEP))
    generating = tallies.total(people * (np.logaddexp(0, odds) - np.logaddexp(0, base)))
    w = np.sqrt(2 * (a * chosen + b * target - generating))
    u = 2 * np.sinh(b / 2) * np.sqrt(determinant / (chosen * (1 - chosen / size)))
    return np.asarray(w + np.log(u / w) / w)
