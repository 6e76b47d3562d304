"""Undoing a decision on terms gives the study that there would have been without it."""

import random

from crowdsite.files.errors import BadInput
from crowdsite.studies.log import decision_log
from mining.analysis import keys
from mining.design import moderation
from mining.inputs import vocabulary_of
from tests.site import Researcher, SiteTest, Visitor, mining_study, withdraw
from tests.studies.test_erasure import everything_stored

PAIR = [{"text": "feel tired", "role": "condition"}, {"text": "drink coffee", "role": "outcome"}]
RULE = {"if": ["feel tired"], "then": ["drink coffee"]}


class TermsTest(SiteTest):
    def start(self, **document):
        self.study = mining_study(**{"terms": PAIR, **document})
        self.researcher = Researcher(self.study)

    def term(self, text):
        return self.study.terms.get(text=text)

    def undo(self, beside):
        self.researcher.open("history").press("Undo", beside)

    def rules(self, column="people"):
        self.assert_equals_rebuild(self.study)
        rows = self.researcher.table("results.csv")
        return {row["rule"]: int(row[column]) for row in rows if row[column] != "0"}


class Undoing(TermsTest):
    def test_answers_about_an_undone_rewording_are_about_the_old_term(self):
        self.start(mining={"open_share": 0}, rules=[RULE])
        Visitor(self.study).finish()
        moderation.count_as(self.term("drink coffee"), "have coffee", by="")
        Visitor(self.study).finish()
        in_flight = Visitor(self.study).until(lambda visitor: visitor.rule[0])
        self.assertEqual(in_flight.rule[1], ("have coffee",))
        self.undo("Reworded")
        in_flight.answer()
        self.assertEqual(self.rules(), {"feel tired → drink coffee": 3})
        self.assertEqual(self.researcher.open("findings").page.text.count("have coffee"), 0)

    def test_an_approval_can_still_be_undone_after_a_merge_is(self):
        self.start()
        Visitor(self.study).volunteer("feel tired", "nap")
        moderation.approve(self.term("nap"), by="")
        moderation.count_as(self.term("nap"), "drink coffee", by="")
        for beside, status in (("Counted", "approved"), ("Approved", "waiting")):
            self.undo(beside)
            self.assertEqual(self.term("nap").status, status)

    def test_no_term_stays_approved_that_nobody_approved(self):
        self.start(terms=[])
        Visitor(self.study).volunteer("yawn", "nap")
        moderation.count_as(self.term("nap"), "yawn", by="")
        self.undo("Counted")
        for order in (("“nap” as", "as “snooze”"), ("as “snooze”", "“nap” as")):
            moderation.count_as(self.term("nap"), "doze", by="")
            moderation.count_as(self.term("doze"), "snooze", by="")
            for beside in order:
                self.undo(beside)
            self.assertEqual(vocabulary_of(self.study).approved, set())
        self.assertCountEqual([t.text for t in moderation.queue(self.study)], ["yawn", "nap"])

    def test_undone_rewordings_that_nobody_answered_about_leave_no_synonym(self):
        self.start()
        moderation.count_as(self.term("drink coffee"), "drink cocoa", by="")
        moderation.count_as(self.term("drink cocoa"), "drink milk", by="")
        self.undo("as “drink cocoa”")
        self.undo("as “drink milk”")
        self.assertCountEqual(
            [t.text for t in self.study.terms.all()], ["feel tired", "drink coffee"]
        )

    def test_an_erased_persons_wording_goes_when_the_merge_that_kept_it_is_undone(self):
        self.start()
        Visitor(self.study).volunteer("feel tired", "ring my sister")
        Visitor(self.study).volunteer("feel tired", "call Zq7name")
        moderation.count_as(self.term("ring my sister"), "call Zq7name", by="")
        self.researcher.post("erase", 2)
        self.undo("Counted")
        self.assertNotIn(b"Zq7name", everything_stored())

    def test_a_rule_adopts_a_typed_term_and_lifts_no_rejection(self):
        self.start()
        Visitor(self.study).volunteer("yawn", "nap")
        moderation.approve(self.term("yawn"), by="")
        moderation.reject(self.term("nap"), by="")
        self.researcher.open("mining:terms").press("Add the rule", **{"if": "yawn", "then": "nap"})
        self.assertIn("“nap” is rejected", self.researcher.page.text)
        self.researcher.press("Add the rule", then="drink coffee")
        self.assertTrue(self.term("yawn").starting)

    def test_in_a_draft_a_corrected_typo_leaves_nothing_behind(self):
        self.start(launch=False)
        self.researcher.open("mining:terms").press("Count it as this", text="drink tea")
        self.assertCountEqual([t.text for t in self.study.terms.all()], ["feel tired", "drink tea"])

    def test_a_typed_term_that_is_listed_as_a_synonym_is_a_merge_like_any_other(self):
        self.start(terms=PAIR[:1])
        author = Visitor(self.study).volunteer("feel tired", "kip")
        self.researcher.open("mining:terms").press("Add the term", text="nap", synonyms="kip")
        rule = keys.to_slug(([self.term("feel tired").pk], [self.term("nap").pk]))
        self.assertIn("1openonce a week", self.researcher.open("mining:rule", rule).page.text)
        while author.page.question:
            self.assertNotEqual(author.is_open_question or author.rule, (("feel tired",), ("nap",)))
            author.answer(outcome_1="sing")
        self.undo("Listed “nap”")
        self.assertEqual(self.term("kip").status, "waiting")

    def test_adding_a_listed_term_again_changes_nothing_and_says_so(self):
        self.start()
        self.researcher.open("mining:terms").press("Add the term", text="Feel Tired")
        self.assertIn("“feel tired” is listed already", self.researcher.page.text)
        self.researcher.press("Add the term", synonyms="am tired")
        self.assertEqual(
            (self.term("am tired").root().text, self.term("feel tired").role),
            ("feel tired", "condition"),
        )

    def test_a_role_and_a_listed_rule_can_be_undone(self):
        self.start(rules=[RULE])
        before = list(self.study.listed_rules.values())
        self.researcher.open("mining:terms").press("Remove").press(
            "Set", "feel tired", role="either"
        )
        for beside in ("Removed the rule", "Set the role"):
            self.undo(beside)
        self.assertEqual(
            (list(self.study.listed_rules.values()), self.term("feel tired").role),
            (before, "condition"),
        )

    def test_without_a_rejection_a_common_term_would_have_been_approved(self):
        self.start(terms=[], mining={"approve_after": 2})
        Visitor(self.study).volunteer("yawn", "nap")
        moderation.reject(self.term("nap"), by="")
        Visitor(self.study).volunteer("yawn", "nap")
        self.undo("Rejected")
        self.assertEqual(self.term("nap").status, "approved")
        self.undo("Approved “nap”")
        Visitor(self.study).volunteer("yawn", "nap")
        self.assertEqual(self.term("nap").status, "waiting")

    def test_any_decision_undone_equals_a_twin_study_that_never_had_it(self):
        typed = ["aa", "bb", "cc", "dd", "ee", "ff"]

        def run(steps, undone=None):
            self.start(terms=[])
            visitor = Visitor(self.study)
            for pair in zip(typed[::2], typed[1::2], strict=True):
                visitor.volunteer(*pair)
            logged = {}
            for number, (act, text, *arguments) in steps:
                last = self.study.decisions.last()
                try:
                    act(self.term(text), *arguments, by="")
                except BadInput:
                    continue
                if self.study.decisions.last() != last:
                    logged[number] = self.study.decisions.last()
            if undone is not None:
                decision_log.undo(logged.pop(undone := list(logged)[undone % len(logged)]), by="")
            roots = {text: self.term(text).root() for text in typed}
            return {t: (root.text, root.status, root.role) for t, root in roots.items()}, logged

        def any_decision(draw):
            term, other = draw.choices(typed, k=2)
            simple = [(moderation.approve, term), (moderation.reject, term)]
            merge = (moderation.count_as, term, other)
            return draw.choice([*simple, (moderation.set_role, term, "outcome"), merge, merge])

        for seed in range(8):
            draw = random.Random(seed)
            steps = [(number, any_decision(draw)) for number in range(9)]
            after_undo, standing = run(steps, undone=seed)
            twin, _ = run([step for step in steps if step[0] in standing])
            self.assertEqual(after_undo, twin, seed)


class AfterAMerge(TermsTest):
    def test_a_rules_page_counts_each_person_once_and_its_old_address_leads_there(self):
        terms = [*PAIR, {"text": "have coffee", "role": "outcome"}]
        self.start(terms=terms, mining={"open_share": 0, "max_size": 2})
        for _ in range(3):
            Visitor(self.study).finish()
        old = keys.to_slug(([self.term("feel tired").pk], [self.term("have coffee").pk]))
        moderation.count_as(self.term("have coffee"), "drink coffee", by="")
        text = self.researcher.open("mining:rule", old).page.text
        self.assertRegex(text, "I drink coffee.* from 3 people.* People3 answered")
        self.assertEqual(text.count("not counted: repeat"), 3)
        reasons = [row["not_counted"] for row in self.researcher.table("answers.csv")]
        # Each was also asked how often they have either coffee at all.
        self.assertEqual(sorted(reasons), [""] * 6 + ["repeat"] * 6)
        self.assertIn("leave out 6 (repeat)", self.researcher.download("report.html").decode())

    def test_erasing_a_reworded_terms_author_keeps_what_others_said_and_no_trace_of_it(self):
        self.start(terms=PAIR[:1], questions=2, mining={"open_share": 0.5})
        author = Visitor(self.study).volunteer("feel tired", "call Zq6name")
        moderation.count_as(self.term("call Zq6name"), "call a friend", by="")
        Visitor(self.study).volunteer("feel tired", "call a friend")
        moderation.reject(self.term("feel tired"), by="")
        withdraw(self.study, author.page.withdrawal_code)
        self.undo("Rejected")
        self.assertEqual(self.rules("mentions"), {"feel tired → call a friend": 1})
        self.assertNotIn(b"Zq6name", everything_stored())
