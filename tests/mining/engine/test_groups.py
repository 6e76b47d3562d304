"""Comparing groups: the test's tails, its corrections, and the search for rules that differ."""

from dataclasses import replace
from itertools import combinations
from unittest import TestCase

import numpy as np
from scipy.stats import hypergeom

from mining.engine.design import CONFIDENCES
from mining.engine.findings import Mean
from mining.engine.groups import differences, trend
from mining.engine.groups.differences import Comparison
from mining.engine.groups.scouting import Scout
from mining.engine.rules import Rule, RuleAnswer

TEA = Rule.of(["headache"], ["tea"])


def p_value(members, others):
    values = np.array([*members, *others], float)
    row, test, score = trend.tally(np.zeros(len(values), int), values)
    counts = np.bincount(row) * 1.0, np.bincount(row, np.arange(len(values)) < len(members))
    return trend.p_values(trend.Tallies(test, score, *counts))[0]


def said(rule, *samples):
    """Answers with these confidences, a sample for each of the groups 0, 1 and so on."""
    return [
        RuleAnswer(1000 * group + n, rule, 0.5, confidence, group=group)
        for group, sample in enumerate(samples)
        for n, confidence in enumerate(sample)
    ]


def compared(answers, **options):
    return Comparison(answers, {each.person: each.group for each in answers}, **options)


class Trend(TestCase):
    def test_with_two_values_it_is_near_fishers_exact_test_even_far_out(self):
        for size, holders, group, both in (
            (100, 3, 5, 3),
            (10, 5, 5, 5),
            (2000, 51, 51, 7),
            (100, 27, 35, 21),
        ):
            members = [1] * both + [0] * (group - both)
            others = [1] * (holders - both) + [0] * (size - group - holders + both)
            exact = 2 * hypergeom.sf(both - 1, size, holders, group)
            self.assertAlmostEqual(p_value(members, others) / exact, 1.1, delta=0.2)
            self.assertAlmostEqual(p_value(others, members), p_value(members, others))

    def test_it_is_near_a_count_of_all_permutations(self):
        rng = np.random.default_rng(1)
        for shift in (0, 1, 2, 3, 5):
            members, others = rng.integers(4, size=6) + shift, rng.integers(4, size=10)
            scores = np.unique([*members, *others], return_inverse=True)[1].tolist()
            sums, seen = np.array(list(map(sum, combinations(scores, 6)))), sum(scores[:6])
            exact = min(2 * min((sums >= seen).mean(), (sums <= seen).mean()), 1)
            self.assertAlmostEqual(
                p_value(members, others) / exact, 1, delta=0.05 if exact > 0.01 else 0.35
            )

    def test_nothing_is_shown_where_all_say_the_same(self):
        self.assertEqual(p_value([1] * 9, [1] * 9), 1)


class Differences(TestCase):
    def test_figures_are_plain_means_and_the_gap_is_the_first_group_less_the_second(self):
        never = RuleAnswer(99, TEA, 0, None, group=0)
        found = compared([*said(TEA, [0.9, 0.75] * 6, [0.1, 0.25] * 9), never]).difference(TEA)
        first, second = found.groups.values()
        self.assertEqual((first.people, first.meeting, second.people), (13, 12, 18))
        self.assertAlmostEqual(first.support.value, 0.825 * 0.5 * 12 / 13)
        self.assertAlmostEqual(found.confidence.value, 0.65)
        self.assertTrue(found.differs and 0 < found.confidence.low < 0.65 < found.confidence.high)

    def test_an_interval_for_a_gap_is_newcombes(self):
        # His example (a), 56/70 less 48/80, from their Wilson intervals.
        found = differences.gap(Mean(0.8, 0.6918, 0.8770), Mean(0.6, 0.4905, 0.7004))
        np.testing.assert_allclose(found, (0.2, 0.0524, 0.3339), atol=2e-4)

    def test_more_rules_and_steering_each_ask_for_more_evidence(self):
        answers = said(TEA, [0.9] * 6, [0.25] * 6)
        alike = [a for n in range(20) for a in said(Rule.of("a", [str(n)]), [0.5] * 5, [0.5] * 5)]
        self.assertEqual(compared(answers).differing, [TEA])
        self.assertEqual(compared(answers + alike).differing, [])
        self.assertEqual(compared(answers, steered=True).differing, [])
        self.assertEqual(compared(answers, steered=True, fixed=[TEA]).differing, [TEA])

    def test_a_rule_that_steering_dropped_early_still_counts_as_looked_at(self):
        answers = said(TEA, [0.9] * 6, [0.25] * 6) + said(Rule.of("a", "b"), [0.5], [0.5])
        self.assertEqual([compared(answers, steered=s).looked_at for s in (False, True)], [1, 2])

    def test_of_three_groups_the_one_that_stands_out_is_named(self):
        found = compared(said(TEA, [0.25, 0.5] * 5, [0.25, 0.5] * 5, [1] * 10)).difference(TEA)
        self.assertEqual((found.group, found.differs, found.confidence.value), (2, True, 0.625))

    def test_volunteered_answers_repeats_and_people_without_a_group_do_not_count(self):
        answers = said(TEA, [0.5] * 5, [0.5] * 5)
        extra = [replace(answers[0], confidence=1), replace(answers[0], person=7, volunteered=True)]
        groups = {each.person: each.group for each in answers + extra}
        found = Comparison([*answers, *extra, replace(answers[0], person=8)], groups)
        self.assertEqual(found.difference(TEA), compared(answers).difference(TEA))

    def test_stopping_as_soon_as_a_rule_seems_to_differ_keeps_the_risk(self):
        rng, rules, people = np.random.default_rng(1), 300, 60
        values = rng.choice(CONFIDENCES, (people, rules), p=[0.5, 0.2, 0.1, 0.05, 0.05, 0.05, 0.05])
        answers = [
            RuleAnswer(person, Rule.of("a", [str(n)]), 0.5, value, group=person % 3 == 0)
            for person, row in enumerate(values.tolist())
            for n, value in enumerate(row)
        ]
        ever = {False: set(), True: set()}
        for so_far in range(15, people + 1, 9):
            for steered, rejected in ever.items():
                found = compared(answers[: so_far * rules], steered=steered)
                # Both measures say the same here, so each p-value is twice what it need be.
                rejected |= {rule for rule in found.tested if found.p_value(rule) <= 2 * 0.1}
        self.assertGreater(len(ever[False]), 0.1 * rules)
        self.assertLess(len(ever[True]), 0.1 * rules)


class Scouting(TestCase):
    def test_a_hint_comes_first_a_likeness_last_and_a_settled_rule_not_at_all(self):
        hinted, alike, unheard, settled = (Rule.of("a", outcome) for outcome in "bcde")
        scout, supports = Scout(), dict.fromkeys([hinted, alike, unheard, settled], 0.1)
        self.assertEqual(scout.likeliest(supports), [])
        scout.follow(hinted, said(hinted, [0.9], [0.1, 0.25]))
        scout.follow(alike, said(alike, [0.5], [0.5, 0.5]))
        scout.follow(settled, said(settled, [0.9] * 20, [0.1] * 20))
        self.assertEqual(scout.likeliest(supports), [hinted, unheard, alike])
