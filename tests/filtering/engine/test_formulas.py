"""Each formula of docs/filtering-method.md, against a value worked out another way."""

from unittest import TestCase

import numpy as np
from scipy.stats import binomtest

from crowdsite.engine.asking import Offer, Turn
from crowdsite.engine.seeds import uniform
from filtering.engine.audit import Sample, Sizes, estimate, suggested_sizes
from filtering.engine.bayes.contradictions import Agreement, agreements
from filtering.engine.bayes.model import PASSING, PRIOR_RATES, RATES
from filtering.engine.bayes.planning import Planner, price_of
from filtering.engine.board import CHECK_PAIRS, RESERVE
from filtering.engine.choosing import LOOK_AHEAD
from filtering.engine.design import Design, Sureness
from filtering.engine.simulation.forecast import ItemProgress, forecast
from filtering.engine.stranding import Ballots
from filtering.engine.strategies import chooser, filterer
from filtering.engine.votes import Pair, Vote
from tests.filtering.engine.voting import rebuilt


class BayesTests(TestCase):
    def test_votes_get_cheaper_where_few_items_pass_or_criteria_are_many(self):
        for design, pass_rate, price in (
            (Design("bayes", 80, 1), 0.5, 0.022),
            (Design("bayes", 80, 1, sureness=Sureness.QUICK), 0.125, 0.06 * 0.4**1.5),
            (Design("bayes", 9980, 1), 0, 0.022 * 0.1**1.5),
            (Design("bayes", 80, 6), 1, 0.022 * 3**-0.25 / 2),
        ):
            self.assertAlmostEqual(price_of(design, pass_rate), price)

    def test_tickets_are_the_chance_of_a_no_for_each_expected_vote(self):
        beliefs = PRIOR_RATES * (1 + RATES) / 1.5
        (plan,) = Planner(RATES, 0.01, 1).plans(beliefs[None], PASSING[None] * 1.0, np.array([9]))
        self.assertGreater(plan.votes, 1)
        self.assertAlmostEqual(plan.tickets, beliefs[~PASSING].sum() / plan.votes)

    def test_criterion_with_far_fewer_tickets_is_held_in_reserve(self):
        known = {Pair(item, c): c == 1 or item < 3 for item in range(10) for c in (0, 1)}
        offers = filterer(Design("bayes", 11, 2, known=known)).offers()
        reserved = [each.question for each in offers if each.rank >= RESERVE]
        self.assertEqual(reserved, [Pair(10, 1)])


class WordingCheckTests(TestCase):
    def test_narrowest_weighted_majority_is_a_verdict(self):
        votes = [Vote(0, Pair(0, 0), 2), Vote(1, Pair(0, 0), -1)]
        self.assertEqual(agreements({Pair(0, 0): True}, votes, 1), [Agreement(1, 0, 0, 0)])

    def test_flag_is_a_one_sided_binomial_test(self):
        for wrong in range(5, 16):
            expected = binomtest(wrong, 30, 0.2, alternative="greater").pvalue < 0.05
            self.assertEqual(Agreement(30 - wrong, 0, wrong, 0).flagged, expected, wrong)

    def test_predictive_values_add_one_pair_of_each_kind(self):
        self.assertEqual(Agreement(7, 5, 3, 1).predictive_values(), (8 / 10, 4 / 10))
        self.assertEqual(Agreement(1, 3, 5, 7).predictive_values(), (7 / 18, 7 / 18))

    def test_only_so_many_known_pairs_are_asked(self):
        known = {Pair(item, 0): True for item in range(50)}
        self.assertEqual(
            len(list(filterer(Design("bayes", 50, 1, known=known)).offers())), CHECK_PAIRS
        )


class AuditTests(TestCase):
    def test_suggested_size_is_the_least_that_would_rarely_miss_every_error(self):
        totals = Sizes(500, 2000, 3000)
        for total, size, errors in zip(totals, suggested_sizes(totals), (51, 56, 56), strict=True):
            self.assertLessEqual((1 - size / total) ** errors, 0.025)
            self.assertGreater((1 - (size - 1) / total) ** errors, 0.025)

    def test_recall_follows_the_missed_items_where_all_the_kept_are_judged(self):
        sample = Sample(Sizes(40, 400), tuple(range(120)), frozenset(range(40)))
        audit = estimate(sample, {item: item < 46 for item in sample.order})
        missed, fewest, most = audit.wrongly_rejected
        self.assertEqual(missed, 30)
        np.testing.assert_allclose(
            audit.recall, 40 / (40 + np.array([30, most, fewest])), atol=0.01
        )


class QueueTests(TestCase):
    def test_item_is_stranded_once_everyone_has_answered_or_skipped_it(self):
        design = Design("lottery", 2, 1)
        ballots, offers = Ballots(design), list(filterer(design).offers())
        ballots.add(Vote(1, Pair(0, 0), 3))
        self.assertEqual(ballots.stranded(offers, [1, 2], []), [])
        self.assertEqual(ballots.stranded(offers, [1, 2], [(2, Pair(0, 0))]), [0])

    def test_chooser_reads_no_further_than_it_must(self):
        pairs = [Pair(item, 0) for item in range(500)]
        for held, first_rank, most in ((0, 0, 2), (1, 0, LOOK_AHEAD + 2), (0, RESERVE, 2)):
            offers = (Offer(pair, first_rank + pair.item, 5, 1) for pair in pairs)
            turn = Turn(offers, dict.fromkeys(pairs * held, 1), (), (), (0, 1, 0))
            self.assertEqual(chooser("bayes")(turn), pairs[0])
            self.assertLessEqual(next(offers).question.item, most)

    def test_forecast_of_a_few_uncertain_items_is_worthwhile_and_finishes_only_those(self):
        pending = np.ones(3, bool)
        items = ItemProgress(np.full(3, 2), pending, pending, np.full(3, 0.6))
        ahead = forecast(Design("fixed", 3, 1), items)
        self.assertEqual((ahead.remaining, ahead.next_finished, ahead.worthwhile), (9, 3, True))


def fixed_log():
    """Twelve people, of whom the later are the less accurate, on three criteria of 40 items."""
    for n in range(300):
        person, pair = n % 12, Pair(*divmod(int(120 * uniform(0, "pair", n)), 3))
        says_yes = (uniform(0, *pair) < 0.7) != (uniform(0, "slip", n) < person / 30)
        yield Vote(person, pair, int(4 * uniform(0, "sure", n) ** 0.5) * (1 if says_yes else -1))


class RecordedTests(TestCase):
    """Whoever changes these figures must raise `ENGINE_VERSION`, since results carry it."""

    def test_bayes_gives_its_recorded_results(self):
        engine = rebuilt(Design("bayes", 40, 3), fixed_log())
        findings, offers = engine.findings(), list(engine.offers())
        found = (
            sum(item.probability for item in findings.items),
            *np.sum([(each.sensitivity, each.specificity) for each in findings.voters], axis=0),
            *engine.study_weights(),
            len(offers),
            sum(offer.weight for offer in offers),
        )
        recorded = [12.1689, 9.771656, 9.273113, 0.1017494, 0.09477683, 0.1087783, 56, 42.4]
        np.testing.assert_allclose(found, recorded, rtol=1e-5)
