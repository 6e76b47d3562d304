from itertools import combinations
from unittest import TestCase

import numpy as np
from scipy.special import expit, logit

from mining.engine.rules import OPEN, rules_over
from mining.engine.simulation.census import Census
from mining.engine.simulation.crowds import DropdownCrowd, PaperCrowd
from mining.engine.simulation.memory import FAULTS, USUAL_FAULTS, Memory
from mining.engine.simulation.population import Population
from mining.engine.simulation.synthetic import LEEWAY, lifelike, planted
from tests.mining.engine.studies import TERMS, design, rule

PEOPLE = Population([["ab", "ab", "a", "c"], ["ab", "c"], ["c", "b"]])

DIARY = Population([["abc", "ab", "a", "a", "b", "c", "", ""]] * 8)


def census(people, faults=()):
    return Census(Memory(people, faults))


def recalled(text, *faults):
    return Memory(DIARY, faults).recall(rule(text))


class PopulationTests(TestCase):
    def test_confidence_is_the_mean_over_those_who_meet_the_condition(self):
        np.testing.assert_allclose(census(PEOPLE).means(rule("a>b")), (1 / 3, (2 / 3 + 1) / 2))

    def test_papers_truth_counts_zeros_for_what_happened_once(self):
        truth = PaperCrowd(PEOPLE, design(), 0).census
        np.testing.assert_allclose(truth.means(rule("a>b")), (1 / 6, 2 / 9))

    def test_true_rules_are_those_of_a_search_through_all_rules(self):
        rng = np.random.default_rng(0)
        days = rng.random((8, 15, 5)) < (0.8, 0.7, 0.6, 0.5, 0.1)
        people = Population([[np.array(TERMS[:5])[day].tolist() for day in own] for own in days])
        itemsets = [each for size in (2, 3, 4) for each in combinations(TERMS[:5], size)]
        for faults in ((), USUAL_FAULTS, FAULTS):
            truth = census(people, faults)
            means = {each: truth.means(each) for terms in itemsets for each in rules_over(terms)}
            expected = {each for each, (s, c) in means.items() if s >= 0.061 and c >= 0.31}
            self.assertIn(4, {len(each.terms) for each in expected})
            found = truth.true_rules(design(support=0.061, confidence=0.31, max_size=4))
            self.assertEqual(found, expected)

    def test_census_leaves_out_the_careless(self):
        self.assertEqual(Census(Memory(PEOPLE), without=[0, 2]).means(rule("a>b")), (0.5, 1))

    def test_planted_rules_are_true(self):
        rules = [rule("a>b"), rule("cd>e")]
        self.assertLessEqual(
            set(rules), census(planted(design(), TERMS, rules)).true_rules(design())
        )

    def test_lifelike_crowd_has_about_the_wanted_number_of_true_rules(self):
        for faults in ((), USUAL_FAULTS):
            people = lifelike(design(), TERMS, 30, holders=0.8, seed=0, faults=faults)
            truth = census(people, faults).true_rules(design())
            self.assertAlmostEqual(len(truth), 30, delta=30 * LEEWAY + 1)


class MemoryTests(TestCase):
    def test_conjunctions_move_half_way_to_their_rarer_part(self):
        np.testing.assert_allclose(recalled("ab>c", "conjunction")[0], np.sqrt(2 / 8 * 3 / 8))
        np.testing.assert_allclose(recalled("b>ac", "conjunction")[1], np.sqrt(1 / 3 * 1 / 3))
        np.testing.assert_allclose(recalled("ab>c", "conjunction")[1], 1 / 2)
        both = Memory(Population([["abc", "ab", "ab", "ac"]]), ["conjunction"]).recall(rule("a>bc"))
        np.testing.assert_allclose(both.confidence, np.sqrt(1 / 4 * 2 / 4))

    def test_a_quarter_answer_the_reverse(self):
        found = np.sort(recalled("a>b", "inverse").confidence)
        np.testing.assert_allclose(found, [2 / 4] * 6 + [2 / 3] * 2)

    def test_answers_shrink_to_the_middle_and_never_stays(self):
        frequency, confidence = recalled("a>c", "middle")
        np.testing.assert_allclose(frequency, expit(0.4 * logit(0.2)))
        np.testing.assert_allclose(confidence, expit(0.6 * logit(0.25)))
        np.testing.assert_array_equal(recalled("z>a", *FAULTS).frequency, 0)

    def test_wording_shifts_everyone_alike_by_half_a_logit(self):
        shifts = [Memory(DIARY, ["wording"], seed).recall(rule("a>b"))[1] for seed in range(300)]
        self.assertEqual(np.ptp(shifts, axis=1).max(), 0)
        self.assertAlmostEqual(logit(shifts).std(), 0.5, delta=0.05)

    def test_each_fault_changes_some_answers(self):
        rules = [each for terms in ("ab", "ac", "bc", "abc") for each in rules_over(tuple(terms))]
        exact = [Memory(DIARY).recall(each) for each in rules]
        for fault in FAULTS:
            said = [[Memory(DIARY, [fault], s).recall(each) for each in rules] for s in range(5)]
            self.assertFalse(np.allclose(said, exact), fault)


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

    def test_middling_people_pick_among_three_options_of_each_list(self):
        crowd = DropdownCrowd(PEOPLE, design(), 0, middling=1)
        said = [crowd.answer(n, rule(f"{t}>z")) for n in range(3) for t in TERMS]
        self.assertEqual({each.frequency for each in said}, {30 / 365, 1 / 7, 2.5 / 7})
        self.assertEqual({each.confidence for each in said}, {0.25, 0.5, 0.75})
