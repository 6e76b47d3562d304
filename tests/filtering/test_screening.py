"""Votes, known answers, review and overrides."""

from crowdsite.files import lists
from crowdsite.studies.models import Link
from tests.filtering.test_decisions import give_known
from tests.site import Researcher, SiteTest, Visitor, filtering_study, link_of

LOTTERY = {"strategy": "lottery"}


def decisions(researcher):
    return [row["decision"] for row in researcher.table("results.csv")]


class Voting(SiteTest):
    def test_there_are_seven_worded_points_and_none_is_chosen(self):
        form = Visitor(filtering_study()).page.question
        self.assertEqual(
            (form.options["vote"], form.values), (["3", "2", "1", "0", "-1", "-2", "-3"], {})
        )

    def test_an_item_exits_at_its_first_failed_criterion_and_its_page_says_why(self):
        study = filtering_study(
            items=1, criteria=[{"text": "Meat?", "wanted": "no"}, "Quick?"], filtering=LOTTERY
        )
        while (visitor := Visitor(study)).page.question:
            visitor.finish(vote="3")
        researcher = Researcher(study).open("filtering:item", 1)
        self.assertIn("rejected After 5 votes on “Meat?”", researcher.page.text)
        self.assertIn("Failed: Meat?", researcher.open("findings").page.text)
        self.assertIn("Failed “Meat?”1", researcher.open("pictures").page.text)

    def test_a_team_of_three_is_warned_and_what_it_cannot_settle_goes_to_review(self):
        study = filtering_study(items=1, criteria=1, platform="team", filtering=LOTTERY)
        researcher = Researcher(study).open("recruit").submit("names", names="A\nB\nC")
        self.assertIn("at most 3 of the 5 votes", researcher.page.text)
        for link, vote in zip(study.links.filter(purpose="personal"), (1, -1, 1), strict=True):
            Visitor(address=link.get_absolute_url()).answer(vote=vote)
        self.assertEqual(decisions(researcher), ["review"])
        self.assertIn("could not settle it", researcher.open("filtering:review").page.text)

    def test_an_override_takes_a_reason_and_can_be_removed(self):
        researcher = Researcher(filtering_study(items=2))
        self.assertIn(
            "Give a reason", researcher.post("filtering:override", 2, decision="kept").page.text
        )
        researcher.post("filtering:override", 2, decision="kept", reason="Read it myself.")
        self.assertEqual(researcher.table("results.csv")[1]["override_reason"], "Read it myself.")
        sheet = lists.read_sheet(researcher.download("kept.ris"), "kept.ris")
        kept = lists.read_items(sheet, lists.guess_layout(sheet, lists.ITEM_ROLES)).entries
        self.assertEqual([(item.id, item.title) for item in kept], [("002", "Item 2")])
        researcher.post("filtering:override", 2, decision="")
        self.assertEqual(decisions(researcher), ["pending", "pending"])

    def test_a_replaced_criterions_votes_stay_in_the_export_and_no_longer_count(self):
        study = filtering_study(items=1, criteria=["Good?"], platform="team")
        researcher = Researcher(study).open("recruit").submit("names", names="A\nB\nC\nD\nE")
        visitor = Visitor(address=link_of(study, Link.Purpose.PERSONAL)).answer(vote="-3")
        researcher.open("filtering:reword", 1).press("Replace it", text="Tasty?")
        self.assertEqual(self.summary(study)["votes"], 0)
        self.assertEqual(visitor.refresh().submit("more", more="1").pair, ("Item 1", "Tasty?"))
        visitor.answer(vote="2")
        rows = researcher.table("answers.csv")
        self.assertEqual(
            [(r["criterion"], r["criterion_replaced"]) for r in rows],
            [("Good?", "true"), ("Tasty?", "false")],
        )
        self.assertEqual(
            researcher.download("crowd-kit.csv").split(), [b"task,worker,label", b"1:1,1,1"]
        )
        self.assert_equals_rebuild(study)

    def test_tables_sort_search_and_page(self):
        researcher = Researcher(filtering_study(items=120))
        text = researcher.open("findings", query="?state=pending&sort=-title&page=3").page.text
        self.assertRegex(text, "Item 100 .* Item 10 .* Item 1 .*101 to 120 of 120")
        self.assertRegex(
            researcher.open("findings", query="?q=007").page.text, "Pending 1 .*Item 7 "
        )


class KnownAnswers(SiteTest):
    def test_practice_comes_first_gives_feedback_and_does_not_count(self):
        known = [
            {
                "item": 2,
                "criterion": 1,
                "answer": "no",
                "practice": True,
                "explanation": "It has none.",
            }
        ]
        study = filtering_study(known=known, questions=2)
        visitor = Visitor(study)
        self.assertEqual(visitor.pair, ("Item 2", "Criterion 1?"))
        text = visitor.answer(vote="3").page.text
        self.assertRegex(text, "Not quite. For “Item 2”, .* is no. It has none. Next Question 1 of")
        visitor.finish()
        self.assertEqual((study.answers.count(), self.summary(study)["votes"]), (3, 2))

    def test_hidden_checks_look_like_any_question_and_flag_a_misread_criterion(self):
        known = [{"item": i, "criterion": c, "answer": "yes"} for i in range(1, 13) for c in (1, 2)]
        study = filtering_study(items=30, known=known, questions=24)
        for _ in range(4):
            visitor = Visitor(study)
            while visitor.page.question:
                self.assertNotIn("Practice", visitor.page.text)
                visitor.answer(vote="3" if visitor.pair[1] == "Criterion 1?" else "-3")
        researcher = Researcher(study).open("findings")
        self.assertEqual(researcher.page.source.count("data-flagged"), 1)
        self.assertIn("On “Criterion 2?”, the crowd contradicts", researcher.page.text)
        why = researcher.open("filtering:item", 20).page.text
        self.assertIn("Votes on “Criterion 2?” count for little", why)
        self.assertIn("known answers:", researcher.open("participants").page.text)

    def test_they_are_entered_on_an_items_page(self):
        researcher = Researcher(filtering_study(items=2)).open("filtering:item", 1)
        give_known(researcher, "Criterion 2?", "no")
        self.assertIn("You gave the answer to “Criterion 2?”", researcher.page.text)
