"""The policy for a sitting, which the site and the simulator share."""

from unittest import TestCase

from crowdsite.engine.sitting import Sitting


def check_places(sitting, skips=0):
    """Before how many answers each check comes."""
    places = []
    for answered in range(sitting.length):
        if sitting.is_check_due(answered, skips, len(places)):
            places.append(answered)
    return places


class Policy(TestCase):
    def test_checks_are_spread_evenly_and_skips_bring_them_nearer(self):
        self.assertEqual(check_places(Sitting(20)), [])
        self.assertEqual(check_places(Sitting(20, checks=3)), [5, 10, 15])
        self.assertEqual(check_places(Sitting(20, checks=3), skips=4), [1, 6, 11])
        self.assertFalse(Sitting(20, checks=3).is_check_due(19, skips=20, checks_given=3))

    def test_a_sitting_allows_as_many_skips_as_questions_and_at_least_ten(self):
        for length, most in ((3, 10), (25, 25)):
            allowed = [skips for skips in range(40) if Sitting(length).may_skip(skips)]
            self.assertEqual(allowed, list(range(most)))

    def test_checks_and_practice_add_to_the_answers_that_are_paid(self):
        sitting = Sitting(20, checks=2, practice=3)
        self.assertEqual((sitting.with_checks(90), sitting.without_checks(100)), (100, 90))
        self.assertEqual((sitting.people(101), sitting.with_practice(101)), (6, 119))
