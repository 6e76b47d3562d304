from unittest import TestCase

from mining.engine.design import CONFIDENCES
from mining.engine.rules import RuleAnswer
from tests.mining.engine.studies import design, fed, rule, said

RULES = [rule(f"{condition}>{outcome}") for condition in "abcdefghijkl" for outcome in "xy"]
ODD_ONE = 99


def sitting(person, frequencies, confidences=CONFIDENCES[1:5]):
    """The lists are gone through again and again, and each condition is asked twice running."""
    return [
        RuleAnswer(person, each, frequency, confidence if frequency else None)
        for place, each in enumerate(RULES)
        for frequency in [frequencies[place % len(frequencies)]]
        for confidence in [confidences[(person + place // 2) % len(confidences)]]
    ]


CROWD = [a for person in range(20) for a in sitting(person, [1 / 7, 1 / 7, 30 / 365, 30 / 365])]
ERRATIC = sitting(ODD_ONE, [1.0, 1 / 365, 12 / 365, 5 / 7])


def findings(answers, **settings):
    return fed(design(**settings), CROWD + answers).findings()


class CarelessTests(TestCase):
    def test_person_who_contradicts_themselves_is_left_out_with_the_reason(self):
        found = findings(ERRATIC)
        (flag,) = found.careless
        self.assertEqual(flag.person, ODD_ONE)
        self.assertIn("12 of 12 repeated frequencies", flag.reason)
        self.assertEqual(found.estimates, findings([]).estimates)

    def test_person_whose_outcomes_are_far_commoner_than_they_say_is_left_out(self):
        answers = [
            answer
            for first, second in ("mn", "op", "qr", "st", "uv", "wz")
            for answer in (
                *said(f"{first}>{second}", 5 / 7, 0.75, [*range(20), ODD_ONE]),
                *said(f"{second}>x", 5 / 7, 0.25, range(20)),
                *said(f"{second}>x", 1 / 365, 0.25, [ODD_ONE]),
            )
        ]
        (flag,) = findings(answers).careless
        self.assertIn("6 of 6 cross-checks", flag.reason)

    def test_person_who_always_picks_the_same_options_is_left_out(self):
        (flag,) = findings(sitting(ODD_ONE, [5 / 7], [0.9])).careless
        self.assertIn("same frequency in 24 of 24", flag.reason)

    def test_person_with_two_favourite_pairs_of_options_stays(self):
        answers = sitting(ODD_ONE, [5 / 7, 5 / 7, 2.5 / 7, 2.5 / 7], [0.75, 0.5])
        self.assertEqual(findings(answers).careless, [])

    def test_unusual_person_stays(self):
        self.assertEqual(
            findings(sitting(ODD_ONE, [1.0, 1.0, 5 / 7, 5 / 7], [0.9, 1])).careless, []
        )

    def test_unusual_person_stays_even_with_no_repeat_to_clear_them(self):
        answers = sitting(ODD_ONE, [1.0, 1.0, 5 / 7, 5 / 7], [0.9, 1])[::2]
        self.assertEqual(findings(answers).careless, [])

    def test_person_who_meets_no_condition_stays(self):
        self.assertEqual(findings(sitting(ODD_ONE, [0.0])).careless, [])

    def test_trusted_person_is_flagged_and_counts(self):
        found = findings(ERRATIC, trusted=frozenset({ODD_ONE}))
        self.assertEqual((len(found.careless), found.respondents), (1, 21))

    def test_everyone_counts_where_the_design_keeps_careless_people(self):
        found = findings(ERRATIC, filters_careless=False)
        self.assertEqual((len(found.careless), found.respondents), (0, 21))

    def test_nobody_is_judged_without_a_crowd_to_compare_with(self):
        self.assertEqual(fed(design(), sitting(ODD_ONE, [5 / 7], [0.9])).findings().careless, [])
