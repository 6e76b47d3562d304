from unittest import TestCase

import numpy as np
from scipy.stats import multivariate_normal

from mining.engine.paper import moments

EXAMPLE = [(0.4, 0.4), (0.4, 0.6), (0.6, 0.4), (0.65, 0.65)]


def sums(answers):
    return np.sum([moments.sums_of(*answer) for answer in answers], axis=0, dtype=float)[None]


class WorkedExampleTests(TestCase):
    """Examples 4.1 to 4.5 of Amsterdamer et al. (2013), with both thresholds at 0.5."""

    def test_rule_with_means_above_the_thresholds_is_likelier_not_significant(self):
        found = moments.Moments.of(sums(EXAMPLE))
        np.testing.assert_allclose([found.support, found.confidence], 0.5125)
        self.assertAlmostEqual(moments.significance(sums(EXAMPLE), 0.5, 0.5)[0], 0.36666, 5)
        self.assertAlmostEqual(moments.error(sums(EXAMPLE), 0.5, 0.5)[0], 0.36666, 5)

    def test_fifth_answer_moves_the_mean_and_narrows_it(self):
        found = moments.Moments.of(sums([*EXAMPLE, (0.55, 0.55)]))
        np.testing.assert_allclose([found.support, found.confidence], 0.52)
        np.testing.assert_allclose(np.ravel(found.of_the_mean()), [2.65e-3, 2.65e-3, 0.65e-3], 1e-6)

    def test_next_answer_is_expected_to_lower_the_error(self):
        # The exact integral is 0.3395. The paper's 0.332 came from random draws.
        self.assertAlmostEqual(moments.next_error(sums(EXAMPLE), 0.5, 0.5)[0], 0.3395, delta=0.003)
        self.assertAlmostEqual(moments.grades(sums(EXAMPLE), 0.5, 0.5)[0], 0.0272, delta=0.003)


class MomentsTests(TestCase):
    def test_orthant_probability_agrees_with_scipy(self):
        rng = np.random.default_rng(0)
        cases = [
            (0, 0, 0.5),
            (0, -1, -0.3),
            (2, 0, 0.9),
            *rng.uniform(-1, 1, (20, 3)) * (3, 3, 0.99),
        ]
        for h, k, rho in cases:
            expected = multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf([h, k])
            self.assertAlmostEqual(moments.upper_orthant(*np.float64([h, k, rho])), expected, 4)

    def test_never_counts_for_support_and_not_for_confidence(self):
        found = moments.Moments.of(sums([(0.2, 0.6), (0.4, 0.8), (0, None), (0, None)]))
        np.testing.assert_allclose([found.support, found.confidence], [[0.15], [0.7]])

    def test_identical_answers_settle_a_rule(self):
        for answer, expected in (((0.6, 0.75), 1), ((0.1, 0.75), 0)):
            self.assertAlmostEqual(moments.significance(sums([answer] * 5), 0.5, 0.5)[0], expected)
            self.assertAlmostEqual(moments.grades(sums([answer] * 5), 0.5, 0.5)[0], 0)

    def test_grade_does_not_depend_on_the_other_rules(self):
        many = np.repeat(sums(EXAMPLE), moments.CHUNK + 3, axis=0)
        np.testing.assert_allclose(
            moments.grades(many, 0.5, 0.5), moments.grades(sums(EXAMPLE), 0.5, 0.5)[0]
        )
