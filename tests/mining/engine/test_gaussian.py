"""The core's covariance is right, or there is none."""

from unittest import TestCase

import numpy as np
from scipy.linalg import lapack

from mining.engine.pooled.gaussian import _inverse


class Inverse(TestCase):
    def test_a_sound_matrix_gets_lapacks_inverse_to_the_bit(self):
        rows = np.random.default_rng(1).normal(size=(60, 20))
        precision = rows.T @ rows
        expected, _ = lapack.dpotri(lapack.dpotrf(precision, lower=True)[0], lower=True)
        covariance = _inverse(precision)
        self.assertEqual(np.tril(covariance).tobytes(), np.tril(expected).tobytes())
        np.testing.assert_allclose(covariance @ precision, np.eye(20), atol=1e-12)

    def test_any_other_is_refused(self):
        for matrix in ([[1, 2], [2, 1]], [[1, 1], [1, 1]], [[1, 0], [0, np.nan]], [[1e-320]]):
            self.assertRaises(np.linalg.LinAlgError, _inverse, np.array(matrix, float))
