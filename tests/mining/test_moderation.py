"""Approving, rewording, merging and rejecting terms, and undoing it."""

from tests.site import Researcher, SiteTest, Visitor, mining_study, scores_stopped


def rules_asked(visitor):
    rules = []
    while visitor.page.question:
        if not visitor.is_open_question:
            rules.append(visitor.rule)
        visitor.answer()
    return rules


class Moderation(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = mining_study(
            terms=["feel cold", "drink tea"], mining={"strategy": "crowdminer", "open_share": 0.5}
        )
        self.researcher = Researcher(self.study)

    def decide(self, term, **fields):
        return self.researcher.post(
            "mining:moderate", term=self.study.terms.get(text=term).pk, **fields
        )

    def undo(self, beside):
        return self.researcher.open("mining:queue").press("Undo", beside)

    def counted(self):
        self.assert_equals_rebuild(self.study)
        return {
            row["rule"]: row["mentions"]
            for row in self.researcher.table("results.csv")
            if row["mentions"] != "0"
        }

    def test_the_queue_is_by_frequency_and_suggests_near_duplicates(self):
        for outcome in ("sing", "drink some tea", "drink some tea"):
            Visitor(self.study).volunteer("feel cold", outcome)
        text = self.researcher.open("mining:queue").page.text
        self.assertRegex(
            text,
            "drink tea approved 1drink some tea 2 people Merge into it .* sing 1 person Approve",
        )

    def test_results_follow_a_merge_and_its_undoing(self):
        for outcome in ("drink tea", "have a cuppa"):
            Visitor(self.study).volunteer("feel cold", outcome)
        before = self.counted()
        self.decide("have a cuppa", text="Drink tea")
        self.assertEqual(
            (before, self.counted()),
            ({"feel cold → drink tea": "1"}, {"feel cold → drink tea": "2"}),
        )
        self.undo("have a cuppa")
        self.assertEqual(self.counted(), before)
        self.assertIn("have a cuppa 1 person", self.researcher.open("mining:queue").page.text)

    def test_after_a_merge_its_author_is_not_asked_the_merged_rule(self):
        self.study = mining_study(terms=[], mining={"strategy": "crowdminer", "open_share": 0.5})
        self.researcher = Researcher(self.study)
        author = Visitor(self.study).volunteer("feel cold", "have a cuppa")
        Visitor(self.study).volunteer("feel cold", "drink tea")
        self.decide("feel cold", action="approve")
        self.decide("have a cuppa", text="drink tea")
        merged = (("feel cold",), ("drink tea",))
        self.assertIn(merged, rules_asked(Visitor(self.study)))
        self.assertNotIn(merged, rules_asked(author))

    def test_a_merge_that_puts_a_term_on_both_sides_leaves_the_rest_of_the_rule(self):
        Visitor(self.study).volunteer("drink tea", "have a cuppa")
        Visitor(self.study).volunteer("drink tea", "have a cuppa", outcome_2="feel cold")
        self.decide("have a cuppa", text="drink tea")
        self.assertEqual(self.counted(), {"drink tea → feel cold": "1"})

    def test_a_rewording_keeps_the_old_words_as_a_synonym_and_can_be_undone(self):
        Visitor(self.study).volunteer("feel cold", "put on jumpr")
        self.decide("put on jumpr", text="put on a jumper")
        Visitor(self.study).volunteer("feel cold", "put on jumpr")
        self.assertEqual(self.counted(), {"feel cold → put on a jumper": "2"})
        self.undo("put on jumpr")
        self.assertEqual(self.counted(), {})
        self.assertNotIn(
            "jumper", Visitor(self.study).until(lambda v: v.is_open_question).page.source
        )

    def test_a_rejected_term_leaves_questions_in_hand_and_in_undo_at_once(self):
        holder, undoer = (
            Visitor(self.study).until(
                lambda v: not v.is_open_question and "drink tea" in str(v.rule)
            )
            for _ in range(2)
        )
        undoer.answer()
        tag = self.study.terms.get(text="drink tea").tag
        offered = self.study.offers.filter(question__contains=tag)
        self.assertTrue(offered.exists())
        with scores_stopped():  # A recompute would clear the offers by itself.
            self.decide("drink tea", action="reject")
            self.assertFalse(offered.exists())
            self.assertNotIn("drink tea", holder.refresh().page.source)
            self.assertNotIn("drink tea", undoer.undo().page.source)
        self.assertTrue(self.study.answers.get().undone)

    def test_terms_cannot_be_merged_in_a_circle(self):
        self.decide("feel cold", text="drink tea")
        self.assertIn("already counts as", self.decide("drink tea", text="feel cold").page.text)

    def test_a_double_click_does_not_cost_the_undo(self):
        Visitor(self.study).volunteer("feel cold", "sing")
        for action in ("approve", "approve"):
            self.decide("sing", action=action)
        self.undo("sing")
        self.assertEqual(self.study.terms.get(text="sing").status, "waiting")

    def test_approval_by_several_different_people_is_an_option(self):
        for approve_after, statuses in (
            ({}, ["waiting"] * 3),
            ({"approve_after": 2}, ["waiting", "waiting", "approved"]),
        ):
            study = mining_study(terms=[], mining=approve_after)
            first, found = Visitor(study), []
            for visitor in (first, first, Visitor(study)):
                visitor.volunteer("feel cold", "sing")
                found.append(study.terms.get(text="sing").status)
            self.assertEqual(found, statuses)
            self.assert_equals_rebuild(study)

    def test_a_list_of_terms_is_imported_with_roles_and_synonyms(self):
        text = "term\trole\tsynonyms\nDRINK TEA\teither\t\nnap\toutcome\tdoze; snooze\n"
        self.researcher.open("upload").submit("text", text=text)
        self.assertIn("Row 2 is in the study already", self.researcher.page.text)
        self.researcher.submit("seen", role=["term", "role", "synonyms"], **{"import": "1"})
        nap = self.study.terms.get(text="nap")
        self.assertEqual(
            (nap.role, nap.synonyms.count(), self.study.terms.count()), ("outcome", 2, 5)
        )
