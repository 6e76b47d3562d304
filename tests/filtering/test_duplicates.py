"""Merging records, and undoing that."""

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from filtering.design import duplicates, known, texts
from filtering.engine.text.terms import terms_of
from tests.filtering.reviewing import paper, shouted
from tests.filtering.test_searches import SearchTest
from tests.site import Visitor


class Merging(SearchTest):
    def votes(self):
        return {row["item"]: row["votes_1"] for row in self.me.table("results.csv")}

    def test_a_doubtful_pair_is_shown_side_by_side_and_each_choice_can_be_undone(self):
        self.me.search("PubMed", "Tea").search("Embase", paper("Tea", pages="S12"))
        self.assertIn("Compare 1 doubtful pair", self.me.page.text)
        self.assertIn("<mark>S12</mark>", self.me.open("filtering:duplicates").page.source)
        self.me.press("Different: keep both")
        self.assertIn("To check (0)Merged (0)Kept apart (1)", self.me.page.text)
        self.me.open("filtering:duplicates", query="?show=different").press("Check it again")
        stale = self.me.open("filtering:duplicates").other_tab()
        self.me.open("filtering:duplicates").press("One paper: merge")
        self.assertIn("merged meanwhile", stale.press("Different: keep both").page.text)
        self.assertEqual(self.me.counts()["Embase"], (1, 0, 0, 0))
        self.me.open("filtering:duplicates", query="?show=merged").press("Undo the merge")
        self.assertIn("To check (1)Merged (0)", self.me.page.text)

    def test_a_merge_pools_the_votes_counts_each_person_once_and_is_no_exclusion(self):
        self.me.search("PubMed", "Tea", "Naps")
        self.launch()
        Visitor(self.study).answer(vote=-1).answer(vote=-1)
        other = Visitor(self.study).answer(vote=1)
        before = self.votes()
        self.me.open("filtering:item", 2).press("Merge the two", other="1")
        self.assertEqual(self.votes(), {"1": "2"})
        self.assertEqual((self.summary(self.study)["rejected"], self.me.screened()), (0, ["Tea"]))
        self.assertEqual(
            [r["not_counted"] for r in self.me.table("answers.csv")], ["", "repeat", ""]
        )
        self.assertEqual(differences(Bundle(self.me.saved_bundle())), [])
        self.assertEqual({lease.merged_question for lease in self.study.leases.all()}, {"1:1:1"})
        self.me.open("filtering:item", 2).press("Undo the merge")
        self.assertEqual(self.votes(), before)
        self.assertTrue(other.refresh().page.question)

    def test_a_study_that_reads_the_words_goes_on_and_replays_with_duplicates(self):
        names = [
            f"{first}{second}"
            for first in "ABCDEFGHIJKLMNO"
            for second in ("tea", "nap", "walk", "pie")
        ]
        papers = [
            paper(name, f"About {name[1:]}.", volume=str(n)) for n, name in enumerate(names, 1)
        ]
        self.me.search("PubMed", papers[0], *papers)
        self.launch()
        visitor = Visitor(self.study)
        for _ in range(8):
            visitor.answer(vote=3 if "tea" in visitor.pair[0] else -3)
        self.me.open("filtering:item", 3).press("Merge the two", other="4")
        self.assertIsNotNone(self.summary(self.study)["text"])
        self.assertEqual(self.summary(self.study)["imported"], 59)
        self.assertEqual(differences(Bundle(self.me.saved_bundle())), [])

    def test_nobody_is_asked_about_a_duplicate_or_a_removed_record(self):
        self.me.search("PubMed", "Tea", shouted("Tea"), "Naps")
        practice = {"answer": "yes", "practice": True, "explanation": ""}
        known.decide(self.study.all_items.get(number=3), self.study.all_criteria.get(), practice)
        self.launch()
        self.me.open("filtering:item", 3).press("Remove it", reason="Retracted")
        Visitor(self.study).finish()
        self.assertEqual({lease.question for lease in self.study.leases.all()}, {"1:1:1"})
        refused = self.me.open("filtering:item", 1).press("Remove it", reason="No")
        self.assertIn("Reject it with a reason instead", refused.page.text)

    def test_the_researchers_decision_stays_and_two_that_differ_stop_a_merge(self):
        self.me.search("PubMed", "Tea", "Naps", "Walks")
        self.me.post("filtering:override", 2, decision="kept", reason="Read")
        self.me.post("filtering:override", 3, decision="rejected", reason="Read")
        self.me.open("filtering:item", 1).press("Merge the two", other="2")
        self.me.open("filtering:item", 3).press("Merge the two", other="1")
        self.assertIn("kept one of the two and rejected the other", self.me.page.text)
        self.assertEqual(self.me.screened(), ["Naps", "Walks"])

    def test_an_abstract_is_borrowed_only_while_the_merge_stands(self):
        self.me.search("PubMed", "Tea").search("Embase", shouted("Tea", text="It helps."))
        head, duplicate = self.study.all_items.order_by("number")
        self.assertEqual(head.text, "It helps.")
        self.assertEqual(texts.terms(self.me.fresh), [terms_of(f"{head.title}\nIt helps."), b""])
        duplicates.undo_merge(duplicate, "")
        head.refresh_from_db()
        self.assertEqual(head.text, "")

    def test_an_undone_merge_stays_undone_through_a_corrected_file(self):
        self.me.search("PubMed", "Tea", "Tea")
        self.me.open("filtering:item", 1).press("Undo the merge")
        self.me.search("PubMed", "Tea", "Tea")
        self.assertEqual(self.me.counts(), {"PubMed": (0, 0, 0, 2)})
