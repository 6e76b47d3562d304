from collections import Counter
from unittest import TestCase

from crowdsite.engine.sitting import Sitting
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.rehearsal import Assumptions, questionnaire, rehearse
from mining.engine.simulation.synthetic import planted
from mining.engine.simulation.trials import run_trial
from tests.mining.engine.studies import TERMS, design, rule


class RehearsalTests(TestCase):
    def test_quality_rises_ahead_of_the_questionnaire_and_progress_is_told(self):
        told = []
        found = rehearse(
            design(terms=("a", "b")),
            Assumptions(terms=10, rules=15),
            answers=240,
            runs=2,
            progress=lambda *state: told.append(state),
        )
        self.assertEqual(found.adaptive[-1].answers, 240)
        self.assertGreater(found.adaptive[-1].mean, found.adaptive[0].mean)
        self.assertGreater(found.adaptive[-1].mean, found.fixed[-1].mean)
        self.assertAlmostEqual(found.true_rules, 15, delta=2)
        for point in (*found.adaptive, *found.fixed):
            self.assertTrue(0 <= point.low <= point.mean <= point.high <= 1)
        self.assertEqual((told == sorted(told), told[-1]), (True, (960, 960)))

    def test_design_that_can_ask_nothing_finds_nothing(self):
        found = rehearse(design(open_share=0), Assumptions(4, 3), answers=20, runs=1)
        self.assertEqual({point.high for point in found.adaptive}, {0})

    def test_questionnaire_asks_every_allowed_rule_equally_often(self):
        own = design(rules=(rule("ab>c"),), only_conditions=frozenset("a"))
        people = planted(own, TERMS[:3], [rule("a>b")], persons=10)
        fixed = questionnaire(own, TERMS[:3], 20)
        trial = run_trial(
            fixed, DropdownCrowd(people, own, 0), set(), budget=20, sitting=Sitting(3)
        )
        expected = {rule(text): 4 for text in ("ab>c", "a>b", "a>c", "b>c", "c>b")}
        self.assertEqual(Counter(answer.rule for answer in trial.answers), expected)

    def test_assumption_beyond_its_limits_is_refused(self):
        with self.assertRaisesRegex(ValueError, "terms must be from 2 to 200"):
            Assumptions(terms=201)
