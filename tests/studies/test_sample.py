"""The report's table of the sample, for the team and for outsiders."""

import re
from itertools import product

from django.test import SimpleTestCase

from crowdsite.studies.participants import people, variables
from crowdsite.studies.participants.questionnaire import Question
from crowdsite.studies.participants.variables import Missing
from crowdsite.studies.results import report, sample
from crowdsite.studies.results.recomputing import current_results
from tests.mining.test_groups import split_study
from tests.pages import Page
from tests.site import SiteTest


def rows(question, values, public):
    variable = next(variables.variables_of(question))
    return {label: cell for label, (cell,) in sample._rows(variable, [values], public)}


class Outsiders(SimpleTestCase):
    def test_no_count_is_under_five_and_none_is_left_over(self):
        question = Question("x", "X?", "choice", options=["a", "b", "c"])
        for sizes in product((0, 1, 4, 5, 9), repeat=4):
            values = [
                x for x, n in zip((1, 2, 3, Missing.SKIPPED), sizes, strict=True) for _ in range(n)
            ]
            if len(values) >= 5:
                counts = [int(cell.split()[0]) for cell in rows(question, values, True).values()]
                self.assertIn(sum(counts), (0, len(values)), sizes)
                self.assertGreaterEqual(min(counts, default=5), 5, sizes)

    def test_an_option_that_few_chose_or_few_did_not_is_left_out(self):
        question = Question("x", "X?", "several", options=["a"])
        shown = [n for n in range(13) if rows(question, [1] * n + [0] * (12 - n), True)]
        self.assertEqual(shown, [5, 6, 7, 12])

    def test_numbers_have_no_range_and_no_mean_that_would_count_a_few(self):
        question, ages = Question("x", "X?", "number"), [20, 30, 40] * 3 + [Missing.SKIPPED]
        mean = {"Mean (SD)": "30.00 (8.66)"}
        self.assertEqual(rows(question, ages, True), mean)
        self.assertEqual(
            rows(question, ages, False), mean | {"Range": "20 to 40", "No answer": "1 (10%)"}
        )
        self.assertEqual(rows(question, [0] * 20 + [1], True), {})


class Counts(SimpleTestCase):
    def test_a_parameters_spellings_are_one_group_as_under_groups(self):
        arm = variables.Variable("arm", "Arm", variables.Level.TEXT)
        found = dict(sample._rows(arm, [["Control", "control", "TREAT", "treat"]], False))
        self.assertEqual(found, {"control": ["2 (50%)"], "treat": ["2 (50%)"]})

    def test_those_who_ticked_nothing_are_told_from_those_who_chose_otherwise(self):
        question = Question("x", "X?", "several", options=["a"])
        found = rows(question, [1, 0, Missing.SKIPPED, Missing.NOT_ASKED], False)
        self.assertEqual(found, {"a": "1 (25%)", "No answer": "2 (50%)"})


class InTheReport(SiteTest):
    def test_it_describes_those_who_count_and_pools_small_groups_for_outsiders(self):
        study = split_study()
        people.decide(study.participants.get(number=1), "leave_out", "me")
        study.refresh_from_db()
        found = sample.describe(study, current_results(study), public=False)
        self.assertEqual(dict(found.columns), {"All": 51, "men": 19, "women": 30, "otherwise": 2})
        own, shared = (
            Page(
                re.search("(?s)<table data-sample.*?</table>", report.html(study, public=x))[0]
            ).text
            for x in (False, True)
        )
        self.assertRegex(own, r"otherwise ?2 \(3.9%\)")
        self.assertRegex(shared, r"women ?30 \(59%\) ?Any other answer, or none ?21 \(41%\)$")
        self.assertNotRegex(shared, r"otherwise|\b19\b")
