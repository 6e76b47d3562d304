"""Seeded runs on generated crowds, which guard what `pooled` gains."""

from functools import cache
from statistics import fmean
from unittest import TestCase

import numpy as np

from mining.engine.pooled.gaussian import solve, weighted_sums
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.synthetic import lifelike, planted
from mining.engine.simulation.trials import run_trial
from tests.mining.engine.studies import TERMS, design, fed, rule, said

SEEDS = range(3)


@cache
def world():
    return lifelike(design(), TERMS, 50, holders=0.8, seed=0)


@cache
def trials(strategy="pooled", budget=600, concurrency=1, careless=0.0):
    people, truth = world()
    return [
        run_trial(
            design(strategy, seed=seed),
            DropdownCrowd(people, design(), seed, careless=careless),
            truth,
            budget=budget,
            concurrency=concurrency,
        )
        for seed in SEEDS
    ]


def mean_f(runs):
    return fmean(trial.score.f for trial in runs)


def estimates(runs, least):
    return [e for trial in runs for e in trial.findings.estimates if e.probability >= least]


class GainTests(TestCase):
    def test_a_third_of_the_questions_matches_crowdminer(self):
        self.assertGreater(mean_f(trials()), mean_f(trials("crowdminer", 1800)))

    def test_sure_rules_are_true(self):
        # Errors come in clusters on one itemset, so three runs are too few to count them.
        runs = [*trials(), *trials(careless=0.1), *trials(concurrency=25)]
        sure = estimates(runs, 0.9)
        self.assertGreater(len(sure), 10 * len(runs))
        self.assertGreaterEqual(fmean(each.rule in world()[1] for each in sure), 0.93)

    def test_intervals_cover_the_truth(self):
        covered = [
            mean.low <= true <= mean.high
            for each in estimates(trials(), 0.1)
            for mean, true in zip(
                (each.support, each.confidence), world()[0].means(each.rule), strict=True
            )
            if mean and true
        ]
        self.assertTrue(0.85 <= fmean(covered) <= 0.96, fmean(covered))

    def test_careless_tenth_costs_little(self):
        self.assertGreater(mean_f(trials(careless=0.1)), mean_f(trials()) - 0.05)

    def test_simultaneous_crowd_costs_little(self):
        self.assertGreater(mean_f(trials(concurrency=25)), mean_f(trials()) - 0.02)

    def test_honest_people_are_not_flagged(self):
        self.assertEqual([flag for trial in trials() for flag in trial.findings.careless], [])

    def test_rule_of_four_terms_is_found(self):
        own = design(max_size=4)
        people = planted(own, TERMS[:8], [rule("abc>d")], persons=40)
        trial = run_trial(own, DropdownCrowd(people, own, 0), people.true_rules(own), budget=300)
        self.assertIn(rule("abc>d"), trial.findings.found())
        self.assertGreater(trial.score.f, 0.8)


class EvidenceTests(TestCase):
    def test_numbers_in_an_open_answer_are_no_sample(self):
        closed = said("a>b", 1 / 7, 0.5, range(12))
        low, high = (
            fed(
                design(), [*closed, RuleAnswer(20, rule("a>b"), *numbers, volunteered=True)]
            ).findings()
            for numbers in ((1 / 365, 0.1), (1.0, 1.0))
        )
        self.assertEqual(low, high)
        (asked,) = [each for each in low.estimates if each.rule == rule("a>b")]
        self.assertEqual((asked.answers, asked.mentions), (12, 1))

    def test_rule_is_inferred_from_the_others_on_its_terms(self):
        answers = said("a>b", 2.5 / 7, 0.75, range(30)) + said("b>c", 2.5 / 7, 0.1, range(30))
        found = {each.rule: each for each in fed(design(), answers).findings().estimates}
        self.assertEqual(found[rule("b>a")].answers, 0)
        self.assertGreater(found[rule("b>a")].probability, 0.9)

    def test_directions_that_contradict_each_other_follow_their_own_answers(self):
        answers = []
        for first, second in ("ab", "cd", "ef"):
            for step, people in enumerate((range(5), range(5, 10))):
                answers += said(f"{first}>{second}", 2.5 / 7, (0.75, 0.9)[step], people)
                answers += said(f"{second}>{first}", 2.5 / 7, (0, 0.1)[step], people)
        estimates = fed(design(filters_careless=False), answers).findings().estimates
        found = {each.rule: each for each in estimates}
        for name, plain in (("a>b", 0.825), ("b>a", 0.05)):
            _, low, high = found[rule(name)].confidence
            self.assertTrue(low < plain < high, (name, low, high))
            _, low, high = found[rule(name)].support
            self.assertTrue(low < plain * 2.5 / 7 < high, (name, low, high))

    def test_an_outcome_of_a_sure_rule_is_asked_about_alone_until_its_lift_is_known(self):
        roles = design(only_outcomes=frozenset("b"), filters_careless=False)
        answers = said("a>b", 2.5 / 7, 0.75, range(30))
        self.assertEqual(next(fed(roles, answers).offers()).question, rule(">b"))
        engine = fed(roles, answers + said(">b", 5 / 7, None, range(20)))
        self.assertNotIn(rule(">b"), [offer.question for offer in engine.offers()])
        self.assertAlmostEqual(engine.findings().estimates[0].base_rate, 5 / 7, delta=0.1)

    def test_each_of_the_best_questions_has_another_on_its_condition(self):
        terms = [f"term {number}" for number in range(400)]
        answers = [
            RuleAnswer(person, Rule.of([term], [terms[0]]), 0.1, 0.5, volunteered=True)
            for person, term in enumerate(terms[1:])
        ]
        conditions = [offer.question.condition for offer in fed(design(), answers).offers()]
        self.assertGreaterEqual(min(map(conditions.count, conditions[:50])), 2)

    def test_posterior_is_that_of_the_dense_normal_equations(self):
        rng = np.random.default_rng(0)
        owners = np.r_[np.arange(12), rng.integers(12, size=30)]
        leaned_on = (owners + rng.integers(1, 4, len(owners))) % 4
        weights = np.column_stack([np.ones(len(owners)), rng.normal(0, 0.5, len(owners))])
        equations = weighted_sums(np.column_stack([owners, leaned_on]), weights, 12)
        residuals, noise = rng.normal(size=len(owners)), rng.uniform(0.1, 1, len(owners))
        dense = equations.toarray()
        covariance = np.linalg.inv(dense.T / noise @ dense)
        step, posterior = solve(equations, residuals, noise, np.arange(4), np.ones(12))
        np.testing.assert_allclose(step, covariance @ dense.T @ (residuals / noise))
        np.testing.assert_allclose(posterior.marginals(), covariance.diagonal())
