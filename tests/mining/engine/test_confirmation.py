from statistics import fmean
from unittest import TestCase

import numpy as np
from scipy.stats import binomtest

from mining.engine.confirmation import (
    RISK,
    SIZES,
    PriorEstimate,
    Verdict,
    confirm,
    interval,
    suggest,
)
from mining.engine.findings import Mean
from mining.engine.rules import RuleAnswer
from tests.mining.engine.studies import TERMS, design, rule, said

RULES = [rule(f"a>{term}") for term in TERMS[1:6]]


def judged(answers, rules=RULES[:1]):
    return confirm(design(), rules, answers)[0]


def varied(about, people, rng, frequencies=(30 / 365, 1 / 7, 2.5 / 7), confidences=(0.25, 0.75)):
    picks = rng.choice(frequencies, people).tolist(), rng.choice(confidences, people).tolist()
    return [
        RuleAnswer(n, about, f, c if f else None)
        for n, (f, c) in enumerate(zip(*picks, strict=True))
    ]


class IntervalTests(TestCase):
    def test_yes_or_no_answers_get_clopper_and_pearsons_interval(self):
        for yes in (0, 1, 7, 20):
            found = interval(np.r_[np.ones(yes), np.zeros(20 - yes)], 0.025)
            exact = binomtest(yes, 20).proportion_ci(0.95)
            np.testing.assert_allclose(found, (yes / 20, *exact), atol=1e-6)

    def test_skewed_answers_of_few_people_are_covered(self):
        rng = np.random.default_rng(0)
        for values, chances in (
            ((0, 0.01, 0.7), (0.6, 0.35, 0.05)),
            ((0, 0.04, 0.07), (0.1, 0.6, 0.3)),
            ((0.1, 0.9, 1), (0.08, 0.3, 0.62)),
        ):
            true = np.dot(values, chances)
            for people in (5, 15, 60):
                found = [
                    interval(each, 0.05) for each in rng.choice(values, (200, people), p=chances)
                ]
                self.assertLessEqual(fmean(each.low > true for each in found), 0.07)
                self.assertLessEqual(fmean(each.high < true for each in found), 0.07)


class VerdictTests(TestCase):
    def test_strong_rule_is_confirmed_with_plain_means(self):
        found = judged(said("a>b", 5 / 7, 0.75, range(15)) + said("a>b", 0, None, range(15, 20)))
        self.assertEqual((found.verdict, found.people, found.meeting), (Verdict.CONFIRMED, 20, 15))
        self.assertAlmostEqual(found.support.value, 5 / 7 * 0.75 * 0.75)
        self.assertAlmostEqual(found.confidence.value, 0.75)

    def test_either_mean_can_refute(self):
        self.assertIs(judged(said("a>b", 1.0, 0.1, range(20))).verdict, Verdict.REFUTED)
        self.assertIs(judged(said("a>b", 0.0, None, range(150))).verdict, Verdict.REFUTED)

    def test_twenty_nevers_do_not_rule_out_a_habit_of_a_few(self):
        self.assertIs(judged(said("a>b", 0.0, None, range(20))).verdict, Verdict.OPEN)

    def test_few_people_or_none_leave_a_rule_open(self):
        self.assertIs(judged(said("a>b", 1.0, 1.0, range(9))).verdict, Verdict.OPEN)
        self.assertEqual((judged([]).verdict, judged([]).support), (Verdict.OPEN, None))
        self.assertEqual(confirm(design(), [], []), [])

    def test_person_counts_once_and_open_answers_never(self):
        volunteered = RuleAnswer(2, rule("a>b"), 1.0, 1.0, volunteered=True)
        self.assertEqual(judged([*said("a>b", 1.0, 0.5, [1] * 20), volunteered]).people, 1)

    def test_more_rules_widen_the_intervals(self):
        answers = said("a>b", 1 / 7, 0.5, range(20))
        self.assertLess(judged(answers, RULES).support.low, judged(answers).support.low)

    def test_rules_just_short_of_the_threshold_are_rarely_confirmed(self):
        rng = np.random.default_rng(0)
        verdicts = [
            {
                each.verdict
                for each in confirm(
                    design(confidence=0.501),
                    RULES,
                    [answer for each in RULES for answer in varied(each, 30, rng)],
                )
            }
            for _ in range(150)
        ]
        self.assertLessEqual(fmean(Verdict.CONFIRMED in each for each in verdicts), RISK)


class SuggestionTests(TestCase):
    def hopes(self, support, confidence):
        means = (Mean(value, 0.9 * value, 1.1 * value) for value in (support, confidence))
        sides = tuple(means)
        return [PriorEstimate(each, *sides, 1.0) for each in RULES]

    def test_suggested_people_settle_most_rules(self):
        rng = np.random.default_rng(0)
        earlier = [answer for each in RULES for answer in varied(each, 15, rng)]
        people = suggest(design(), self.hopes(0.097, 0.5), earlier).people
        verdicts = [
            judged(varied(RULES[0], people, rng), RULES).verdict is Verdict.CONFIRMED
            for _ in range(100)
        ]
        self.assertTrue(0.75 <= fmean(verdicts) < 1, fmean(verdicts))

    def test_weaker_rules_need_more_people(self):
        strong, weak, hopeless = (
            suggest(design(), self.hopes(*means))
            for means in ((0.3, 0.9), (0.08, 0.5), (0.03, 0.3))
        )
        self.assertLess(strong.people, weak.people)
        self.assertEqual(hopeless.people, SIZES[-1])
        self.assertLess(hopeless.settled, 0.5)
