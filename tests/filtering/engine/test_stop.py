"""The test that lets the reading stop."""

from math import ceil
from unittest import TestCase

import numpy as np

from filtering.engine.text.stop import (
    OUTSIDE,
    UNREAD,
    RandomSample,
    fewest_finds,
    sample_share,
    tolerated,
    worth_choosing,
)


def passes_by_hand(batches, first_read, cleared, share):
    for cut in {OUTSIDE, *first_read[~cleared & (first_read != UNREAD)]}:
        piles = [[item for item in batch if first_read[item] > cut] for batch in batches]
        heads = [item for pile in piles for item in pile[: ceil(share * len(pile))]]
        if all(cleared[heads]) and len(heads) < sum(map(len, piles)):
            return True
    return False


def wrong_stops(found, hidden, size, runs, added=0):
    """So many finds are read first. The others give no sign, and are met only by the sample.

    Items that are added hold no find, and come when the sample has been through half of the list.
    A test once passed stays passed, so the look before each find stands for all looks.
    """
    wrong = 0
    for seed in range(runs):
        sample = RandomSample(seed, size + added, [size])
        order = np.argsort(sample.places)
        old = order[(order >= found) & (order < size)]
        later = order[(order >= size) | np.isin(order, old[len(old) // 2 :])]
        reads = np.concatenate([np.arange(found), old[: len(old) // 2], later])
        position, is_find = np.argsort(reads), np.arange(size + added) < found + hidden
        for finds, now in enumerate(np.sort(position[found : found + hidden]), found):
            if 100 * finds >= 95 * (found + hidden):
                break
            first_read = np.where(position < now, position, UNREAD)
            if sample.test(first_read, (position < now) & ~is_find, finds, 95).passed:
                wrong += 1
                break
    return wrong / runs


class StopTests(TestCase):
    def test_the_tolerated_misses_are_the_most_that_leave_the_share_found(self):
        for percent in (50, 80, 95, 98):
            for finds in range(1, 200):
                missed = tolerated(finds, percent)
                self.assertGreaterEqual(100 * finds, percent * (finds + missed))
                self.assertLess(100 * finds, percent * (finds + missed + 1))
                self.assertEqual(missed > 0, finds >= fewest_finds(percent))

    def test_the_sample_spends_five_percent_over_all_piles(self):
        self.assertAlmostEqual(sample_share(1), 0.8)
        for missed in (2, 5, 50):
            chances = (1 - sample_share(missed)) ** np.arange(missed + 1, 5000)
            self.assertAlmostEqual(chances.sum(), 0.05)

    def test_it_agrees_with_going_through_each_pile_by_hand(self):
        rng, outcomes = np.random.default_rng(0), []
        for seed in range(300):
            sample = RandomSample(seed, 40, [25] * (seed % 2))
            order = np.argsort(sample.places)
            first_read = np.argsort(np.argsort(sample.places + rng.normal(0, 4, 40)))
            first_read[first_read > rng.integers(40)] = UNREAD
            first_read[rng.random(40) < 0.05] = OUTSIDE
            cleared = (first_read != UNREAD) & (rng.random(40) < 0.88)
            batches = [order[order < 25], order[order >= 25]] if seed % 2 else [order]
            outcomes.append(passes_by_hand(batches, first_read, cleared, sample_share(8)))
            self.assertEqual(sample.test(first_read, cleared, 32, 80).passed, outcomes[-1])
        self.assertTrue(50 < sum(outcomes) < 250)

    def test_it_is_wrong_at_most_one_time_in_twenty_where_the_finds_hide_from_the_model(self):
        for found, hidden, added in ((19, 2, 0), (16, 12, 0), (100, 12, 0), (100, 12, 1500)):
            with self.subTest(found=found, hidden=hidden, added=added):
                self.assertLessEqual(wrong_stops(found, hidden, 500, 800, added), 0.05)

    def test_reading_in_any_other_order_shows_nothing(self):
        sample, first_read = RandomSample(0, 1000), np.arange(1000)
        first_read[900:] = UNREAD
        cleared = (first_read >= 100) & (first_read != UNREAD)
        self.assertFalse(sample.test(first_read, cleared, 100, 95).passed)

    def test_with_too_few_finds_every_item_is_read(self):
        sample = RandomSample(0, 1000)
        first_read = np.where(sample.places < 999, sample.places, UNREAD)
        self.assertFalse(sample.test(first_read, first_read != UNREAD, 18, 95).passed)
        self.assertTrue(sample.test(first_read, first_read != UNREAD, 19, 95).passed)

    def test_only_items_that_stand_out_are_read_before_the_sample(self):
        self.assertEqual(worth_choosing(np.repeat([0.3, 0.001], [20, 1000]), 100, 95), 0.3)
        self.assertEqual(worth_choosing(np.full(1000, 0.001), 100, 95), np.inf)
        self.assertEqual(worth_choosing(np.full(1000, 0.001), 10, 95), 0)
