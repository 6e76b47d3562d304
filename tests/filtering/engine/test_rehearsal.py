from unittest import TestCase

from filtering.engine.design import Design
from filtering.engine.simulation.rehearsal import Assumptions, Difficulty, mock_study, rehearse
from filtering.engine.simulation.runs import run_planted
from filtering.engine.votes import Pair


class RehearsalTests(TestCase):
    def test_default_strategy_is_cheaper_than_the_fixed_design_and_as_good(self):
        steps = []
        found = rehearse(
            Design("bayes", 50_000, 2),
            Assumptions(),
            size=1200,
            progress=lambda *s: steps.append(s),
        )
        self.assertLess(found.sampled, 100)
        self.assertEqual(tuple(found.fixed.votes), (500_000,) * 3)
        self.assertLess(found.own.votes.high, found.fixed.votes.low)
        self.assertGreater(found.own.f1.mean, found.fixed.f1.mean - 0.03)
        curve = found.own.curve
        self.assertEqual(curve[0], (0, 0, 0, 0))
        self.assertEqual(curve[-1], (found.own.votes.mean, *found.own.f1))
        self.assertEqual(steps, [(done, 6) for done in range(7)])

    def test_sample_scales_to_what_the_whole_study_takes(self):
        design = Design("lottery", 600, 2)
        found = rehearse(design, Assumptions(), size=3000)
        whole = run_planted(*mock_study(design, Assumptions(), 600, run=9)).summary()
        self.assertAlmostEqual(found.own.votes.mean / whole.votes, 1, delta=0.1)
        self.assertTrue(found.own.f1.low <= whole.score.f <= found.own.f1.high)

    def test_worse_crowd_costs_more_and_finds_less(self):
        good, bad = (
            rehearse(Design("lottery", 40, 1), each).own
            for each in (
                Assumptions(0.5, Difficulty.EASY, 0),
                Assumptions(0.5, Difficulty.HARD, 0.3),
            )
        )
        self.assertLess(good.votes.mean, bad.votes.mean)
        self.assertGreater(good.f1.mean, bad.f1.mean)

    def test_crowd_has_the_assumed_share_of_passing_items(self):
        for share, passing in ((0.001, 1), (0.3, 30), (1, 100)):
            _, crowd = mock_study(
                Design("bayes", 100, 3), Assumptions(kept_share=share), 100, run=0
            )
            self.assertEqual(len(crowd.passing()), passing)

    def test_team_known_answers_and_settled_items_shape_the_cost(self):
        known = {Pair(0, 0): True, Pair(1, 0): False}
        design = Design("fixed", 10, 1, known=known, settled=frozenset({2}), team=2)
        found = rehearse(design, Assumptions())
        self.assertEqual((found.items, found.own.votes.mean, found.fixed.votes.mean), (7, 18, 14))

    def test_smallest_study_and_hopeless_crowd_give_a_result(self):
        found = rehearse(Design("bayes", 1, 1), Assumptions(careless_share=1), size=1)
        self.assertGreaterEqual(found.own.votes.low, 2)

    def test_nothing_to_decide_and_impossible_shares_are_refused(self):
        self.assertRaises(ValueError, rehearse, Design("bayes", 0, 1), Assumptions())
        for shares in ({"kept_share": 0}, {"kept_share": float("nan")}, {"careless_share": 1.5}):
            self.assertRaises(ValueError, Assumptions, **shares)
