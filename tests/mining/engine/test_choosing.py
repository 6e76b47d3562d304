from unittest import TestCase

from crowdsite.engine.asking import Offer, Pause, Turn
from mining.engine.choosing import MAX_OPEN_RUN, OPEN_BEFORE_DONE, OpenOrClosed, StudyWeights
from mining.engine.rules import OPEN
from tests.mining.engine.studies import rule

NEVER_OPEN = OpenOrClosed(0, None)


def turn(offers, recent=(), full=(), study_weights=(), number=0):
    return Turn(
        offers=(Offer(rule(text), rank, 1, 1.0) for rank, text in enumerate(offers)),
        in_flight={rule(text): 1 for text in full},
        study_weights=study_weights,
        recent=recent,
        seed=(0, 1, number),
    )


class ChoosingTests(TestCase):
    def test_best_offer_with_room_is_asked(self):
        self.assertEqual(NEVER_OPEN(turn(["a>b", "c>d", "e>f"], full=["a>b"])), rule("c>d"))

    def test_person_waits_for_full_offers_and_finishes_without_any(self):
        self.assertIs(NEVER_OPEN(turn(["a>b"], full=["a>b"])), Pause.WAIT)
        self.assertIs(NEVER_OPEN(turn([])), Pause.DONE)

    def test_run_of_open_questions_ends_while_a_closed_one_is_available(self):
        always_open = OpenOrClosed(1, None)
        self.assertEqual(always_open(turn(["a>b"], [OPEN] * (MAX_OPEN_RUN - 1))), OPEN)
        self.assertEqual(always_open(turn(["a>b"], [OPEN] * MAX_OPEN_RUN)), rule("a>b"))

    def test_with_nothing_closed_a_person_gets_a_few_open_questions_and_finishes(self):
        choose = OpenOrClosed(0.01, None)
        self.assertEqual(choose(turn([], [OPEN] * (OPEN_BEFORE_DONE - 1))), OPEN)
        self.assertIs(choose(turn([], [OPEN] * OPEN_BEFORE_DONE)), Pause.DONE)

    def test_coin_is_fixed_or_falls_with_the_answers(self):
        for choose, share in ((OpenOrClosed(0.1, None), 0.1), (OpenOrClosed(None, 200), 0.25)):
            chosen = [
                choose(turn(["a>b"], study_weights=StudyWeights(600), number=n))
                for n in range(2000)
            ]
            self.assertAlmostEqual(chosen.count(OPEN) / 2000, share, delta=0.03)

    def test_condition_is_repeated_when_a_person_has_had_too_few_repeats(self):
        weights, offers = StudyWeights(600, 0, 0.3), ["x>y", "b>y"]
        varied = [rule(f"{term}>z") for term in "abcd"]
        self.assertEqual(NEVER_OPEN(turn(offers, varied, study_weights=weights)), rule("b>y"))
        self.assertEqual(
            NEVER_OPEN(turn(offers, [*varied, rule("a>y")], study_weights=weights)), rule("x>y")
        )
        self.assertEqual(
            NEVER_OPEN(turn(offers, varied, ["b>y"], study_weights=weights)), rule("x>y")
        )
