"""Seeded runs on generated crowds, which guard what `pooled` gains."""

from functools import cache
from statistics import fmean
from unittest import TestCase

import numpy as np

from mining.engine.findings import Estimate, Findings, Mean, State
from mining.engine.pooled.gaussian import solve, weighted_sums
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.memory import USUAL_FAULTS
from mining.engine.simulation.synthetic import lifelike, planted
from mining.engine.simulation.trials import run_trial
from tests.mining.engine.studies import TERMS, design, fed, rule, said

SEEDS = range(3)


@cache
def world():
    return lifelike(design(), TERMS, 50, holders=0.8, seed=0)


@cache
def census():
    return DropdownCrowd(world(), design(), 0).census


@cache
def truth():
    return census().true_rules(design())


@cache
def trials(strategy="pooled", budget=600, concurrency=1, careless=0.0, seeds=SEEDS):
    return [
        run_trial(
            design(strategy, seed=seed),
            DropdownCrowd(world(), design(), seed, careless=careless),
            truth(),
            budget=budget,
            concurrency=concurrency,
        )
        for seed in seeds
    ]


@cache
def imperfect_trials():
    """Four faults of memory, and a fifth of the people pick middling options."""
    crowds = [DropdownCrowd(world(), design(), n, faults=USUAL_FAULTS, middling=0.2) for n in SEEDS]
    return [
        (crowd, run_trial(design(seed=seed), crowd, crowd.census.true_rules(design()), budget=1500))
        for seed, crowd in enumerate(crowds)
    ]


def significant(findings):
    return [each for each in findings.estimates if findings.state(each) is State.SIGNIFICANT]


def estimate_of(text, answers, **settings):
    findings = fed(design(filters_careless=False, **settings), answers).findings()
    found = next(each for each in findings.estimates if each.rule == rule(text))
    return found, findings.state(found)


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
        self.assertGreaterEqual(fmean(each.rule in truth() for each in sure), 0.93)

    def test_intervals_cover_the_truth(self):
        covered = [
            mean.low <= true <= mean.high
            for each in estimates(trials(), 0.1)
            for mean, true in zip(
                (each.support, each.confidence), census().means(each.rule), strict=True
            )
            if mean and true
        ]
        self.assertTrue(0.85 <= fmean(covered) <= 0.96, fmean(covered))

    def test_careless_tenth_costs_little(self):
        self.assertGreater(mean_f(trials(careless=0.1)), mean_f(trials()) - 0.05)

    def test_simultaneous_crowd_costs_little(self):
        together, alone = (
            mean_f(trials(concurrency=each) + trials(concurrency=each, seeds=range(3, 6)))
            for each in (25, 1)
        )
        self.assertGreater(together, alone - 0.02)

    def test_honest_people_are_not_flagged(self):
        self.assertEqual([flag for trial in trials() for flag in trial.findings.careless], [])

    def test_rule_of_four_terms_is_found(self):
        own = design(max_size=4)
        people = planted(own, TERMS[:8], [rule("abc>d")], persons=40)
        crowd = DropdownCrowd(people, own, 0)
        trial = run_trial(own, crowd, crowd.census.true_rules(own), budget=300)
        self.assertIn(rule("abc>d"), trial.findings.found())
        self.assertGreater(trial.score.f, 0.8)


class ImperfectPeopleTests(TestCase):
    def test_significant_rules_are_true_and_their_intervals_cover_the_census(self):
        true, covered = [], []
        for crowd, trial in imperfect_trials():
            self.assertGreaterEqual(len(found := significant(trial.findings)), 15)
            for each in found:
                support, confidence = means = crowd.census.means(each.rule)
                true.append(support >= 0.03 and confidence >= 0.3)
                intervals = zip((each.support, each.confidence), means, strict=True)
                covered.append([own.low <= mean <= own.high for own, mean in intervals])
        self.assertGreaterEqual(fmean(true), 0.93)
        self.assertGreaterEqual(np.mean(covered, axis=0).min(), 0.8)

    def test_middling_people_are_left_out_and_honest_ones_stay(self):
        flagged = {True: [], False: []}
        for crowd, trial in imperfect_trials():
            left_out = {flag.person for flag in trial.findings.careless}
            for person in {answer.person for answer in trial.answers}:
                flagged[person in crowd.middling].append(person in left_out)
        self.assertGreater(fmean(flagged[True]), 0.9)
        self.assertLess(fmean(flagged[False]), 0.01)

    def test_the_models_own_check_is_about_as_good_as_it_claims(self):
        found = [trial.findings.prediction for _, trial in imperfect_trials()]
        self.assertTrue(0.8 < fmean(each.covered for each in found) < 0.98, found)
        self.assertTrue(all(0.03 < each.error < 0.2 and each.rules > 30 for each in found), found)

    def test_short_rules_are_asked_first(self):
        early, late = (
            fmean(
                len(answer.rule.terms) == 2
                for _, trial in imperfect_trials()
                for answer in trial.answers[part]
                if not answer.volunteered
            )
            for part in (slice(200), slice(1000, None))
        )
        self.assertGreater(early, 0.5)
        self.assertGreater(early, 1.5 * late)


class VerdictTests(TestCase):
    OTHERS = said("a>b", 5 / 7, 0.9, range(30)) + said("b>c", 5 / 7, 0.1, range(30))

    def test_a_rule_is_promising_until_five_people_have_answered_about_it(self):
        for people, state in ((0, State.PROMISING), (4, State.PROMISING), (5, State.SIGNIFICANT)):
            found = estimate_of("b>a", self.OTHERS + said("b>a", 5 / 7, 0.9, range(people)))
            self.assertEqual((found[0].probability, found[1]), (0.99, state))
        self.assertGreater(estimate_of("a>b", self.OTHERS)[0].probability, 0.99)

    def test_a_rule_that_none_of_its_own_people_has_is_not_significant(self):
        nevers = said("b>a", 0.0, None, range(100, 105))
        self.assertIsNot(estimate_of("b>a", self.OTHERS + nevers)[1], State.SIGNIFICANT)

    def test_no_verdict_goes_against_a_handful_of_own_answers(self):
        means = Mean(0.1, 0.05, 0.2), Mean(0.5, 0.4, 0.6)
        for probability, suffice, early, late in (
            (0.95, False, State.PROMISING, State.SIGNIFICANT),
            (0.05, True, State.UNLIKELY, State.NOT_SIGNIFICANT),
        ):
            for people, state in ((19, early), (20, late)):
                own = 0.04, 0.3, suffice
                found = Estimate(rule("a>b"), probability, *means, people, 0, 1, None, *own)
                self.assertIs(Findings([found], 50).state(found), state)

    def test_a_probable_rule_whose_own_answers_fall_short_is_asked_again(self):
        own = said("b>a", 5 / 7, 0.25, range(3)) + said("b>a", 0.0, None, range(3, 5))
        engine = fed(design(), own + said("a>b", 5 / 7, 0.9, range(400)))
        found = next(each for each in engine.findings().estimates if each.rule == rule("b>a"))
        self.assertEqual((found.own_suffice, found.probability >= 0.9), (False, True))
        self.assertEqual(next(engine.offers())[:2], (rule("b>a"), 0))

    def test_a_promising_rule_is_asked_next_and_only_as_often_as_it_needs(self):
        engine = fed(design(), said("a>b", 5 / 7, 0.9, range(100)))
        for answer in said("b>a", 5 / 7, 0.9, range(3)):
            engine.add(answer)
        self.assertEqual(next(engine.offers())[:3], (rule("b>a"), 0, 2))

    def test_dismissing_takes_five_answers_or_ten_for_a_listed_rule(self):
        for listed, needed in (((), 5), ((rule("c>b"),), 10)):
            for people, state in ((needed - 1, State.UNLIKELY), (needed, State.NOT_SIGNIFICANT)):
                answers = self.OTHERS + said("c>b", 5 / 7, 0.1, range(people))
                self.assertIs(estimate_of("c>b", answers, rules=listed)[1], state)

    def test_a_listed_rule_outlives_one_never(self):
        """Two people in three hold it, and the first one asked does not."""
        own = design(rules=(rule("x>y"),), terms=TERMS)
        engine, person = fed(own, trials()[0].answers + said("x>y", 0.0, None, [1000])), 1000
        while next(engine.offers()).question == rule("x>y"):
            person += 1
            engine.add(*said("x>y", *((2.5 / 7, 0.75) if person % 3 else (0.0, None)), [person]))
        (found,) = [each for each in significant(engine.findings()) if each.rule == rule("x>y")]
        self.assertGreaterEqual(found.answers, 5)

    def test_many_direct_answers_outweigh_what_related_rules_imply(self):
        own = [a for n in range(13) for a in said("c>b", 1 / 7, (0.5, 0.75, 0.9)[n % 3], [n])]
        related = said("b>c", 1 / 7, 0.0, range(40)) + said("b>c", 1 / 7, 0.1, range(40, 60))
        found, _ = estimate_of("c>b", trials()[0].answers + own + related)
        self.assertLess(found.confidence.low, found.own_confidence)
        self.assertGreater(found.confidence.high, 0.5)


class EvidenceTests(TestCase):
    def test_numbers_in_an_open_answer_are_no_sample(self):
        closed = said("a>b", 1 / 7, 0.5, range(12))
        (low, _), (high, _) = (
            estimate_of("a>b", [*closed, RuleAnswer(20, rule("a>b"), *numbers, volunteered=True)])
            for numbers in ((1 / 365, 0.1), (1.0, 1.0))
        )
        self.assertEqual((high.answers, high.mentions), (12, 1))
        self.assertAlmostEqual(high.own_support, 1 / 14)
        self.assertAlmostEqual(low.support.value, high.support.value, delta=0.003)

    def test_volunteered_numbers_bound_a_support_from_below(self):
        others = said("c>d", 1 / 365, 0.1, range(13, 40))
        told = [RuleAnswer(n, rule("a>b"), 5 / 7, 0.75, volunteered=True) for n in range(13)]
        found, _ = estimate_of("a>b", others + told)
        self.assertGreater(found.support.high, 13 / 40 * 5 / 7 * 0.75)
        self.assertGreater(found.support.low, 0.03)

    def test_whoever_brought_a_term_in_is_no_sample_of_how_often_it_holds(self):
        told = RuleAnswer(99, rule("a>b"), 1.0, 1.0, volunteered=True)
        answers = [told, *said("a>b", 1.0, 1.0, [99]), *said("a>b", 0.0, None, range(9))]
        self.assertEqual(estimate_of("a>b", answers)[0].reach, 0)
        self.assertEqual(estimate_of("a>b", answers[1:])[0].reach, 0.1)

    def test_more_questions_are_open_where_most_answers_are_never(self):
        dense, sparse = (
            fed(design(), said("a>b", often, 0.5, range(2000))).study_weights()[1]
            for often in (0.5, 0.0)
        )
        self.assertEqual((round(dense, 2), round(sparse, 2)), (0.09, 0.41))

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
