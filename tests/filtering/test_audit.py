"""Judging a blind sample of the decisions."""

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from filtering.design import items
from tests.site import Researcher, SiteTest, filtering_study

ITEMS = 10


class Auditing(SiteTest):
    """Items 1 to 4 are kept, and in truth 3 to 6 are right."""

    def setUp(self):
        super().setUp()
        known = [
            {"item": n, "criterion": 1, "answer": "yes" if n <= 4 else "no"}
            for n in range(1, ITEMS + 1)
        ]
        self.study = filtering_study(items=ITEMS, criteria=1, known=known)
        self.judge = Researcher(self.study).open("filtering:confirm").submit("kept")

    def shown(self):
        return int(self.judge.page.find(r"data-judged>Item (\d+)"))

    def give(self, count):
        for _ in range(count):
            item = self.shown()
            self.assertNotRegex(self.judge.page.text, "kept|rejected|Recall")
            self.judge.submit("yes", **{"yes" if 3 <= item <= 6 else "no": item})

    def test_judging_every_item_gives_the_exact_figures(self):
        self.give(ITEMS)
        self.assertNotIn("Recall", Researcher(self.study).open("filtering:confirm").page.text)
        page = self.judge.open("filtering:confirm").submit("end", end="1").page
        self.assertIn("Wrongly rejected2 (2 to 2 items)", page.text)
        self.assertIn("Item 5wrongly rejected", page.text)
        self.assertEqual(
            {row["measure"]: row["estimate"] for row in self.judge.table("confirmation.csv")},
            {"wrongly_rejected": "2.0", "wrongly_kept": "2.0", "recall": "0.5", "precision": "0.5"},
        )

    def test_a_repeated_judgement_or_undo_counts_once(self):
        first = self.shown()
        self.give(2)
        second = self.study.audits.get().sample[1]
        for fields in ({"no": first}, {"undo": second}, {"undo": second}):
            self.judge.post("filtering:judge", audit=self.study.audits.get().pk, **fields)
        self.assertEqual(self.study.audits.get().judgements, [3 <= first <= 6])
        self.assertEqual(self.shown(), second)

    def test_the_same_decisions_get_only_one_sample(self):
        self.give(3)
        self.judge.submit("end", end="1")
        refusal = self.judge.post("filtering:confirm", kept=4, rejected=6).page.text
        self.assertIn("have had their sample already", refusal)
        items.override(self.study.all_items.get(number=5), "kept", "It is right", by="")
        self.assertIn("decisions have changed since", self.judge.refresh().page.text)
        self.judge.submit("kept")
        self.assertEqual([len(audit.judgements) for audit in self.study.audits.all()], [3, 0])

    def test_earlier_decisions_that_come_back_keep_their_own_audit(self):
        self.give(ITEMS)
        self.judge.submit("end", end="1")
        figures, item = self.judge.table("confirmation.csv"), self.study.all_items.get(number=5)
        items.override(item, "kept", "It is right", by="")
        self.judge.open("filtering:confirm").submit("kept", kept=1, rejected=1)
        self.give(1)
        self.judge.submit("end", end="1")
        items.override(item, "", "", by="")
        page = self.judge.open("filtering:confirm").page
        self.assertEqual(
            (page.form_with("kept"), self.judge.table("confirmation.csv")), (None, figures)
        )
        self.assertRegex(
            page.text, r"Wrongly rejected2 \(2 to 2 items\).* Another sample was drawn"
        )
        self.assertEqual(differences(Bundle(self.judge.saved_bundle())), [])

    def test_a_judgement_from_a_stale_tab_is_refused_aloud(self):
        item, stale = self.shown(), self.judge.other_tab().refresh()
        self.judge.press("No")
        self.assertIn("was not saved", stale.submit("yes", yes=item).page.text)
        self.assertEqual(self.study.audits.get().judgements, [False])

    def test_judgements_by_two_criteria_are_never_pooled(self):
        self.give(2)
        self.judge.other_tab().open("filtering:reword", 1).press("Replace it", text="Another?")
        self.assertIn("this was not saved", self.judge.press("No").page.text)
        page = self.judge.press("End this audit").page
        self.assertEqual(len(self.study.audits.get().judgements), 2)
        self.assertIn("judged by the criteria as they were", page.text)
        self.assertTrue(page.form_with("kept"))
