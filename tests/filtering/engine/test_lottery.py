from collections import Counter
from unittest import TestCase

import numpy as np

from crowdsite.engine.asking import Pause, Turn
from filtering.engine.board import ambiguity
from filtering.engine.design import Design
from filtering.engine.findings import State
from filtering.engine.paper.consensus import chance, consensus, next_check
from filtering.engine.paper.lottery import Clairvoyant, doubled
from filtering.engine.strategies import chooser, filterer
from filtering.engine.votes import Pair
from tests.filtering.engine.voting import cast, one_item, quotas, verdict


def choose(engine, strategy, person=0, in_flight=(), had=(), recent=()):
    offers = (offer for offer in engine.offers() if offer.question not in had)
    return chooser(strategy)(
        Turn(offers, dict(in_flight), engine.study_weights(), recent, (0, person, 0))
    )


def criterion_shares(engine, strategy, people=2000):
    drawn = Counter(choose(engine, strategy, person).criterion for person in range(people))
    return {criterion: times / people for criterion, times in drawn.items()}


class ConsensusTests(TestCase):
    def test_chance_is_the_tail_of_the_beta_distribution(self):
        # With whole counts, the tail is a binomial sum over y + n + 1 fair coins.
        self.assertAlmostEqual(chance(5 * 5, 0), 63 / 64)
        self.assertAlmostEqual(chance(4 * 5, 1 * 5), 57 / 64)
        self.assertAlmostEqual(chance(2 * 5, 3 * 5), 22 / 64)
        self.assertEqual(chance(7, 7), 0.5)

    def test_four_to_one_is_a_consensus_and_three_to_two_is_not(self):
        self.assertIs(consensus(20, 5), True)
        self.assertIs(consensus(5, 20), False)
        self.assertIsNone(consensus(15, 10))

    def test_checks_fall_at_five_seven_nine(self):
        self.assertEqual([next_check(votes) for votes in range(9)], [5, 5, 5, 5, 5, 7, 7, 9, 9])

    def test_votes_weigh_by_sureness(self):
        for value, weight in ((1, 0.6), (2, 0.8), (3, 1.0), (0, 0.0)):
            found = verdict(one_item("lottery", [value] * 4)).chances[0]
            self.assertAlmostEqual(found, 1 - 0.5 ** (4 * weight + 1))

    def test_four_unanimous_votes_wait_for_a_fifth(self):
        engine = one_item("lottery", [3] * 4)
        self.assertEqual((verdict(engine).state, quotas(engine)), (State.PENDING, {(0, 0): 1}))

    def test_cannot_tell_counts_towards_the_check(self):
        self.assertIs(verdict(one_item("lottery", [3, 3, 3, 0, 0])).state, State.KEPT)

    def test_no_consensus_asks_for_two_more_and_waits_for_both(self):
        engine = one_item("lottery", [3, 3, 2, -3, 0])
        self.assertEqual(quotas(engine), {(0, 0): 2})
        self.assertIs(verdict(cast(engine, 0, 0, [3])).state, State.PENDING)
        self.assertIs(verdict(cast(engine, 0, 0, [3])).state, State.KEPT)

    def test_pair_at_the_cap_goes_to_review_with_its_lean(self):
        for last, passes in ((3, True), (-3, False), (0, False)):
            engine = one_item("lottery", [3, -3] * 10 + [last])
            self.assertEqual((verdict(engine).state, quotas(engine)), (State.REVIEW, {}))
            self.assertEqual(verdict(engine).passes, passes)


class ExitTests(TestCase):
    def test_item_leaves_at_its_first_failed_criterion(self):
        for strategy in ("lottery", "random"):
            engine = one_item(strategy, [3], [-3] * 5, [])
            self.assertEqual((verdict(engine).state, verdict(engine).failed), (State.REJECTED, 1))
            self.assertEqual(quotas(engine), {})

    def test_item_is_kept_only_when_every_criterion_has_passed(self):
        engine = one_item("lottery", [3] * 5, [])
        self.assertEqual((verdict(engine).state, quotas(engine)), (State.PENDING, {(0, 1): 5}))
        self.assertIs(verdict(cast(engine, 0, 1, [3] * 5)).state, State.KEPT)

    def test_fixed_asks_five_on_every_pair_even_after_a_failure(self):
        self.assertEqual(quotas(one_item("fixed", [-3] * 5, [3])), {(0, 1): 4})

    def test_fixed_goes_by_the_weighted_majority(self):
        self.assertIs(verdict(one_item("fixed", [3, 3, -1, -1, -1])).state, State.KEPT)
        self.assertIs(verdict(one_item("fixed", [3, 3, -1, -1, -3])).state, State.REJECTED)
        self.assertIs(verdict(one_item("fixed", [3, 3, 0, -3, -3])).state, State.REVIEW)


class TicketTests(TestCase):
    def learned(self, strategy):
        """Criteria with selectivities of 0.6, 0.3 and 0.1, and one item still to ask about."""
        engine = filterer(Design(strategy, 2, 3, settled=frozenset({0})))
        for criterion, noes in enumerate((5, 2, 0)):
            cast(engine, 0, criterion, [-1] * noes + [3] * (8 - noes) + [0])
        return engine

    def assertShares(self, found, expected):
        self.assertEqual(found.keys(), expected.keys())
        for criterion, share in expected.items():
            self.assertAlmostEqual(found[criterion], share, delta=0.03)

    def test_tickets_are_the_smoothed_share_of_no_votes(self):
        np.testing.assert_allclose(self.learned("lottery").study_weights(), [0.6, 0.3, 0.1])

    def test_only_one_of_the_most_selective_criteria_is_doubled(self):
        self.assertEqual(doubled([0.25, 0.5, 0.5]), [0.25, 1.0, 0.5])

    def test_lottery_draws_in_proportion_to_the_doubled_tickets(self):
        shares = criterion_shares(self.learned("lottery"), "lottery")
        self.assertShares(shares, {0: 12 / 16, 1: 3 / 16, 2: 1 / 16})

    def test_doubling_moves_to_the_best_of_the_remaining_criteria(self):
        engine = cast(self.learned("lottery"), 1, 0, [3] * 5)
        self.assertShares(criterion_shares(engine, "lottery"), {1: 6 / 7, 2: 1 / 7})

    def test_random_ignores_selectivity_and_has_no_fast_track(self):
        engine = cast(self.learned("random"), 1, 2, [-3])
        self.assertShares(criterion_shares(engine, "random"), dict.fromkeys(range(3), 1 / 3))

    def test_criterion_that_leans_to_no_skips_the_lottery(self):
        engine = cast(self.learned("lottery"), 1, 2, [-3])  # Its uncertainty is 0.25.
        self.assertEqual(criterion_shares(engine, "lottery", 50), {2: 1})

    def test_weak_lean_does_not_skip_the_lottery(self):
        engine = cast(self.learned("lottery"), 1, 2, [-1])  # Its uncertainty is 0.33.
        self.assertEqual(criterion_shares(engine, "lottery", 200).keys(), {0, 1, 2})

    def test_clairvoyant_keeps_to_its_order(self):
        engine = Clairvoyant(Design("clairvoyant", 1, 3), [2, 0, 1])
        self.assertEqual(criterion_shares(engine, "random", 20), {2: 1})
        self.assertEqual(criterion_shares(cast(engine, 0, 2, [3] * 5), "random", 20), {0: 1})

    def test_ambiguity_is_the_mean_entropy_of_pairs_with_two_votes(self):
        self.assertAlmostEqual(ambiguity(np.array([2, 4, 1]), np.array([2, 0, 0])), 0.5)
        self.assertIsNone(ambiguity(np.array([1]), np.array([0])))


class ChoosingTests(TestCase):
    def test_person_waits_while_the_quota_is_held_by_others(self):
        engine = one_item("lottery", [])
        self.assertEqual(choose(engine, "lottery", in_flight={Pair(0, 0): 4}), Pair(0, 0))
        self.assertIs(choose(engine, "lottery", in_flight={Pair(0, 0): 5}), Pause.WAIT)

    def test_person_who_has_had_every_pair_is_done(self):
        self.assertIs(choose(one_item("lottery", []), "lottery", had={Pair(0, 0)}), Pause.DONE)

    def test_person_who_has_had_the_fast_tracked_pair_gets_another(self):
        engine = one_item("lottery", [-3], [])
        self.assertEqual(choose(engine, "lottery", had={Pair(0, 0)}), Pair(0, 1))

    def test_item_that_is_held_or_was_just_seen_gives_way(self):
        engine = filterer(Design("lottery", 2, 2))
        first = choose(engine, "lottery")
        self.assertNotEqual(choose(engine, "lottery", in_flight={first: 1}).item, first.item)
        self.assertNotEqual(choose(engine, "lottery", recent=[first]).item, first.item)
