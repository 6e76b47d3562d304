from random import Random
from unittest import TestCase

from scipy.stats import hypergeom

from filtering.engine.audit import Interval, Sizes, draw_sample, estimate, suggested_sizes

KEPT, REJECTED = range(100), range(100, 1000)


def audited(kept, rejected, passing, seed=0, sizes=None, judged=None):
    sample = draw_sample(kept, rejected, seed, sizes)
    return estimate(sample, {item: item in passing for item in sample.order[:judged]})


class SampleTests(TestCase):
    def test_sample_depends_on_the_seed_and_not_on_the_order_of_the_lists(self):
        sample = draw_sample(KEPT, REJECTED, 1)
        self.assertEqual(sample, draw_sample(KEPT[::-1], set(REJECTED), 1))
        self.assertNotEqual(set(sample.order), set(draw_sample(KEPT, REJECTED, 2).order))

    def test_sample_has_the_sizes_asked_for_or_all_that_there_is(self):
        sample = draw_sample(range(5), REJECTED, 0, Sizes(10, 20))
        self.assertEqual((sample.kept, len(set(sample.order))), (set(range(5)), 25))

    def test_larger_sample_contains_the_smaller(self):
        small, large = (draw_sample(KEPT, REJECTED, 0, Sizes(n, n)) for n in (10, 30))
        self.assertLess(set(small.order), set(large.order))

    def test_place_in_the_order_does_not_give_the_decision_away(self):
        orders = [draw_sample(range(5), range(5, 80), n, Sizes(5, 5)).order for n in range(400)]
        for place in (0, -1):
            self.assertAlmostEqual(sum(order[place] < 5 for order in orders) / 400, 0.5, delta=0.08)

    def test_clean_sample_of_the_suggested_size_shows_about_ninety_percent(self):
        for kept, rejected in ((3, 5), (10, 90), (100, 400), (2000, 3000)):
            audit = audited(range(kept), range(kept, kept + rejected), range(kept))
            self.assertGreaterEqual(min(audit.precision.low, audit.recall.low), 0.89)

    def test_suggested_size_is_bounded(self):
        self.assertEqual(suggested_sizes(Sizes(4, 100_000)), Sizes(4, 300))

    def test_item_on_both_lists_and_negative_size_are_refused(self):
        self.assertRaises(ValueError, draw_sample, [1, 2], [2, 3], 0)
        self.assertRaises(ValueError, draw_sample, [1], [2], 0, Sizes(-1, 1))


class EstimateTests(TestCase):
    def test_judging_everything_gives_the_exact_figures(self):
        audit = audited(range(10), range(10, 30), range(2, 14))
        self.assertEqual(audit.wrongly_rejected, (4, 4, 4))
        self.assertEqual(audit.precision, (0.8, 0.8, 0.8))
        self.assertEqual(audit.recall, (8 / 12, 8 / 12, 8 / 12))

    def test_interval_holds_the_counts_that_a_hypergeometric_test_accepts(self):
        sample = draw_sample([], range(200), 0, Sizes(0, 40))
        for errors in (0, 1, 7, 40):
            audit = estimate(sample, {item: n < errors for n, item in enumerate(sample.order)})
            counts = range(201)
            low = hypergeom.sf(errors - 1, 200, counts, 40) > 0.025
            high = hypergeom.cdf(errors, 200, counts, 40) > 0.025
            accepted = (low & high).nonzero()[0]
            self.assertEqual(audit.wrongly_rejected, (5 * errors, accepted[0], accepted[-1]))

    def test_intervals_cover_the_truth_in_whole_and_in_partly_judged_samples(self):
        rng, covered = Random(0), []
        for seed in range(200):
            found, missed = rng.randint(1, 40), rng.choice((0, 1, 5, 60))
            passing = {*range(found), *range(40, 40 + missed)}
            audit = audited(range(40), range(40, 240), passing, seed, judged=rng.choice((25, None)))
            intervals = (audit.wrongly_rejected, audit.precision, audit.recall)
            truths = (missed, found / 40, found / len(passing))
            covered.append([i.low <= t <= i.high for i, t in zip(intervals, truths, strict=True)])
            self.assertTrue(all(i.value is None or i.low <= i.value <= i.high for i in intervals))
        self.assertGreaterEqual(min(map(sum, zip(*covered, strict=True))), 188)

    def test_nothing_judged_gives_no_estimate(self):
        audit = audited(KEPT, REJECTED, KEPT, judged=0)
        self.assertEqual(audit.wrongly_rejected, Interval(None, 0, 900))
        self.assertEqual((audit.precision, audit.recall), (Interval(None, 0, 1),) * 2)

    def test_nothing_rejected_means_nothing_missed(self):
        audit = audited(KEPT, [], range(80))
        self.assertEqual((audit.wrongly_rejected, audit.recall), ((0, 0, 0), (1, 1, 1)))

    def test_nothing_kept_has_no_precision_and_finds_nothing(self):
        audit = audited([], range(100), range(50))
        self.assertEqual((audit.precision, audit.recall), (None, (0, 0, 0)))

    def test_recall_is_undefined_where_no_item_passes(self):
        self.assertIsNone(audited([], [], []).recall)
        self.assertIsNone(audited([1], [2], []).recall)

    def test_judgements_outside_the_sample_are_ignored(self):
        sample = draw_sample(KEPT, REJECTED, 0, Sizes(5, 5))
        self.assertEqual(estimate(sample, dict.fromkeys(range(1000), True)).judged, Sizes(5, 5))
