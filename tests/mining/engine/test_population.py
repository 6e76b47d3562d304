from itertools import combinations
from unittest import TestCase

import numpy as np

from mining.engine.rules import OPEN, rules_over
from mining.engine.simulation.crowds import DropdownCrowd, PaperCrowd
from mining.engine.simulation.population import Population
from mining.engine.simulation.synthetic import LEEWAY, lifelike, planted
from tests.mining.engine.studies import TERMS, design, rule

PEOPLE = Population([["ab", "ab", "a", "c"], ["ab", "c"], ["c", "b"]])


class PopulationTests(TestCase):
    def test_confidence_is_the_mean_over_those_who_meet_the_condition(self):
        np.testing.assert_allclose(PEOPLE.means(rule("a>b")), (1 / 3, (2 / 3 + 1) / 2))

    def test_papers_truth_counts_zeros_for_what_happened_once(self):
        np.testing.assert_allclose(PEOPLE.means(rule("a>b"), paper=True), (1 / 6, 2 / 9))

    def test_true_rules_are_those_of_a_search_through_all_rules(self):
        rng = np.random.default_rng(0)
        days = rng.random((8, 15, 5)) < (0.8, 0.7, 0.6, 0.5, 0.1)
        people = Population([[np.array(TERMS[:5])[day].tolist() for day in own] for own in days])
        itemsets = (each for size in (2, 3, 4) for each in combinations(TERMS[:5], size))
        means = {each: people.means(each) for terms in itemsets for each in rules_over(terms)}
        expected = {each for each, (s, c) in means.items() if s >= 0.061 and c >= 0.31}
        self.assertIn(4, {len(each.terms) for each in expected})
        found = people.true_rules(design(support=0.061, confidence=0.31, max_size=4))
        self.assertEqual(found, expected)

    def test_planted_rules_are_true(self):
        rules = [rule("a>b"), rule("cd>e")]
        self.assertLessEqual(set(rules), planted(design(), TERMS, rules).true_rules(design()))

    def test_lifelike_crowd_has_about_the_wanted_number_of_true_rules(self):
        people, truth = lifelike(design(), TERMS, 30, holders=0.8, seed=0)
        self.assertEqual(truth, people.true_rules(design()))
        self.assertAlmostEqual(len(truth), 30, delta=30 * LEEWAY + 1)


class CrowdTests(TestCase):
    def test_papers_respondent_is_exact_or_knows_nothing(self):
        crowd = PaperCrowd(PEOPLE, design(), 0)
        self.assertEqual([crowd.answer(person, rule("a>b")).support for person in (0, 1)], [0.5, 0])

    def test_person_without_habits_skips_an_open_question(self):
        crowd = DropdownCrowd(PEOPLE, design(), 0)
        self.assertEqual(crowd.answer(0, OPEN).rule.terms, ("a", "b"))
        self.assertIsNone(crowd.answer(2, OPEN))

    def test_dropdown_answers_are_options_and_only_a_true_never_is_never(self):
        for seed in range(20):
            crowd = DropdownCrowd(PEOPLE, design(), seed)
            met, never = (crowd.answer(person, rule("a>b")) for person in (0, 2))
            self.assertIn(met.frequency, design().frequencies[1:])
            self.assertIn(met.confidence, design().confidences)
            self.assertEqual((never.frequency, never.confidence), (0, None))
