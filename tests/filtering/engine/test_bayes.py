from unittest import TestCase

import numpy as np

from crowdsite.engine.scores import Score
from filtering.engine.bayes.model import PASSING, PRIOR_RATES, RATES
from filtering.engine.bayes.planning import Planner
from filtering.engine.design import Design, Sureness
from filtering.engine.findings import State
from filtering.engine.simulation.planted import PlantedCrowd, plant
from filtering.engine.simulation.runs import run_planted
from filtering.engine.strategies import filterer
from filtering.engine.votes import Pair, Vote
from tests.filtering.engine.voting import cast, findings_after, one_item, quotas, verdict


def study(rates, items=200, strategy="bayes", concurrency=1, faults=None, **settings):
    crowd = PlantedCrowd(plant(items, rates), people=40, **faults or {})
    design = Design(strategy, items, len(rates), **settings)
    return run_planted(design, crowd, concurrency=concurrency).summary()


class GainTests(TestCase):
    def assertSaves(self, share, rates, items, **faults):
        lottery, bayes = (study(rates, items, s, faults=faults) for s in ("lottery", "bayes"))
        self.assertLess(bayes.votes, share * lottery.votes)
        self.assertGreaterEqual(bayes.score.f, lottery.score.f - 0.02)

    def test_ordinary_crowd_needs_far_fewer_votes(self):
        self.assertSaves(0.6, (0.5, 0.8), 200)

    def test_rare_passes_survive_voters_who_lean_to_no(self):
        self.assertSaves(0.85, (0.3, 0.4), 300, lean_to_no=1.0)

    def test_spammers_do_not_cost_accuracy(self):
        self.assertSaves(0.6, (0.5, 0.8), 200, spammers=0.2)

    def test_many_lax_criteria_do_not_add_up_to_rejecting_everything(self):
        self.assertSaves(0.8, (0.96,) * 20, 12, difficulty=0.3)

    def test_list_where_nothing_passes_is_still_cheaper(self):
        lottery, bayes = (study((0.0, 0.3), 300, s) for s in ("lottery", "bayes"))
        self.assertLess(bayes.votes, 0.8 * lottery.votes)

    def test_simultaneous_crowd_costs_little_more(self):
        calm, live = (study((0.5, 0.8), 120, concurrency=n) for n in (1, 10))
        self.assertLess(live.votes, 1.1 * calm.votes)
        self.assertGreaterEqual(live.score.f, calm.score.f - 0.04)

    def test_more_care_buys_accuracy_with_votes(self):
        hard = {"difficulty": 0.75}
        runs = [study((0.5,), 150, faults=hard, sureness=each) for each in Sureness]
        self.assertTrue(runs[0].votes < runs[1].votes < runs[2].votes)
        self.assertLess(runs[2].score.errors, runs[0].score.errors)

    def test_fear_of_wrong_rejections_misses_fewer(self):
        hard = {"difficulty": 0.8}
        even, wary = (study((0.5,), 150, faults=hard, rejection_is_worse=w) for w in (False, True))
        self.assertLess(wary.score.misses, even.score.misses)


class DecisionTests(TestCase):
    def after(self, value):
        """A study in which every item but the first has had the same clear votes."""
        engine = filterer(Design("bayes", 60, 1, sureness=Sureness.QUICK))
        for item in range(1, 60):
            cast(engine, item, 0, [value] * 3)
        return engine

    def test_one_person_alone_never_decides_an_item(self):
        for value, state in ((3, State.KEPT), (-3, State.REJECTED)):
            engine = cast(self.after(value), 0, 0, [value])
            self.assertIs(verdict(engine).state, State.PENDING)
            self.assertIs(verdict(cast(engine, 0, 0, [value])).state, state)

    def test_cannot_tell_leaves_the_chance_as_it_was(self):
        with_it, without = (verdict(one_item("bayes", votes)) for votes in ([2, 0, 0], [2]))
        self.assertAlmostEqual(with_it.probability, without.probability)

    def test_pair_that_nobody_can_judge_goes_to_review_early(self):
        engine = one_item("bayes", [0] * 5)
        self.assertEqual((verdict(engine).state, quotas(engine)), (State.REVIEW, {}))

    def test_surer_vote_counts_for_more(self):
        chances = [verdict(one_item("bayes", [value])).probability for value in range(-3, 4)]
        self.assertEqual(chances, sorted(set(chances)))

    def test_selective_criterion_gets_the_tickets(self):
        run = run_planted(Design("bayes", 80, 2), PlantedCrowd(plant(80, (0.9, 0.2))))
        lax, strict = run.findings.criteria
        self.assertGreater(strict.tickets, 2 * lax.tickets)
        self.assertAlmostEqual(strict.selectivity, 0.8, delta=0.12)

    def test_item_reopens_when_its_voters_turn_out_to_say_no_to_everything(self):
        design = Design("bayes", 41, 1)
        votes = [Vote(person, Pair(0, 0), -3) for person in (0, 1, 2)]
        self.assertIs(findings_after(design, votes).items[0].state, State.REJECTED)
        votes += [
            Vote(person, Pair(item, 0), 3 if person > 2 and item % 4 else -3)
            for item in range(1, 41)
            for person in range(12)
        ]
        self.assertIs(findings_after(design, votes).items[0].state, State.PENDING)


class KnownAnswerTests(TestCase):
    def test_known_answers_show_which_of_two_people_to_believe(self):
        votes = [
            Vote(person, Pair(item, 0), 3 if (item + person) % 2 == 0 else -3)
            for item in range(20)
            for person in (0, 1)
        ]
        for right in (0, 1):
            known = {Pair(item, 0): item % 2 == right for item in range(1, 20)}
            found = findings_after(Design("bayes", 20, 1, known=known), votes)
            skill = [voter.sensitivity + voter.specificity for voter in found.voters]
            self.assertGreater(skill[right], skill[1 - right] + 0.4)
            self.assertEqual(found.items[0].passes, right == 0)

    def test_a_no_never_counts_for_more_than_a_yes(self):
        known = {Pair(item, 0): True for item in range(5)}
        sides = dict(enumerate([-3] * 6 + [3]))
        votes = [Vote(n, Pair(item, 0), side) for n in range(4) for item, side in sides.items()]
        *_, noes, yeses = findings_after(Design("bayes", 7, 1, known=known), votes).items
        self.assertAlmostEqual(noes.probability, 6 / 7)
        self.assertAlmostEqual(yeses.probability, 6 / 7)
        self.assertEqual(noes.state, State.REVIEW)

    def test_known_answers_inform_a_criterion_before_any_vote(self):
        known = {Pair(item, c): bool(c) for item in range(20) for c in (0, 1)}
        strict, lax = findings_after(Design("bayes", 50, 2, known=known), []).criteria
        self.assertTrue(strict.selectivity > 0.8 and lax.selectivity < 0.2)

    def test_criterion_that_the_crowd_misreads_stops_rejecting_items(self):
        truth = [[row[0], True] for row in plant(90, (0.5,))]
        seen = [[row[0], item % 2 == 0] for item, row in enumerate(truth)]
        known = {Pair(item, c): truth[item][c] for item in range(30) for c in (0, 1)}
        passing = {item for item in range(30, 90) if truth[item][0]}
        recalls = []
        for given in ({}, known):
            run = run_planted(Design("bayes", 90, 2, known=given), PlantedCrowd(seen))
            recalls.append(Score.of(set(run.summary().kept), passing).recall)
        self.assertTrue(recalls[0] < 0.7 and recalls[1] > 0.85, recalls)


class PlannerTests(TestCase):
    def test_plan_equals_a_search_of_every_course(self):
        price, rejection_loss = 0.01, 3

        def search(belief, left):
            """The best net gain, and the votes that it is expected to take."""
            stop = max(0, (1 + rejection_loss) * belief[PASSING].sum() - 1), 0
            if not left:
                return stop
            sides = [belief * RATES, belief * (1 - RATES)]
            gain, votes = sum(s.sum() * np.array(search(s / s.sum(), left - 1)) for s in sides)
            return (gain - price, votes + 1) if gain - price > stop[0] else stop

        for tilt, left in ((0, 6), (1, 6), (2, 3), (9, 6), (0, 0)):
            belief = PRIOR_RATES * (1 - RATES) ** tilt
            belief /= belief.sum()
            planner = Planner(RATES, price, rejection_loss)
            (plan,) = planner.plans(belief[None], PASSING[None] * 1.0, np.array([left]))
            net = planner.gain(plan.rightly_accepted, plan.accepted) - price * plan.votes
            np.testing.assert_allclose((net, plan.votes), search(belief, left), atol=1e-12)
