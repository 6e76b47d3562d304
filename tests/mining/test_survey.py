"""An adaptive study from Python."""

from dataclasses import replace
from itertools import islice
from unittest import TestCase

import numpy as np

from crowdsite.files.errors import BadInput
from mining.api import LEASE_ANSWERS, Survey, mine
from mining.engine.rules import OPEN, Rule, RuleAnswer
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.trials import run_trial
from tests.mining.engine.studies import design, rule
from tests.mining.engine.test_pooled import world


def as_row(answer):
    return {
        "participant": answer.person,
        "if": list(answer.rule.condition),
        "then": list(answer.rule.outcome),
        "frequency": answer.frequency,
        "confidence": answer.confidence,
        "open": answer.volunteered,
    }


def conduct(survey, crowd, people):
    log = []
    for person in islice(crowd.visitors(), people):
        wanted = len(log) + 20
        while len(log) < wanted and (asked := survey.ask(person)):
            question = OPEN if asked["open"] else Rule.of(asked["if"], asked["then"])
            if answer := crowd.answer(person, question):
                survey.tell(as_row(answer))
                log.append(answer)
    return log


class SurveyTests(TestCase):
    def test_it_asks_and_finds_what_the_simulator_does_and_screens_too(self):
        own, survey = design(seed=3), Survey(support=0.03, confidence=0.3, seed=3)
        log = conduct(survey, DropdownCrowd(world(), own, 0, careless=0.2), 15)
        trial = run_trial(own, DropdownCrowd(world(), own, 0, careless=0.2), set(), budget=300)
        self.assertEqual(log, trial.answers)
        self.assertEqual(
            [(Rule.of(row["if"], row["then"]), row["probability"]) for row in survey.rules()],
            [(each.rule, round(each.probability, 6)) for each in trial.findings.estimates],
        )
        self.assertTrue(left_out := survey.left_out())
        self.assertEqual(left_out, {flag.person: flag.reason for flag in trial.findings.careless})

    def test_its_rows_are_those_of_mine(self):
        survey = Survey(0.03, 0.3, screen=False)
        log = conduct(survey, DropdownCrowd(world(), design(), 0), 3)
        pairs = zip(survey.rules()[:20], mine(map(as_row, log), 0.03, 0.3), strict=False)
        for live, afterwards in pairs:
            self.assertEqual(list(live), list(afterwards))
            for name, value in live.items():
                self.assertAlmostEqual(value, afterwards[name], places=5)

    def test_asking_again_skips_and_one_sitting_follows_another(self):
        survey, asked = Survey(0.03, 0.3, terms=list("abcdef"), sitting=2), []
        for turn in range(40):
            question = survey.ask("one person")
            if not question["open"]:
                asked.append(Rule.of(question["if"], question["then"]))
                if turn % 2:
                    survey.tell({**question, "participant": "one person", "frequency": 0})
        self.assertEqual(len(set(asked)), len(asked))
        self.assertGreater(sum(row["people"] for row in survey.rules()), 2)

    def test_a_question_that_nobody_answers_is_handed_out_again(self):
        survey = Survey(0.03, 0.3, rules=[{"if": "x", "then": "y"}], strategy="crowdminer")
        wanted = {"open": False, "if": ["x"], "then": ["y"]}
        self.assertEqual([survey.ask(n) for n in range(50)].count(wanted), 3)
        for n in range(LEASE_ANSWERS):
            survey.tell(as_row(RuleAnswer(100 + n, rule("x>y"), 0.1, n % 2 / 2 + 0.05)))
        self.assertIn(wanted, [survey.ask(n) for n in range(50, 60)])

    def test_a_term_alone_is_asked_only_how_often(self):
        survey = Survey(0.03, 0.3, terms=["a"], strategy="crowdminer")
        question = next(each for n in range(9) if not (each := survey.ask(n))["open"])
        self.assertEqual(question, {"open": False, "if": ["a"], "then": []})
        survey.tell({**question, "participant": 0, "frequency": 0.5})
        self.assertEqual(survey.rules(), [])

    def test_faulty_input_is_named_and_changes_nothing(self):
        survey, good = Survey(0.03, 0.3), as_row(RuleAnswer(1, rule("a>b"), 0.5, 0.5))
        for fault, message in (
            ({"frequency": 7}, "The answer: frequency must be a number from 0 to 1"),
            ({"confidence": None}, "The answer has no confidence"),
            ({"then": ["a"]}, "different terms"),
            ({"then": ["A "]}, "different terms"),
            ({"then": ["b", np.nan]}, "then must be a term or a list of terms, none of them blank"),
            ({"if": [None]}, "none of them blank"),
            ({"if": " "}, "none of them blank"),
            ({"open": "closed"}, "open must be true or false"),
            ({"then": [], "open": True}, "two sides"),
        ):
            with self.assertRaisesRegex(BadInput, message):
                survey.tell(good | fault)
        self.assertEqual(survey.rules(), [])
        with self.assertRaisesRegex(BadInput, "support must be between 0 and 1"):
            Survey(3, 0.3)

    def test_untidy_answers_read_like_tidy_ones(self):
        def rules(*changes):
            survey = Survey(0.03, 0.3, terms=np.array(["a", "b", "c"]))
            for person, change in enumerate(changes):
                survey.tell(as_row(RuleAnswer(person, rule("a>bc"), 0.5, 0.5)) | change)
            return survey.rules()

        untidy = [
            {"if": np.array(["a"]), "then": np.array(["c", "b"]), "open": np.False_},
            {"if": frozenset("a"), "open": "False"},
            {"if": " A", "then": ("B ", "c")},
        ]
        self.assertEqual(rules(*untidy), rules({}, {}, {}))

    def test_an_empty_cell_is_no_group_and_no_participant(self):
        survey = Survey(0.03, 0.3, screen=False)
        for person in range(15):
            survey.ask(f"P{person}", group=("men", np.nan, "")[person % 3])
            survey.tell(as_row(RuleAnswer(f"P{person}", rule("a>b"), 0.5, 0.5)))
        self.assertEqual(survey.differences(), [])
        with self.assertRaisesRegex(BadInput, "has no participant"):
            survey.ask(None)

    def test_groups_differ_only_on_the_rule_where_they_do(self):
        survey = Survey(0.03, 0.3, screen=False)
        for person in range(24):
            survey.ask(person, group="women" if person % 2 else "men")
            alike = RuleAnswer(person, rule("a>b"), 1 / 7, (0.25, 0.5, 0.75)[person % 3])
            apart = replace(alike, rule=rule("a>c"), confidence=0.9 if person % 2 else 0.25)
            for answer in (alike, apart):
                survey.tell(as_row(answer))
        first, second = survey.differences()
        self.assertEqual((first["then"], first["differs"], second["differs"]), (["c"], True, False))
        self.assertEqual(first["groups"]["men"]["people"], 12)
        self.assertAlmostEqual(first["groups"]["women"]["confidence"], 0.9)
