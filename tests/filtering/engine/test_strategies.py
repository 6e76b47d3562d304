"""What must hold under every strategy, on degenerate input too."""

from collections import Counter
from math import isfinite
from random import Random
from unittest import TestCase

from filtering.engine.board import MAX_VOTES
from filtering.engine.design import MAX_CRITERIA, Design, Sureness
from filtering.engine.findings import State
from filtering.engine.simulation.planted import PlantedCrowd, plant
from filtering.engine.simulation.runs import run_planted
from filtering.engine.strategies import STRATEGIES, filterer
from filtering.engine.votes import Pair, Vote
from tests.filtering.engine.voting import cast, one_item, quotas, rebuilt, verdict


def odd_studies(strategy, count):
    """Small designs with logs that nobody asked for: few people, few values, any order."""
    for seed in range(count):
        rng = Random(seed)
        items, criteria = rng.choice((1, 1, 2, 6)), rng.choice((1, 1, 2, 4))
        pairs = [Pair(item, criterion) for item in range(items) for criterion in range(criteria)]
        design = Design(
            strategy,
            items,
            criteria,
            seed,
            rng.choice(list(Sureness)),
            rejection_is_worse=rng.random() < 0.5,
            known={pair: rng.random() < 0.5 for pair in pairs if rng.random() < 0.15},
            team=rng.choice((None, None, 1, 3)),
        )
        values = rng.choice(([3], [-3], [0], [-3, 3], range(-3, 4)))
        people = range(rng.choice((0, 1, 1, 3, 8)))
        votes = [Vote(person, pair, rng.choice(values)) for person in people for pair in pairs]
        yield design, rng.sample(votes, min(len(votes), 60))


def state_of(engine):
    return engine.findings(), list(engine.offers()), list(engine.study_weights())


class PropertyTests(TestCase):
    def test_findings_and_offers_are_sound_on_any_log(self):
        for strategy in STRATEGIES:
            for design, votes in odd_studies(strategy, 120):
                with self.subTest(design=design):
                    self.assertSound(design, votes)

    def assertSound(self, design, votes):
        findings, offers, odds = state_of(rebuilt(design, votes))
        counts = Counter(vote.pair for vote in votes)
        self.assertTrue(all(isfinite(each) and each >= 0 for each in odds))
        self.assertAlmostEqual(sum(each.tickets for each in findings.criteria), 1)
        self.assertEqual(sum(each.votes for each in findings.criteria), len(votes))
        ranks = [offer.rank for offer in offers]
        self.assertEqual(ranks, sorted(set(ranks)))
        for pair, _, quota, weight in offers:
            self.assertTrue(0 < quota <= design.limit(pair, MAX_VOTES) - counts[pair])
            self.assertGreater(weight, 0)
        asked = {offer.question.item for offer in offers if offer.question not in design.known}
        for item, each in enumerate(findings.items):
            self.assertTrue(all(0 <= p <= 1 for p in (each.probability, *each.chances)))
            self.assertEqual(each.state is State.PENDING, item in asked)
            self.assertEqual(each.state is State.REJECTED, each.failed is not None)
            if each.state in (State.KEPT, State.REJECTED):
                self.assertEqual(each.passes, each.state is State.KEPT)

    def test_state_does_not_depend_on_when_it_was_asked_for(self):
        for strategy in STRATEGIES:
            for design, votes in odd_studies(strategy, 25):
                followed = filterer(design)
                for vote in votes:
                    followed.add(vote)
                    list(followed.offers())
                self.assertEqual(state_of(followed), state_of(rebuilt(design, votes)), design)

    def test_rebuild_equals_a_live_run(self):
        for strategy in STRATEGIES:
            design = Design(strategy, 60, 2, known={Pair(0, 0): True, Pair(1, 1): False})
            crowd = PlantedCrowd(plant(60, (0.5, 0.7)), people=25, spammers=0.1)
            run = run_planted(design, crowd, budget=250, concurrency=5)
            self.assertEqual(rebuilt(design, run.votes).findings(), run.findings)

    def test_cannot_tell_never_decides_an_item(self):
        for strategy in STRATEGIES:
            engine = filterer(Design(strategy, 40, 2))
            for item in range(1, 40):  # Nearly everything fails, so the odds are against item 0.
                cast(engine, item, 0, [-3] * 5)
            for _ in range(MAX_VOTES):
                cast(cast(engine, 0, 0, [0]), 0, 1, [0])
                self.assertIn(verdict(engine).state, (State.PENDING, State.REVIEW))
            self.assertIs(verdict(engine).state, State.REVIEW)

    def test_study_without_items_has_nothing_to_ask(self):
        for strategy in STRATEGIES:
            engine = filterer(Design(strategy, 0, 1))
            self.assertEqual((list(engine.findings().items), quotas(engine)), ([], {}))

    def test_run_with_one_person_ends_with_one_vote_a_pair_at_most(self):
        for strategy in STRATEGIES:
            crowd = PlantedCrowd(plant(5, (0.5, 0.5)), people=1)
            run = run_planted(Design(strategy, 5, 2, team=1), crowd)
            self.assertEqual(max(Counter(vote.pair for vote in run.votes).values()), 1)
            self.assertNotIn(State.PENDING, [each.state for each in run.findings.items])

    def test_easy_crowd_recovers_the_planted_items(self):
        for strategy in STRATEGIES:
            crowd = PlantedCrowd(plant(30, (0.6, 0.7)), difficulty=0.1)
            run = run_planted(Design(strategy, 30, 2), crowd)
            self.assertEqual(set(run.summary().kept), crowd.passing())


class DesignTests(TestCase):
    def test_known_answer_overrules_the_crowd(self):
        for strategy in STRATEGIES:
            for passes, state in ((True, State.KEPT), (False, State.REJECTED)):
                votes = [-3 if passes else 3] * 5
                engine = one_item(strategy, votes, known={Pair(0, 0): passes})
                self.assertIs(verdict(engine).state, state)

    def test_known_pairs_are_asked_first_to_test_the_wording(self):
        for strategy in STRATEGIES:
            engine = filterer(Design(strategy, 50, 1, known={Pair(17, 0): False}))
            first = next(engine.offers())
            self.assertEqual((first.question, first.quota), (Pair(17, 0), 3))

    def test_settled_item_is_not_offered(self):
        for strategy in STRATEGIES:
            engine = filterer(Design(strategy, 2, 1, settled=frozenset({1})))
            self.assertEqual(list(quotas(engine)), [(0, 0)])

    def test_adding_items_keeps_the_ranks_of_the_others(self):
        few, many = (set(filterer(Design("lottery", items, 2)).offers()) for items in (5, 9))
        self.assertLess(few, many)

    def test_open_items_leave_out_what_the_researcher_has_decided(self):
        known = {Pair(0, 0): False, Pair(1, 0): True, Pair(2, 0): True, Pair(2, 1): True}
        design = Design("bayes", 5, 2, known=known, settled=frozenset({4}))
        self.assertEqual(design.open_items(), [1, 3])

    def test_vote_outside_the_design_is_refused_and_changes_nothing(self):
        for strategy in STRATEGIES:
            engine = one_item(strategy, [3])
            before = state_of(engine)
            for item, criterion, value in ((1, 0, 3), (-1, 0, 3), (0, 1, 3), (0, 0, 4)):
                self.assertRaises(ValueError, cast, engine, item, criterion, [value])
            self.assertEqual(state_of(engine), before)

    def test_too_many_criteria_are_refused(self):
        with self.assertRaisesRegex(ValueError, "at most 32"):
            filterer(Design("bayes", 1, MAX_CRITERIA + 1))
