from unittest import TestCase

from mining.engine.rules import RuleAnswer
from tests.mining.engine.studies import design, fed, rule, said


def offered(own, answers):
    return [offer.question for offer in fed(own, answers).offers()]


def frequent(*texts):
    return [
        answer
        for text in texts
        for answer in said(text, 5 / 7, None if text[0] == ">" else 0.9, range(8))
    ]


class EnablingTests(TestCase):
    def test_volunteered_rule_enables_itself_and_its_terms(self):
        answers = [RuleAnswer(1, rule("a>b"), 0.1, 0.5, volunteered=True)]
        self.assertCountEqual(
            offered(design("crowdminer"), answers), map(rule, ["a>b", ">a", ">b"])
        )

    def test_pair_waits_for_both_terms_to_be_frequent(self):
        answers = frequent(">a", ">b") + said(">c", 0.0, None, range(8))
        pairs = [each for each in offered(design("crowdminer"), answers) if each.condition]
        self.assertCountEqual(pairs, [rule("a>b"), rule("b>a")])

    def test_triple_waits_for_all_its_pairs_unless_two_are_enough(self):
        two, three = frequent("a>b", "b>c"), frequent("a>b", "b>c", "a>c")
        self.assertNotIn(rule("ab>c"), offered(design("crowdminer"), two))
        self.assertIn(rule("ab>c"), offered(design("crowdminer"), three))
        self.assertIn(rule("ab>c"), offered(design("crowdminer", high_subsets=2), two))
        self.assertNotIn(rule("ab>c"), offered(design("crowdminer", max_size=2), three))

    def test_single_terms_are_never_reported(self):
        self.assertEqual(fed(design("crowdminer"), frequent(">a")).findings().estimates, [])


class RankingTests(TestCase):
    answers = (
        said("a>b", 1.0, 1.0, range(6))
        + said("c>d", 1 / 7, 0.5, range(4))
        + said("c>d", 1 / 7, 0.1, range(4, 8))
    )

    def test_crowdminer_asks_the_rule_in_doubt(self):
        self.assertEqual(offered(design("crowdminer"), self.answers)[0], rule("c>d"))

    def test_greedy_asks_the_rule_with_the_fewest_answers(self):
        self.assertEqual(offered(design("greedy"), self.answers)[0], rule("a>b"))

    def test_random_asks_any_enabled_rule(self):
        firsts = {offered(design("random", seed=seed), self.answers)[0] for seed in range(12)}
        self.assertEqual(firsts, {rule("a>b"), rule("c>d")})
