from unittest import TestCase

from filtering.engine.design import Design
from filtering.engine.findings import State
from filtering.engine.simulation.forecast import NEXT, ItemProgress, forecast
from filtering.engine.simulation.planted import PlantedCrowd, plant
from filtering.engine.simulation.runs import run_planted
from filtering.engine.strategies import STRATEGIES
from filtering.engine.votes import Pair, Vote
from tests.filtering.engine.test_strategies import odd_studies
from tests.filtering.engine.voting import findings_after


def after(design, votes):
    return forecast(design, ItemProgress.of(findings_after(design, votes)))


class ForecastTests(TestCase):
    def test_quarter_of_a_study_foretells_the_whole(self):
        for strategy in STRATEGIES:
            with self.subTest(strategy):
                design = Design(strategy, 240, 2)
                votes = run_planted(design, PlantedCrowd(plant(240, (0.4, 0.7)))).votes
                ahead = after(design, votes[: len(votes) // 4])
                self.assertTrue(ahead.firm and ahead.worthwhile)
                self.assertAlmostEqual(ahead.total / len(votes), 1, delta=0.2)
                self.assertTrue(ahead.low <= len(votes) - ahead.spent <= ahead.high)
                later = findings_after(design, votes[: ahead.spent + NEXT]).items
                finished = ahead.pending - sum(each.state is State.PENDING for each in later)
                self.assertAlmostEqual(ahead.next_finished, finished, delta=0.4 * finished)
                done = after(design, votes)
                self.assertEqual((done.total, done.high, done.worthwhile), (len(votes), 0, False))

    def test_fixed_design_is_foretold_exactly_from_the_start(self):
        for team, total in ((None, 150), (2, 60)):
            ahead = after(Design("fixed", 10, 3, team=team), [Vote(0, Pair(0, 0), 3)])
            self.assertEqual((ahead.total, ahead.low, ahead.high), (total, total - 1, total - 1))

    def test_study_with_no_votes_gets_only_a_wide_range(self):
        ahead = after(Design("bayes", 1000, 2), [])
        self.assertFalse(ahead.firm)
        self.assertGreater(ahead.high, 2 * ahead.low)

    def test_items_that_the_researcher_decided_need_no_votes(self):
        design = Design("fixed", 3, 1, settled=frozenset({0}))
        self.assertEqual(after(design, []).remaining, 10)

    def test_votes_that_would_only_confirm_the_leans_are_not_worth_it(self):
        votes = [Vote(person, Pair(item, 0), 3) for item in range(4) for person in range(4)]
        self.assertFalse(after(Design("lottery", 4, 1), votes).worthwhile)
        self.assertTrue(after(Design("lottery", 5, 1), votes).worthwhile)

    def test_forecast_is_sound_on_any_log(self):
        for strategy in ("lottery", "fixed"):
            for design, votes in odd_studies(strategy, 12):
                ahead = after(design, votes)
                self.assertTrue(ahead.pending <= ahead.low <= ahead.remaining <= ahead.high, design)
                self.assertTrue(0 <= ahead.next_finished <= ahead.pending, design)
