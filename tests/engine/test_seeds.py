from statistics import fmean
from unittest import TestCase

from crowdsite.engine.seeds import generator, uniform


class SeedTests(TestCase):
    def test_draw_depends_on_the_seed_and_each_part_of_the_key(self):
        self.assertEqual(uniform(1, "a", 2), uniform(1, "a", 2))
        draws = {uniform(1, "a", 2), uniform(2, "a", 2), uniform(1, "a", 3), uniform(1, "a2")}
        self.assertEqual(len(draws), 4)

    def test_draws_are_spread_evenly(self):
        draws = [uniform(0, key) for key in range(5000)]
        self.assertTrue(0 <= min(draws) < 0.01 and 0.99 < max(draws) < 1)
        self.assertAlmostEqual(fmean(draws), 0.5, delta=0.02)

    def test_stream_repeats_for_its_key_alone(self):
        self.assertEqual(generator(1, "a").random(), generator(1, "a").random())
        self.assertNotEqual(generator(1, "a").random(), generator(1, "b").random())
