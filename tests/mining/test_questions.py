"""What a mining study asks, and what it stores."""

from unittest import TestCase

from mining.analysis import scales
from mining.design.forms import SUPPORTS
from mining.models import Report
from tests.site import Researcher, SiteTest, Visitor, mining_study


def closed(visitor):
    return not visitor.is_open_question and visitor.rule[0]


class Closed(SiteTest):
    def test_it_is_a_sentence_and_stores_the_option_with_its_value(self):
        study = mining_study(
            terms=[], rules=[{"if": ["feel cold", "am at home"], "then": ["drink tea"]}]
        )
        visitor = Visitor(study).until(lambda v: closed(v) == ("am at home", "feel cold"))
        self.assertIn("When I feel cold and am at home, I drink tea: how often?", visitor.page.text)
        visitor.answer(frequency="5", confidence="4")
        self.assertEqual(
            Report.objects.values_list(
                "frequency", "frequency_option", "confidence", "confidence_option"
            ).get(),
            (1 / 7, "once a week", 0.75, "often (75%)"),
        )

    def test_never_needs_no_second_answer_and_stores_none(self):
        visitor = Visitor(mining_study())
        visitor.until(closed).answer(frequency="0", confidence="")
        visitor.until(closed).answer(frequency="0", confidence="6")
        self.assertEqual(
            list(Report.objects.values_list("frequency", "confidence")), [(0, None)] * 2
        )
        self.assertIn("Please choose", visitor.until(closed).answer(confidence="").page.text)

    def test_a_chosen_option_is_kept_after_a_fault_and_for_that_question_only(self):
        visitor = Visitor(mining_study()).until(closed).answer(frequency="3", confidence="")
        self.assertEqual(visitor.page.question.values["frequency"], "3")
        self.assertNotIn(" selected", visitor.answer().page.source)

    def test_nobody_gets_a_rule_twice_nor_one_that_they_volunteered(self):
        visitor = Visitor(mining_study(terms=["feel tired", "drink coffee", "nap"], questions=60))
        seen, volunteered = [], False
        while visitor.page.question:
            if not visitor.is_open_question:
                seen.append(visitor.rule)
            elif not volunteered and (("feel tired",), ("drink coffee",)) not in seen:
                seen.append(volunteered := (("feel tired",), ("drink coffee",)))
            visitor.answer()
        self.assertGreater(len(seen), 3)
        self.assertEqual(len(seen), len(set(seen)))

    def test_only_options_that_fit_the_recall_period_are_offered(self):
        text = Visitor(mining_study(mining={"period": "week"})).page.text
        self.assertIn("the past week", text)
        self.assertEqual(("once a week" in text, "once a month" in text), (True, False))


class Open(SiteTest):
    def test_with_nothing_closed_to_ask_a_visit_ends_after_a_few(self):
        study = mining_study(terms=[])
        self.assertTrue(Visitor(study).finish().page.is_finished)
        self.assertIn(study.answers.count(), range(2, 6))

    def test_a_typed_term_is_shown_to_nobody_until_approved_and_then_counts(self):
        study = mining_study(terms=[])
        Visitor(study).volunteer("feel <b>odd</b>", "hum")
        self.assertNotIn("odd", Visitor(study).page.source)
        self.assertEqual(self.summary(study)["held_back"], 1)
        self.assertNotIn("odd", Researcher(study, role=1).open("findings").page.source)
        researcher = Researcher(study).open("findings")
        self.assertIn("feel &lt;b&gt;odd", researcher.page.source)
        for _ in range(2):
            researcher.open("findings").submit("term", action="approve")
        self.assertEqual(self.summary(study)["held_back"], 0)
        self.assertIn("feel &lt;b&gt;odd", Visitor(study).until(closed).page.source)

    def test_case_and_spacing_never_make_a_new_term(self):
        study = mining_study()
        Visitor(study).volunteer("  FEEL \u00a0 Tired ", "Drink\u200b Tea")
        self.assertEqual((study.terms.count(), study.answers.count()), (5, 1))

    def test_undo_brings_back_what_was_typed(self):
        visitor = Visitor(mining_study(terms=[])).volunteer("feel hugnry", "eat nuts").undo()
        values = visitor.page.question.values
        self.assertEqual((values["condition_1"], values["outcome_1"]), ("feel hugnry", "eat nuts"))
        self.assertEqual(visitor.answer().page.question.values["condition_1"], "")

    def test_each_side_can_have_several_terms(self):
        study = mining_study(mining={"max_size": 4})
        Visitor(study).volunteer("feel tired", "drink tea", condition_2="am home", outcome_3="nap")
        (row,) = Researcher(study).table("answers.csv")
        self.assertEqual(
            [row[c] for c in ("if_1", "if_2", "then_1", "then_2")],
            ["feel tired", "am home", "drink tea", "nap"],
        )

    def test_a_faulty_answer_is_explained_and_its_input_kept(self):
        study = mining_study(terms=[{"text": "drink tea", "synonyms": ["have a cuppa"]}])
        visitor = Visitor(study).until(lambda v: v.is_open_question)
        for fields, message in (
            ({"outcome_1": " "}, "fill in this part"),
            ({"outcome_1": "x" * 201}, "at most 200 characters"),
            ({"outcome_1": "Have a cuppa"}, "need to be different"),
            ({"condition_2": "b", "outcome_2": "c"}, "at most 3 things"),
            ({"frequency": "0"}, "Please choose"),
        ):
            visitor.answer(
                **{"condition_1": "drink tea", "condition_2": "", "outcome_2": "", **fields}
            )
            self.assertIn(message, visitor.page.text)
            self.assertEqual(visitor.page.question.values["condition_1"], "drink tea")
        self.assertEqual((study.answers.count(), study.terms.count()), (0, 2))


class Cautions(SiteTest):
    def test_a_term_that_repeats_the_sentences_subject_is_pointed_out_before_launch(self):
        for terms, count in ((["I drink tea", "iron shirts"], 1), (["nap", "iron shirts"], 0)):
            page = Researcher(mining_study(launch=False, terms=terms)).open("recruit").page
            self.assertEqual(page.text.count("Participants would read “When I"), count)

    def test_the_sentences_own_words_are_dropped_from_a_typed_hypothesis_or_term(self):
        study = mining_study(launch=False, terms=["drink tea", "When I run"])
        me = Researcher(study).open("mining:terms")
        self.assertIn("Leave “When I” out", me.page.text)
        me.press("Add the rule", **{"if": "when i ache,\nWhen I run", "then": "I drink tea."})
        me.press("Add the term", text="I iron").press("Add the term", text="ice skate at 5 a.m.")
        self.assertEqual(
            set(study.terms.values_list("text", flat=True)),
            {"drink tea", "When I run", "ache", "iron", "ice skate at 5 a.m."},
        )
        self.assertEqual(study.listed_rules.count(), 1)


class Scales(TestCase):
    def test_each_support_on_the_menu_has_words_of_its_own(self):
        worded = [scales.in_words(share, "days") for share in SUPPORTS]
        self.assertEqual(len(set(worded)), len(SUPPORTS))
        self.assertEqual(scales.in_words(0.2, "days"), "about 6 times a month")

    def test_a_share_is_put_into_words(self):
        self.assertEqual(
            [
                scales.in_words(share, "days")
                for share in (0.001, 0.011, 0.033, 0.066, 0.14, 0.43, 1)
            ],
            [
                *("less than once a year", "about 4 times a year", "about once a month"),
                *(
                    "about twice a month",
                    "about once a week",
                    "about 3 times a week",
                    "about every day",
                ),
            ],
        )
        self.assertEqual(scales.in_words(0.05, "meals"), "about 1 in 20 meals")

    def test_a_scale_is_read_from_fractions_percentages_and_decimals(self):
        values = [
            o.value for o in scales.parse(["no = 0", "a = b = 1/8", "c=25 %", "d = 0,5", "e = 1"])
        ]
        self.assertEqual(values, [0, 0.125, 0.25, 0.5, 1])
