from unittest import TestCase

from filtering.engine.bayes.contradictions import Agreement, agreements
from filtering.engine.simulation.planted import PlantedCrowd, plant
from filtering.engine.votes import Pair, Vote


def flagged(seed, **faults):
    truth = plant(30, (0.5,), seed)
    known = {Pair(item, 0): row[0] for item, row in enumerate(truth)}
    crowd = PlantedCrowd(truth, seed, **faults)
    votes = [crowd.answer(person, pair) for pair in known for person in range(3)]
    return agreements(known, votes, 1)[0].flagged


class WordingCheckTests(TestCase):
    def test_crowd_at_chance_is_flagged_and_an_ordinary_one_is_not(self):
        self.assertGreaterEqual(sum(flagged(seed, misread=0.5) for seed in range(40)), 36)
        self.assertLessEqual(sum(flagged(seed, misread=0.05) for seed in range(40)), 1)

    def test_lone_votes_ties_and_other_pairs_are_not_compared(self):
        known = {Pair(item, 0): item < 4 for item in range(5)}
        by_item = ([3, 2], [-3, -3, 1], [-3, 0], [3, -3], [1, 1], [-3, -3])
        votes = [
            Vote(person, Pair(item, 0), value)
            for item, values in enumerate(by_item)
            for person, value in enumerate(values)
        ]
        self.assertEqual(
            agreements(known, votes, 2), [Agreement(1, 0, 1, 1), Agreement(0, 0, 0, 0)]
        )

    def test_one_contradiction_is_never_enough(self):
        self.assertFalse(Agreement(0, 0, 1, 0).flagged)
        self.assertFalse(Agreement(0, 0, 0, 0).flagged)
