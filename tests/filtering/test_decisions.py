"""Changing criteria and known answers, undoing that, and what the pages then say."""

import re
from unittest import mock

from django.core.files.uploadedfile import SimpleUploadedFile

from crowdsite import analysis
from crowdsite.studies.answers.asking import live_leases
from crowdsite.studies.models import Study
from crowdsite.studies.results import recomputing
from filtering.design import items
from filtering.models import Known
from tests.site import Researcher, SiteTest, Visitor, filtering_study, scores_stopped

KNOWN = [{"item": 1, "criterion": 1, "answer": "yes"}]


def give_known(researcher, criterion, answer):
    """On an item's page."""
    name = researcher.page.find(rf'{re.escape(criterion)}</bdi></strong></legend>.*?name="(.*?)"')
    return researcher.press("Save the answers", **{name: answer})


def known_answers(study):
    return list(study.all_criteria.get(retired=False).known.values_list("answer", flat=True))


class Criteria(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = filtering_study(items=4, criteria=["Is it vegetrian?"], known=KNOWN)
        Visitor(self.study).finish(vote="3")
        self.researcher = Researcher(self.study)
        self.before = self.researcher.table("results.csv")
        self.researcher.open("filtering:reword", 1)

    def test_clarifying_keeps_the_votes_and_history_says_what_changed(self):
        self.researcher.press("Clarify it", guidance="Eggs count.")
        self.assertEqual(self.researcher.table("results.csv"), self.before)
        self.assertIn("Eggs count.", Visitor(self.study).page.text)
        self.researcher.open("history")
        self.assertIn("guidance of criterion 1 from “” to “Eggs count.”", self.researcher.page.text)
        self.researcher.press("Undo")
        self.assertEqual(self.study.all_criteria.get().guidance, "")

    def test_replacing_voids_the_votes_until_it_is_undone(self):
        self.researcher.press("Replace it", text="Is it quick?")
        self.assertEqual(
            (self.summary(self.study)["votes"], known_answers(self.study)), (0, ["yes"])
        )
        Visitor(self.study).finish(vote="-3")
        self.researcher.press("Undo", "Replaced")
        self.assertEqual(self.researcher.table("results.csv"), self.before)
        self.assertEqual(Visitor(self.study).pair[1], "Is it vegetrian?")
        self.researcher.open("filtering:reword", 1).press("Replace it", text="Is it cheap?")
        self.assertEqual(self.summary(self.study)["votes"], 0)
        self.assert_equals_rebuild(self.study)

    def test_a_typo_and_the_wanted_answer_together_turn_no_known_answer_round(self):
        items.override(self.study.all_items.get(number=2), "kept", "Vegetarian", by="")
        both = {"text": "Is it vegetarian?", "wanted": "no"}
        self.assertIn("You changed both", self.researcher.press("Clarify it", **both).page.text)
        self.researcher.press("Clarify it", meaning="same")
        self.assertEqual(
            (known_answers(self.study), self.summary(self.study)["votes"]), (["yes"], 4)
        )
        self.assertRegex(self.researcher.page.text, "You decided 1 item by hand before .* Item 2")

    def test_a_question_that_is_turned_round_must_be_replaced_and_turns_its_known_answers(self):
        turned = {"text": "Has it meat?", "wanted": "no", "meaning": "turned"}
        self.assertIn("Replace it instead", self.researcher.press("Clarify it", **turned).page.text)
        self.researcher.press("Replace it")
        self.assertEqual(known_answers(self.study), ["no"])

    def undo(self, beside):
        return self.researcher.open("history").press("Undo", beside).page.text

    def test_what_was_decided_before_a_replacement_can_still_be_undone(self):
        self.researcher.press("Clarify it", wanted="no")
        give_known(self.researcher.open("filtering:item", 1), "Is it vegetrian?", "no")
        self.researcher.open("filtering:reword", 1).press(
            "Replace it", text="Meat?", meaning="turned"
        )
        self.assertEqual(known_answers(self.study), ["yes"])
        self.undo("known answer")
        self.undo("wanted answer")
        wanted = self.study.all_criteria.get(retired=False).wanted
        self.assertEqual((known_answers(self.study), wanted), (["no"], "yes"))

    def test_later_decisions_outlast_an_undone_replacement_unless_they_were_about_its_words(self):
        self.researcher.press("Replace it", text="Is it quik?")
        give_known(self.researcher.open("filtering:item", 1), "Is it quik?", "no")
        self.researcher.open("filtering:reword", 1).press(
            "Clarify it", text="Quick?", guidance="Hint"
        )
        self.assertIn("along with its criterion: Changed the question", self.undo("Replaced"))
        now = self.study.all_criteria.get(retired=False)
        self.assertEqual(
            (now.text, now.guidance, known_answers(self.study)),
            ("Is it vegetrian?", "Hint", ["no"]),
        )

    def test_replacing_it_takes_back_its_questions_in_hand_and_no_others(self):
        study = filtering_study(items=6, questions=3, attention_checks=1)
        self.assertTrue(Visitor(study).answer().is_check)
        for _ in range(4):
            Visitor(study)
        held = set(live_leases(study).values_list("question", flat=True))
        number = min(held).split(":")[1]
        with scores_stopped():
            Researcher(study).open("filtering:reword", number).press("Replace it", text="New?")
        left = set(live_leases(study).values_list("question", flat=True))
        self.assertEqual(left, {key for key in held if not key.endswith(f":{number}:1")})
        self.assertFalse(study.offers.filter(question__endswith=f":{number}:1"))

    def test_replacing_it_with_itself_is_refused(self):
        self.assertIn("Nothing is changed", self.researcher.press("Replace it").page.text)
        self.assertEqual(self.study.all_criteria.count(), 1)

    def test_an_undo_that_would_make_two_criteria_alike_is_refused(self):
        self.researcher = Researcher(study := filtering_study(criteria=["A?", "B?"]))
        for number, text in ((1, "C?"), (2, "A?")):
            self.researcher.open("filtering:reword", number).press("Clarify it", text=text)
        self.assertIn("Two criteria would read “A?”", self.undo("to “C?”"))
        self.assertEqual([each.text for each in study.all_criteria.all()], ["C?", "A?"])


class KnownAnswers(SiteTest):
    def test_correcting_them_clears_an_honest_voter_and_can_be_undone(self):
        mistyped = [{"item": n, "criterion": 1, "answer": "no"} for n in range(1, 5)]
        Visitor(study := filtering_study(items=5, criteria=1, known=mistyped)).finish(vote="3")
        researcher = Researcher(study).open("participants")
        self.assertIn("Right on 0 of 4", researcher.page.text)
        for number in range(1, 5):
            give_known(researcher.open("filtering:item", number), "Criterion 1?", "yes")
        self.assertRegex(researcher.open("participants").page.text, "known answers: 4 of 4")
        self.assertNotIn("Right on", researcher.page.text)
        researcher.open("history").press("Undo", "item 2")
        self.assertIn("known answers: 3 of 4", researcher.open("participants").page.text)

    def test_a_stale_tab_gives_its_answer_to_the_criterion_that_it_showed(self):
        study = filtering_study(launch=False, criteria=["A?", "B?", "C?"])
        stale = Researcher(study).open("filtering:item", 1)
        stale.other_tab().open("filtering:criteria").press("Remove", "A?")
        self.assertIn("B? Answerno", give_known(stale, "B?", "no").page.text)
        stale.press("Apply mine all the same")
        self.assertEqual([each.criterion.text for each in Known.objects.all()], ["B?"])

    def test_what_they_settle_is_not_credited_to_the_crowd(self):
        researcher = Researcher(study := filtering_study(items=2, criteria=1, known=KNOWN))
        self.assertIn(
            "You gave the answer to every", researcher.open("filtering:item", 1).page.text
        )
        self.assertEqual([self.summary(study)[n] for n in ("kept", "fixed_on_decided")], [1, 0])


class Undoing(SiteTest):
    def test_any_override_or_exclusion_can_be_undone_and_later_ones_stand(self):
        Visitor(study := filtering_study(items=3)).finish()
        researcher, item = Researcher(study), study.all_items.get(number=1)
        before = researcher.table("results.csv")
        researcher.open("participants").press("Leave out")
        items.override(item, "kept", "First", by="")
        items.override(item, "rejected", "Second", by="")
        researcher.open("history").press("Undo", "First").press("Undo", "Left out")
        self.assertEqual(researcher.table("results.csv")[0]["decision"], "rejected")
        self.assertEqual(researcher.press("Undo", "Second").table("results.csv"), before)


class Agreeing(SiteTest):
    def test_an_override_shows_at_once_and_its_removal_shows_no_old_state(self):
        rejected = [{"item": 1, "criterion": 1, "answer": "no"}]
        researcher = Researcher(filtering_study(known=rejected)).open("filtering:item", 1)
        with scores_stopped():
            self.assertRegex(
                researcher.press("Keep it", reason="Mine").page.text, "Decision kept A"
            )
            self.assertIn(
                "being worked out again", researcher.press("Remove the override").page.text
            )

    def test_settling_the_last_page_of_review_shows_the_rest(self):
        researcher = Researcher(filtering_study(items=11)).open("findings").press("Close")
        researcher.open("filtering:review", query="?page=2")
        with scores_stopped():
            text = researcher.press("Keep it", reason="Mine").page.text
        self.assertEqual(text.count("Keep it"), 10)

    def test_cannot_tell_leans_to_no_rejection(self):
        study = filtering_study(items=1, criteria=3, filtering={"rejection_is_worse": True})
        while (visitor := Visitor(study)).page.question:
            visitor.finish(vote="0")
        researcher = Researcher(study).open("filtering:item", 1)
        self.assertIn("nobody could tell, so nothing speaks for or against", researcher.page.text)
        (row,) = researcher.table("results.csv")
        self.assertEqual((row["decision"], row["leans_to_keep"]), ("review", "true"))

    def test_an_edit_reaches_every_export(self):
        for source, roles in (
            ("TY  - JOUR\nT1  - Old title\nN2  - Old text\nPY  - 2020\nER  - \n", None),
            (
                "Name\tPart one\tPart two\tYear\nOld title\tOld text\tOld end\t2020",
                "title text text kept",
            ),
        ):
            researcher = Researcher(study := filtering_study(items=0, launch=False))
            file = SimpleUploadedFile("list.txt", source.encode())
            researcher.open("upload").submit("text", file=file)
            shown = researcher.page.form_with("seen").hidden["seen"].split()[1:]
            for _ in range(2):  # Other roles are shown before they are imported.
                if researcher.page.form_with("seen"):
                    researcher.press("Import", role=roles.split() if roles else shown)
            researcher.open("filtering:edit-item", 1).press(
                "Save", title="New title", text="New text"
            )
            items.override(study.all_items.get(), "kept", "Mine", by="")
            for name in ("kept.ris", "results.csv"):
                exported = researcher.download(name).decode()
                self.assertIn("New title", exported)
                self.assertIn("New text", exported)
                self.assertNotIn("Old", exported)
            self.assertIn("2020", exported)

    def test_a_draft_without_criteria_exports_its_items(self):
        rows = Researcher(filtering_study(launch=False, items=2, criteria=0)).table("results.csv")
        self.assertEqual(
            [(r["title"], r["decision"], r["probability"]) for r in rows],
            [("Item 1", "pending", ""), ("Item 2", "pending", "")],
        )

    def test_search_ignores_case_in_any_script(self):
        listed = [{"id": "C03", "title": "Étude (1)"}, {"id": "x", "title": "Другой"}]
        researcher = Researcher(filtering_study(items=listed))
        for search, found in (
            ("étude", "Étude"),
            ("c03", "Étude"),
            ("(1", "Étude"),
            ("ДРУГОЙ", "Другой"),
        ):
            text = researcher.open("findings", query=f"?q={search}").page.text
            self.assertRegex(text, f"Pending 1 .*{found}")

    def test_a_new_engine_never_shows_or_stamps_the_old_ones_results(self):
        Visitor(study := filtering_study()).finish()
        researcher = Researcher(study).open("findings").press("Close")
        study.results.summary["votes"] = 999
        study.results.save()
        with mock.patch.object(analysis, "ENGINE_VERSION", 99):
            self.assertIn("being recomputed", researcher.open("findings").page.text)
            self.assertEqual(recomputing.current_results(study).summary["votes"], 12)
            self.assertIn(b'"engine": 99', researcher.bundle()["manifest.json"])
            recomputing.wake_laggards()
            self.assertEqual(
                (Study.objects.get().ledger.engine, self.summary(study)["votes"]), (99, 12)
            )
