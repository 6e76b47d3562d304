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
    holm,
    interval,
    suggest,
)
from mining.engine.findings import Mean
from mining.engine.rules import RuleAnswer
from tests.mining.engine.studies import TERMS, design, rule, said

RULES = [rule(f"a>{term}") for term in TERMS[1:6]]


def judged(answers, rules=RULES[:1]):
    return confirm(design(), rules, answers)[0]


def said_of(about, frequency, confidence):
    return [RuleAnswer(person, about, frequency, confidence) for person in range(25)]


def varied(about, people, rng, frequencies=(30 / 365, 1 / 7, 2.5 / 7), confidences=(0.25, 0.75)):
    picks = rng.choice(frequencies, people).tolist(), rng.choice(confidences, people).tolist()
    return [
        RuleAnswer(n, about, f, c if f else None)
        for n, (f, c) in enumerate(zip(*picks, strict=True))
    ]


class IntervalTests(TestCase):
    def test_yes_or_no_answers_get_clopper_and_pearsons_interval(self):
        for yes in (0, 1, 7, 20):
            found = interval(np.r_[np.ones(yes), np.zeros(20 - yes)], 0.025, 0.025)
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
                    interval(each, 0.05, 0.05)
                    for each in rng.choice(values, (200, people), p=chances)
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

    def test_holms_steps_stop_at_the_first_test_that_fails(self):
        p_values = np.array([[0.04, 0.04], [0.016, 0.017], [0.024, 0.018]])
        self.assertEqual(holm(p_values).T.tolist(), [[True] * 3, [False] * 3])

    def test_confirmed_rules_hand_their_risk_on_unless_the_round_was_frozen_without_that(self):
        strong = [answer for each in RULES[1:] for answer in said_of(each, 1.0, 0.9)]
        answers = said_of(RULES[0], 1.0, 0.35) + strong
        # Equal answers clear a bound of 0.3 / 0.35 of their value with p = (6/7)^25, or 0.021.
        for stepwise, verdict in ((True, Verdict.CONFIRMED), (False, Verdict.OPEN)):
            found = confirm(design(), RULES, answers, stepwise=stepwise)[0]
            self.assertIs(found.verdict, verdict)
        self.assertIs(judged(said_of(RULES[0], 1.0, 0.35), RULES).verdict, Verdict.OPEN)

    def test_false_rules_beside_true_ones_are_rarely_confirmed(self):
        rng, wrong = np.random.default_rng(1), []
        strong = [answer for each in RULES[2:] for answer in said_of(each, 1.0, 0.9)]
        for _ in range(200):
            answers = [answer for each in RULES[:2] for answer in varied(each, 60, rng)]
            found = confirm(design(confidence=0.501), RULES, strong + answers)
            wrong.append(any(each.verdict is Verdict.CONFIRMED for each in found[:2]))
        self.assertLessEqual(fmean(wrong), RISK)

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
        rng, verdicts = np.random.default_rng(0), []
        for _ in range(5):
            earlier = [answer for each in RULES for answer in varied(each, 15, rng)]
            people = suggest(design(), self.hopes(0.097, 0.5), earlier).people
            verdicts += [
                each.verdict is Verdict.CONFIRMED
                for _ in range(20)
                for each in confirm(
                    design(), RULES, [a for r in RULES for a in varied(r, people, rng)]
                )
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
