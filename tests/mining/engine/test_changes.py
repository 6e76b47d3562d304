"""Paired changes between two waves."""

from unittest import TestCase

import numpy as np

from mining.engine import changes
from mining.engine.rules import Rule, RuleAnswer

RULE = Rule.of(["a"], ["b"])


def said(*pairs, start=0):
    return {n: RuleAnswer(n, RULE, *pair) for n, pair in enumerate(pairs, start)}


class Changes(TestCase):
    def test_only_the_same_person_is_paired_and_a_confidence_needs_the_condition_twice(self):
        first = said((1, 1), (1, 0.5), (0.5, 0.5), (0, None))
        later = said((1, 0.75), (0, None), (1, 1), (1, 1), start=1)
        people, meeting, support, confidence = changes.change(first, later)
        self.assertEqual((people, meeting), (3, 1))
        np.testing.assert_allclose(support[:2], (0.75 / 3, 1.75 / 3))
        self.assertAlmostEqual(support.change.value, 1 / 3)
        self.assertEqual(confidence.change.value, 0.25)
        stayed, left = attrition = changes.attrition(first, later)
        self.assertEqual((stayed.people, left.people), (3, 1))
        self.assertAlmostEqual(attrition.gaps.support.value, 0.25 - 1)

    def test_intervals_hold_for_few_people_and_skewed_changes(self):
        rng = np.random.default_rng(1)
        for steps, odds in (((0, 1), (0.95, 0.05)), ((0.05, -0.9), (0.9, 0.1)), ((-1, 1), None)):
            truth = np.average(steps, weights=odds)
            for people in (5, 30):
                draws = rng.choice(steps, (300, people), p=odds)
                found = [changes.shift(np.maximum(-d, 0), np.maximum(d, 0)).change for d in draws]
                held = np.mean([each.low <= truth <= each.high for each in found])
                self.assertGreaterEqual(held, 0.95, (steps, people))

    def test_the_p_value_agrees_with_the_interval(self):
        rng, outcomes = np.random.default_rng(2), set()
        for _ in range(100):
            found = changes.shift(rng.random(20) * 0.5, rng.random(20))
            self.assertEqual(found.p_value < 0.05, found.change.low > 0)
            outcomes.add(found.p_value < 0.05)
        self.assertEqual(outcomes, {True, False})

    def test_a_change_that_passes_alone_may_not_among_many_rules(self):
        first = said(*[(1, 0.25)] * 14)
        moved, still = changes.change(first, said(*[(1, 0.75)] * 14)), changes.change(first, first)
        self.assertEqual(changes.changed([moved, still]), [True, False])
        self.assertEqual(changes.changed([moved, *[still] * 39]), [False] * 40)
        self.assertEqual(changes.changed([]), [])
