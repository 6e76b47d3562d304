"""The documented Python interface."""

import contextlib
import doctest
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import TestCase

import numpy as np

from crowdsite.files.errors import BadInput
from filtering.api import screen
from mining.api import mine
from tests.site import Researcher, SiteTest, Visitor, filtering_study

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"
VOTE = {"item": "a", "criterion": "Good?", "participant": 1, "vote": 3}
ANSWER = {"participant": 1, "if": "a", "then": "b", "frequency": 0.5, "confidence": 0.5}


class Manual(SiteTest):
    def test_the_examples_give_what_they_show(self):
        study = filtering_study(items=1, criteria=1)
        while (visitor := Visitor(study)).page.question:
            visitor.finish()
        bundle = Researcher(study).download("bundle.zip")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            Path("bundle.zip").write_bytes(bundle)
            outcome = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
        self.assertEqual(outcome.failed, 0)
        self.assertGreater(outcome.attempted, 10)


class OwnData(TestCase):
    def test_it_needs_no_django(self):
        code = (
            "import sys, crowdsite.replay, mining.api, filtering.api;"
            "sys.exit('django' in sys.modules)"
        )
        self.assertEqual(subprocess.call([sys.executable, "-c", code], cwd=MANUAL.parents[1]), 0)

    def test_no_rows_give_no_rows(self):
        self.assertEqual((screen([]), mine([], 0.1, 0.5)), ([], []))

    def test_never_needs_no_confidence(self):
        rules = mine([{**ANSWER, "frequency": 0, "confidence": math.nan}], 0.1, 0.5)
        self.assertEqual([row["people"] for row in rules if row["rule"] == "a → b"], [1])

    def test_numpys_numbers_are_numbers(self):
        vote = {**VOTE, "participant": np.int64(1), "vote": np.int64(3)}
        self.assertEqual(screen([vote]), screen([VOTE]))
        answer = {**ANSWER, "frequency": np.float32(0.5), "open": np.False_}
        self.assertEqual(mine([answer], 0.1, 0.5, max_size=np.int64(3)), mine([ANSWER], 0.1, 0.5))

    def test_a_wrong_row_is_named(self):
        for message, call in {
            "Row 2: this participant has voted": lambda: screen([VOTE, VOTE]),
            "Row 1: vote must be a number": lambda: screen([{**VOTE, "vote": "yes"}]),
            "Row 1: vote must be a whole": lambda: screen([{**VOTE, "vote": 0.5}]),
            "Row 1 has no item": lambda: screen([{**VOTE, "item": math.nan}]),
            "must_be_no must be one of Good": lambda: screen([VOTE], must_be_no=["Bad?"]),
            "each row as a dict": lambda: screen(VOTE),
            "Row 1: frequency must be": lambda: mine([{**ANSWER, "frequency": 50}], 0.1, 0.5),
            "Row 1 has no confidence": lambda: mine([{**ANSWER, "confidence": None}], 0.1, 0.5),
            "Row 1: a rule has two sides": lambda: mine([{**ANSWER, "then": ["a"]}], 0.1, 0.5),
            "between 0 and 1": lambda: mine([ANSWER], 5, 0.5),
            "^max_size must be 2, 3 or 4, not 9": lambda: mine([], 0.1, 0.5, max_size=9),
            "^strategy must be one of .*bayes": lambda: screen([], strategy="guess"),
            "from -3 to 3, not True": lambda: screen([{**VOTE, "vote": True}]),
            "item must be a number or a text": lambda: screen([{**VOTE, "item": ["a"]}]),
            "Row 1 has no if": lambda: mine([{**ANSWER, "if": ""}], 0.1, 0.5),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(BadInput, message):
                call()
