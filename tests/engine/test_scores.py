from unittest import TestCase

from crowdsite.engine.scores import Score


class ScoreTests(TestCase):
    def test_measures(self):
        score = Score.of({1, 2, 3, 4}, {3, 4, 5})
        self.assertEqual((score.precision, score.recall, score.errors), (1 / 2, 2 / 3, 3))
        self.assertAlmostEqual(score.f, 4 / 7)

    def test_empty_sets_have_no_measure_rather_than_a_wrong_one(self):
        self.assertEqual((Score().precision, Score().recall, Score().f), (None, None, None))
        self.assertEqual(Score.of(set(), {1}).f, 0)

    def test_scores_pool(self):
        self.assertEqual(Score(1, 2, 3) + Score(10, 20, 30), Score(11, 22, 33))
