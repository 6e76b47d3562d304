"""Each formula of docs/mining-method.md, against a value worked out another way."""

from unittest import TestCase

import numpy as np
from scipy.stats import norm

from crowdsite.engine.seeds import uniform
from mining.engine.design import CONFIDENCES, FREQUENCIES
from mining.engine.paper import moments
from mining.engine.paper.miner import initial_sums
from mining.engine.pooled import itemsets, links
from mining.engine.pooled.candidates import guesses_per_size
from mining.engine.pooled.checking import LeftOut
from mining.engine.pooled.planning import _in_turn, _stake
from mining.engine.pooled.priors import COEFFICIENTS, PLACE
from mining.engine.pooled.variation import GRID, Gaps, Variation
from mining.engine.rules import Rule, RuleAnswer
from tests.mining.engine.studies import design, fed, rule, said


class PaperTests(TestCase):
    def test_never_has_no_support_and_a_single_term_has_its_frequency(self):
        for text, frequency, confidence, support in (
            ("a>b", 0.5, 0.25, 0.125),
            ("a>b", 0.5, 0.0, 0),
            ("a>b", 0.0, None, 0),
            (">a", 0.5, None, 0.5),
        ):
            self.assertEqual(RuleAnswer(0, rule(text), frequency, confidence).support, support)

    def test_initial_samples_lie_around_a_point_just_under_the_thresholds(self):
        found = moments.Moments.of(np.array(initial_sums(design())))
        np.testing.assert_allclose(found[2:6], [0.0255, 0.255, 2 * 0.12**2, 2 * 0.6**2])

    def test_term_is_high_once_its_support_passes_with_a_chance_above_seven_tenths(self):
        for frequency in (0.04, 0.05, 0.06, 0.1):
            values = [-0.0945, 0.1455, *[frequency] * 6]
            chance = norm.sf(0.03, np.mean(values), np.std(values, ddof=1) / 8**0.5)
            answers = said(">a", frequency, None, range(6)) + said(">b", 1.0, None, range(6))
            offers = [offer.question for offer in fed(design("crowdminer"), answers).offers()]
            self.assertEqual(rule("a>b") in offers, chance > 0.7, frequency)

    def test_next_answer_is_never_as_often_as_the_earlier_ones_were(self):
        answers = [(0.4, 0.4), (0.6, 0.7), (0.5, 0.5), (0.45, 0.6), (0, None), (0, None)]
        sums = np.sum([moments.sums_of(*each) for each in answers], axis=0)
        found, rng = moments.Moments.of(sums), np.random.default_rng(0)
        spread = np.diag([found.support_variance, found.confidence_variance])
        drawn = rng.multivariate_normal(
            found[2:4], spread + found.covariance * (1 - np.eye(2)), 4000
        )
        after = [moments.sums_of(*each) for each in (*drawn, *[(0, None)] * 2000)]
        expected = moments.error(sums + np.array(after), 0.25, 0.45).mean()
        self.assertAlmostEqual(moments.next_error(sums[None], 0.25, 0.45)[0], expected, delta=0.01)


class PooledTests(TestCase):
    def test_subsets_of_a_term_and_of_a_pair(self):
        pair = itemsets.key_of([2, 3])
        parts, source = itemsets.all_subsets(np.array([1, pair]))
        self.assertCountEqual(zip(parts, source, strict=True), [(1, 0), (2, 1), (3, 1), (pair, 1)])

    def test_guesses_grow_with_the_answers_up_to_a_limit(self):
        self.assertEqual(list(map(guesses_per_size, (0, 1000, 10**5))), [250, 350, 3000])

    def test_a_left_out_miss_is_that_of_a_fit_without_the_question(self):
        said, noise, stray = np.array([1.0, 2, 4]), np.array([0.5, 1, 2]), np.full(3, 0.25)
        weights = 1 / (noise + stray)
        mean = weights @ said / weights.sum()
        found = LeftOut.of(said - mean, np.full(3, 1 / weights.sum()), noise, stray)
        rest = weights[1:].sum()
        self.assertAlmostEqual(found.miss[0], said[0] - weights[1:] @ said[1:] / rest)
        self.assertAlmostEqual(found.variance[0], noise[0] + 1 / rest)

    def test_the_stray_is_learned_even_where_the_noise_is_overstated(self):
        rng = np.random.default_rng(0)
        variance = rng.uniform(0.01, 0.3, 2000)
        for stray in (0.03, 0.15, 0.4):
            misses = rng.standard_t(8, 2000) * np.sqrt(0.75 * (0.7 * variance + stray**2))
            found = LeftOut(misses, variance).stray(variance > 0, 0.12, np.ones(2000))
            self.assertAlmostEqual(found**0.5, stray, delta=0.05)

    def test_a_links_coefficients_move_it_towards_its_neighbours(self):
        keys = itemsets.distinct(itemsets.all_subsets(np.array([itemsets.key_of([1, 2, 3])]))[0])
        supports = np.log([0.5, 0.4, 0.2, 0.3, 0.1, 0.15, 0.06])  # a, b, c, ab, ac, bc, abc
        values = np.r_[np.zeros(COEFFICIENTS), supports]
        a, bc = (np.array([itemsets.key_of(terms)]) for terms in ([1], [2, 3]))

        def confidence(condition, outcome, name, coefficient):
            own = values + coefficient * (np.arange(len(values)) == PLACE[f"confidence: {name}"])
            rules = links.Rules(condition, outcome, lambda k: COEFFICIENTS + itemsets.find(keys, k))
            return np.exp(rules.link(own, own).value[0])

        self.assertAlmostEqual(confidence(a, bc, "rarest outcome", 0), 0.06 / 0.5)
        self.assertAlmostEqual(confidence(a, bc, "rarest outcome", 1), 0.1 / 0.5)
        self.assertAlmostEqual(confidence(a, bc, "higher reverse", 1), 0.06 / 0.15)
        self.assertAlmostEqual(confidence(bc, a, "lower reverse", 1), 0.06 / 0.5)
        self.assertAlmostEqual(confidence(bc, a, "strongest condition", 1), 0.3 / 0.4)

    def test_gap_follows_from_the_correlation_and_both_coefficients_of_variation(self):
        variation = Variation(*(np.full(len(GRID), each) for each in (0.25, 0.1, 0.8)))
        supports = tuple(np.log([[0.1], [0.2], [0.25]]))  # A confidence of 0.5, and a lift of 2.
        gap, _ = Gaps(variation, np.array([0.1, 0.3]), 0.01).usual(supports)
        # Squared, a frequency's cv is 0.25 × 0.8 / 0.2 over everyone, and a confidence's is 0.1.
        both = np.sqrt((0.8 * (1 + 1) - 1) * 0.1)
        self.assertAlmostEqual(gap[0], -np.log(1 + (0.1 + 0.3 * np.log(2)) * both))

    def test_stake_is_the_expected_fall_in_a_rules_uncertainty(self):
        removed, news = 1e-4, norm.ppf((np.arange(2000) + 0.5) / 2000)
        for margin in (-1.5, 0.3, 2):
            after = norm.cdf((margin + removed**0.5 * news) / (1 - removed) ** 0.5)
            found = _stake(np.array([margin]), np.array([np.inf]))
            np.testing.assert_allclose(found, after.var() / removed, rtol=0.01)

    def test_each_question_is_graded_as_if_the_better_ones_had_been_answered(self):
        covariance, stakes = np.eye(4) + 0.5, np.array([1, 2, 3, 4.0])
        noise, measures = np.array([0.5, 1, 2, 0.3]), np.array([[0, 1], [2, 3]])

        def worth(known, measured):
            return (stakes @ known[:, measured] ** 2 / (known.diagonal() + noise)[measured]).sum()

        after = np.linalg.inv(np.linalg.inv(covariance) + np.diag([0, 0, 1, 1] / noise))
        expected = worth(after, measures[0]), worth(covariance, measures[1])
        np.testing.assert_allclose(
            _in_turn(covariance, covariance * stakes @ covariance, noise, measures, np.ones(2)),
            expected,
        )

    def test_chooser_is_told_the_open_chance_and_to_repeat_only_for_the_careless_check(self):
        answers = said("a>b", 0.5, 0.5, range(20))
        for checked, repeats in ((True, 0.2), (False, 0)):
            weights = fed(design(filters_careless=checked), answers).study_weights()
            np.testing.assert_allclose(weights, (20, 0.08 + 0.92 / 2, repeats))


def fixed_log():
    """Habits of all strengths over six terms. Each person gives each condition one frequency."""
    for n in range(400):
        person, size = n // 10, 2 + int(3 * uniform(0, "size", n) ** 3)
        *condition, outcome = sorted("abcdef", key=lambda t: uniform(0, n, t) * (ord(t) - 94))[
            :size
        ]
        about = Rule.of(condition, outcome)
        level = 3 * uniform(0, person, *about.condition) + 2 * uniform(0, *about.condition)
        follows = 3 * uniform(0, "follows", n) + 4 * uniform(0, "usual", *about.terms)
        answer = FREQUENCIES[int(level) + 6 - size], CONFIDENCES[int(follows)]
        yield RuleAnswer(person, about, *answer, volunteered=n % 7 == 0)


class RecordedTests(TestCase):
    """Whoever changes these figures must raise `ENGINE_VERSION`, since results carry it."""

    def test_pooled_gives_its_recorded_results(self):
        engine = fed(design(max_size=4), fixed_log())
        estimates, offers = engine.findings().estimates, list(engine.offers())
        sums = np.sum([(e.probability, *e.support, *e.confidence) for e in estimates], axis=0)
        # Later grades depend on how ties fall, and so on the processor's rounding.
        found = len(estimates), *sums, offers[0].weight
        recorded = [
            360,
            190.3103,
            28.72774,
            12.60168,
            75.53325,
            125.7528,
            59.51773,
            290.54,
            1.493342,
        ]
        np.testing.assert_allclose(found, recorded, rtol=1e-5)
