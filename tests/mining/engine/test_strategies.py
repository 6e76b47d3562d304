"""What holds for every strategy, on ordinary and on degenerate input."""

import warnings
from dataclasses import replace
from itertools import groupby
from unittest import TestCase

import numpy as np

from crowdsite.engine.sitting import Sitting
from mining.engine.choosing import MAX_OFFERS, MAX_OPEN_RUN
from mining.engine.design import CONFIDENCES, FREQUENCIES
from mining.engine.findings import State
from mining.engine.rules import Rule, RuleAnswer
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.synthetic import planted
from mining.engine.simulation.trials import run_trial
from mining.engine.strategies import STRATEGIES
from tests.mining.engine.studies import TERMS, design, fed, rule, said


def random_log(rng, terms, people, count):
    for _ in range(count):
        chosen = rng.choice(terms, min(rng.integers(2, 6), len(terms)), replace=False).tolist()
        cut = rng.integers(1, len(chosen))
        frequency = float(rng.choice(FREQUENCIES))
        confidence = float(rng.choice(CONFIDENCES)) if frequency else None
        about = Rule.of(chosen[:cut], chosen[cut:])
        yield RuleAnswer(
            int(rng.integers(people)), about, frequency, confidence, rng.random() < 0.3
        )


class AnyLogTests(TestCase):
    def assert_sound(self, own, answers):
        with warnings.catch_warnings(), self.subTest(own.strategy):
            warnings.simplefilter("error")
            engine = fed(own, answers)
            offers, findings = list(engine.offers()), engine.findings()
            self.assertLessEqual(len(offers), MAX_OFFERS)
            self.assertEqual(len({offer.question for offer in offers}), len(offers))
            for offer in offers:
                self.assertTrue(own.allows(offer.question) or len(offer.question.terms) == 1)
                self.assertTrue(np.isfinite(offer.weight))
            for each in findings.estimates:
                self.assertTrue(own.allows(each.rule))
                self.assertTrue(0 <= each.probability <= 1)
                for mean in filter(None, (each.support, each.confidence)):
                    self.assertTrue(0 <= mean.low <= mean.value <= mean.high <= 1, each)
        return findings

    def test_no_answers_give_no_findings(self):
        for strategy in STRATEGIES:
            for terms in ((), ("a",), TERMS):
                self.assertEqual(self.assert_sound(design(strategy, terms=terms), []).estimates, [])

    def test_one_person_makes_nothing_significant(self):
        answers = [RuleAnswer(7, rule(f"a>{term}"), 1.0, 1.0) for term in TERMS[1:]] * 3
        for strategy in STRATEGIES:
            findings = self.assert_sound(design(strategy, filters_careless=False), answers)
            self.assertEqual(findings.respondents, 1)
            self.assertNotIn(State.SIGNIFICANT, map(findings.state, findings.estimates))
            self.assertEqual(max(each.answers for each in findings.estimates), 1)

    def test_identical_answers_settle_a_rule(self):
        for strategy in STRATEGIES:
            for answer, state in (
                ((5 / 7, 0.9), State.SIGNIFICANT),
                ((1.0, 1.0), State.SIGNIFICANT),
                ((1.0, 0.0), State.NOT_SIGNIFICANT),
                ((0.0, None), State.NOT_SIGNIFICANT),
            ):
                findings = self.assert_sound(design(strategy), said("a>b", *answer, range(60)))
                (asked,) = [each for each in findings.estimates if each.answers]
                self.assertEqual(findings.state(asked), state, (strategy, answer))

    def test_confidence_is_among_those_who_meet_the_condition(self):
        answers = said("a>b", 0.0, None, range(140)) + said("a>b", 2.5 / 7, 0.75, range(140, 200))
        for strategy in STRATEGIES:
            (asked,) = [e for e in fed(design(strategy), answers).findings().estimates if e.answers]
            self.assertAlmostEqual(asked.confidence.value, 0.75, delta=0.05)
            self.assertAlmostEqual(asked.support.value, 0.3 * 2.5 / 7 * 0.75, delta=0.01)
            self.assertAlmostEqual(asked.reach, 0.3)

    def test_random_logs_and_designs_give_sound_results(self):
        for seed in range(24):
            rng = np.random.default_rng(seed)
            terms = TERMS[: rng.integers(2, 8)]
            own = design(
                ("pooled", "pooled", *STRATEGIES)[seed % 6],
                support=float(rng.choice([1e-6, 0.03, 0.5, 1])),
                confidence=float(rng.choice([1e-6, 0.3, 1])),
                max_size=int(rng.integers(2, 5)),
                terms=terms[: rng.integers(4)],
                rules=(rule("a>b"), rule("b>xy"))[: rng.integers(3)],
                only_conditions=frozenset(terms[: rng.integers(3)]),
                only_outcomes=frozenset(terms[len(terms) - rng.integers(2) :]),
            )
            count = rng.choice([1, 3, 80])
            self.assert_sound(own, list(random_log(rng, terms, rng.choice([1, 30]), count)))

    def test_results_do_not_depend_on_when_the_engine_was_asked(self):
        answers = list(random_log(np.random.default_rng(1), TERMS[:6], 12, 90))
        for strategy in STRATEGIES:
            live = fed(design(strategy), [])
            for number, answer in enumerate(answers):
                live.add(answer)
                if number % 23 == 0:
                    list(live.offers()), live.findings()
            rebuilt = fed(design(strategy), answers)
            self.assertEqual(list(live.offers()), list(rebuilt.offers()))
            self.assertEqual(live.findings(), rebuilt.findings())


class StartTests(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.population = planted(design(), TERMS[:6], [rule("a>b"), rule("e>f")], persons=20)

    def first_visits(self, own):
        crowd = DropdownCrowd(self.population, own, 0)
        return run_trial(own, crowd, set(), budget=16, sitting=Sitting(8)).answers

    def test_known_terms_or_rules_bring_both_kinds_of_question_in_the_first_visit(self):
        for strategy in ("pooled", "crowdminer"):
            for start in ({"terms": TERMS[:6]}, {"rules": (rule("a>b"), rule("c>d"))}):
                kinds = [each.volunteered for each in self.first_visits(design(strategy, **start))]
                self.assertEqual(set(kinds[:4]), {True, False})
                runs = [len(list(run)) for is_open, run in groupby(kinds[:8]) if is_open]
                self.assertLessEqual(max(runs), MAX_OPEN_RUN)

    def test_given_rules_are_asked_first(self):
        given = (rule("a>b"), rule("cd>e"))
        answers = self.first_visits(design(terms=TERMS[:6], rules=given, open_share=0))
        self.assertEqual({each.rule for each in answers[:2]}, set(given))

    def test_closed_world_asks_only_the_given_rules(self):
        own = design(rules=(rule("a>b"), rule("cd>e")), open_share=0, closed_world=True)
        for strategy in STRATEGIES:
            answers = self.first_visits(replace(own, strategy=strategy))
            self.assertEqual({each.rule for each in answers}, set(own.rules))
