from unittest import TestCase

from filtering.engine.design import Design
from filtering.engine.findings import State
from filtering.engine.simulation.replay import Ballot, Condition, Recording, ReplayedCrowd
from filtering.engine.simulation.runs import best_order, finishing_curve, run_recorded
from filtering.engine.votes import Pair


def recording(truths, voters=3, named=True):
    """Everyone votes rightly. There is a list of true answers for each criterion."""
    truth = {Pair(i, c): bool(each) for c, row in enumerate(truths) for i, each in enumerate(row)}
    ballots = {
        pair: [Ballot(person, 3 if passes else -3) for person in range(voters)]
        for pair, passes in truth.items()
    }
    return Recording("abcd"[: len(truths[0])], "xyz"[: len(truths)], ballots, truth, named)


class ReplayTests(TestCase):
    def test_named_voters_are_each_drawn_once(self):
        crowd = ReplayedCrowd(recording([[1]]), 0)
        *votes, none_left = (crowd.answer(99, Pair(0, 0)) for _ in range(4))
        self.assertEqual(({vote.person for vote in votes}, none_left), ({0, 1, 2}, None))

    def test_unnamed_votes_never_run_out_and_come_from_new_people(self):
        run = run_recorded(Design("fixed", 1, 1), recording([[1]], voters=1, named=False))
        self.assertEqual(len({vote.person for vote in run.votes}), 5)

    def test_pair_closes_when_its_votes_run_out(self):
        run = run_recorded(Design("lottery", 1, 1), recording([[1]]))
        self.assertEqual((len(run.votes), run.findings.items[0].state), (3, State.KEPT))

    def test_negation_flips_votes_and_truth(self):
        query = recording([[1, 0]]).query([Condition(0, wanted=False)])
        self.assertEqual((query.criteria, query.passing()), (["not:x"], {1}))
        self.assertEqual(query.ballots[Pair(0, 0)][0].value, -3)

    def test_clairvoyant_asks_the_most_selective_criterion_first(self):
        votes = recording([[1, 1, 1, 1], [0, 0, 0, 1], [0, 1, 1, 1]], named=False)
        self.assertEqual(best_order(votes), [1, 2, 0])
        self.assertEqual(len(run_recorded(Design("clairvoyant", 4, 3), votes).votes), 3 * 5 + 15)

    def test_curve_rises_as_items_are_finished(self):
        run = run_recorded(Design("lottery", 2, 1), recording([[1, 0]], named=False))
        self.assertEqual(finishing_curve([run.summary()], 2), [(0, 0), (5, 0.5), (10, 1)])
