import math
from statistics import fmean
from unittest import TestCase

from mining.engine.forecast import ERRORS_FACTOR, MIN_ANSWERS, forecast
from tests.mining.engine.test_pooled import trials

CHANCES = [1.0] * 20 + [0.7] * 20 + [0.3] * 20


class ForecastTests(TestCase):
    def test_expected_errors_and_quality_follow_from_the_probabilities(self):
        found = forecast("pooled", CHANCES, 1000)
        self.assertAlmostEqual(found.errors.value, 12)
        self.assertAlmostEqual(found.quality.value, 68 / 80)
        self.assertAlmostEqual(found.corrected, 12 * (1 - (10 / 11) ** 0.5))

    def test_higher_target_needs_more_answers(self):
        needed = [forecast("pooled", CHANCES, 1000, target).needed for target in (0.6, 0.87, 0.9)]
        self.assertEqual([each.value for each in needed], [0, 400, 1600])
        self.assertTrue(all(each.low <= each.value <= each.high for each in needed))

    def test_distant_target_gets_no_number(self):
        self.assertEqual(forecast("pooled", [0.51] + [0.4] * 50, 1000).needed.value, math.inf)

    def test_more_answers_stop_being_worth_it(self):
        self.assertTrue(forecast("pooled", CHANCES, 1000).worthwhile)
        self.assertFalse(forecast("pooled", CHANCES, 3000).worthwhile)

    def test_no_forecast_is_made_early_or_from_the_papers_probabilities(self):
        self.assertIsNone(forecast("pooled", CHANCES, MIN_ANSWERS - 1))
        self.assertIsNone(forecast("crowdminer", CHANCES, 1000))
        self.assertIsNone(forecast("pooled", [], 1000))

    def test_study_that_found_nothing_has_errors_and_no_quality(self):
        found = forecast("pooled", [0.1] * 10, 1000)
        self.assertEqual((found.errors.high, found.quality, found.needed), (2, None, None))

    def test_expected_errors_are_near_the_true_ones(self):
        ratio = fmean(
            forecast("pooled", [e.probability for e in trial.findings.estimates], 600).errors.value
            / trial.score.errors
            for trial in trials()
        )
        self.assertTrue(1 / ERRORS_FACTOR < ratio < ERRORS_FACTOR, ratio)
