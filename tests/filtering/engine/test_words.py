"""From texts to a score for each item."""

from unittest import TestCase, mock

import numpy as np
from scipy.special import expit

from filtering.engine.text import corpus, prior
from filtering.engine.text.corpus import Corpus
from filtering.engine.text.prior import SCORES, Labels, Question, calibrate, score
from filtering.engine.text.reading import Reading
from filtering.engine.text.terms import labelled, terms_of, words_of

CAT_AND_DOG = {
    "English": ("Is it about cats?", "Our CATS sleep all day.", "Our dogs sleep all day."),
    "German": ("Geht es um Kätzchen?", "Das Ka\u0308tzchen schläft.", "Das Hündchen schläft."),
    "Chinese": ("这是关于小猫的吗？", "我家小猫整天睡觉。", "我家大狗整天睡觉。"),  # noqa: RUF001
    "Japanese": ("子猫についてですか", "うちの子猫は寝ています", "うちの大犬は寝ています"),
    "Thai": ("เกี่ยวกับแมวไหม", "แมวนอนทั้งวัน", "สุนัขนอนทั้งวัน"),
    "Korean": ("고양이에 관한 글입니까?", "고양이가 잔다", "강아지가 잔다"),
    "Hindi": ("क्या यह बिल्ली पर है?", "बिल्ली सोती रही", "बल्ला सोती रही"),
}
NO_LABELS = Labels(np.zeros(0, np.int64), np.zeros(0))


def random_texts(count):
    rng = np.random.default_rng(1)
    return [" ".join(f"w{n}" for n in rng.integers(60, size=12)) for _ in range(count)]


class TermTests(TestCase):
    def test_the_criterions_own_words_find_their_items_in_any_script(self):
        for language, (criterion, cat, dog) in CAT_AND_DOG.items():
            reading = Reading.of([dog, cat, dog, cat], [criterion])
            (scores,) = score(reading.corpus, reading.questions, [NO_LABELS], seed=0)
            self.assertGreater(scores.steps[1], scores.steps[0], language)

    def test_they_count_against_an_item_where_the_wanted_answer_is_no(self):
        criterion, cat, dog = CAT_AND_DOG["English"]
        items, question = (
            Corpus(map(terms_of, [dog, cat] * 2)),
            Question(terms_of(criterion), False),
        )
        (scores,) = score(items, [question], [NO_LABELS], seed=0)
        self.assertLess(scores.steps[1], scores.steps[0])

    def test_marks_and_soft_hyphens_leave_a_word_whole(self):
        self.assertEqual(words_of("बिल्ली, ﬁsh\xadery_2"), ["बिल्ली", "fishery", "2"])

    def test_a_pair_of_words_is_shown_as_it_was_written(self):
        self.assertEqual([w for w, _ in labelled("Green tea")], ["green", "tea", "green tea"])
        self.assertEqual([w for w, _ in labelled("小猫咪")], ["小猫", "猫咪", "小猫咪"])

    def test_ids_and_empty_texts_are_nothing_to_read(self):
        for texts in ([f"Item {n}" for n in range(500)], [""] * 500):
            self.assertFalse(Reading.of(texts, ["Is this item red?"]).is_possible)


class ScoreTests(TestCase):
    def setUp(self):
        self.enterContext(mock.patch.object(corpus, "BLOCK", 16))
        self.corpus, self.question = Corpus(map(terms_of, random_texts(50))), terms_of("w1 w2")

    def test_an_example_gets_the_score_of_a_plain_ridge_regression_without_it(self):
        items, chances = np.arange(0, 50, 2), np.random.default_rng(2).random(25)
        vectors, start = (
            self.corpus.rows(np.arange(50)).toarray(),
            self.corpus.vector(self.question),
        )

        def weights(rows):
            x, y = vectors[items[rows]], chances[rows] - vectors[items[rows]] @ start
            inner = (x - x.mean(0)).T @ (x - x.mean(0)) + prior.PENALTY * np.eye(len(start))
            found = np.linalg.solve(inner, (x - x.mean(0)).T @ (y - y.mean()))
            return start + found, y.mean() - x.mean(0) @ found

        everything, intercept = weights(np.arange(25))
        expected = vectors @ everything + intercept
        for place, item in enumerate(items):
            without, intercept = weights(np.delete(np.arange(25), place))
            expected[item] = vectors[item] @ without + intercept
        (scores,) = score(self.corpus, [Question(self.question)], [Labels(items, chances)], seed=0)
        standardised = (expected - expected.mean()) / expected.std()
        np.testing.assert_allclose(SCORES[scores.steps], standardised, atol=0.0501)

    def test_a_long_log_keeps_its_rare_answer_among_the_examples(self):
        with mock.patch.object(prior, "MOST_EXAMPLES", 10):
            chosen = prior._examples(np.arange(50) < 3, np.random.default_rng(0).random(50))
        self.assertEqual((len(chosen), chosen[:3].tolist()), (10, [0, 1, 2]))


class CurveTests(TestCase):
    def curve(self, slope):
        """From one vote on each item, which is wrong one time in five."""
        rng = np.random.default_rng(3)
        steps = np.searchsorted(SCORES, rng.normal(size=5000))
        says_yes = (rng.random(5000) < expit(-2 + slope * SCORES[steps])) ^ (rng.random(5000) < 0.2)
        return calibrate(steps, np.where(says_yes, 1, -1) * np.log(4))

    def test_the_true_curve_is_found_through_the_voters_errors(self):
        curve, middle = self.curve(1.5), abs(SCORES) < 1.5
        self.assertTrue(curve.has_earned_weight)
        np.testing.assert_allclose(
            curve.chances[middle], expit(-2 + 1.5 * SCORES[middle]), atol=0.06
        )

    def test_a_score_that_says_nothing_earns_no_weight(self):
        self.assertLess(self.curve(0).log_bayes_factor, 0)
