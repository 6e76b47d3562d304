"""Putting frozen rules to new people."""

from crowdsite.bundle import Bundle
from crowdsite.replay import differences
from crowdsite.studies.models import Link, Study
from crowdsite.studies.participants import people
from mining.analysis import keys
from mining.design import moderation
from mining.models import Setup
from tests.pages import Page
from tests.site import (
    Person,
    Researcher,
    SiteTest,
    Visitor,
    link_of,
    mining_study,
    scores_stopped,
    withdraw,
)
from tests.studies.test_erasure import everything_stored

TRUE, FALSE = (("feel tired",), ("drink coffee",)), (("have a headache",), ("drink tea",))


class Confirming(SiteTest):
    def setUp(self):
        super().setUp()
        rules = [{"if": list(a), "then": list(b)} for a, b in (TRUE, FALSE)]
        settings = {"support": 0.1, "confidence": 0.4, "open_share": 0}
        self.study = mining_study(terms=[], rules=rules, mining=settings, questions=6)
        self.veteran = Visitor(self.study, "?PROLIFIC_PID=abc").finish()
        self.researcher = Researcher(self.study)

    def freeze(self, people=12):
        slugs = (keys.to_slug(keys.decode(rule.key)) for rule in self.study.listed_rules.all())
        self.researcher.open("mining:confirm", query="?rule=" + "&rule=".join(slugs))
        self.assertRegex(self.researcher.page.text, r"Put 2 rules to about \d+ new people")
        self.researcher.submit("people", people=people)
        self.link = link_of(self.study, Link.Purpose.CONFIRM)

    def newcomer(self):
        visitor, asked = Visitor(address=self.link), []
        while visitor.page.question:
            asked.append(visitor.rule)
            visitor.answer(frequency="7", confidence="5" if visitor.rule == TRUE else "0")
        return asked

    def verdicts(self):
        return [
            (row["verdict"], row["people"]) for row in self.researcher.table("confirmation.csv")
        ]

    def test_everyone_gets_every_rule_and_the_verdicts_wait_for_the_end(self):
        self.freeze(people=20)
        before = self.researcher.download("results.csv")
        orders = [tuple(self.newcomer()) for _ in range(19)]
        self.assertEqual(set(orders), {(TRUE, FALSE), (FALSE, TRUE)})
        self.assertNotIn("refuted", self.researcher.refresh().page.text)
        self.assertNotIn("confirmation.csv", self.researcher.bundle())
        self.newcomer()
        self.assertEqual(self.verdicts(), [("confirmed", "20"), ("refuted", "20")])
        row = self.researcher.table("confirmation.csv")[0]
        self.assertEqual((row["support"], row["confidence"]), ("0.642857", "0.9"))
        self.assertEqual(self.researcher.download("results.csv"), before)
        self.assertIn("all the participants", Visitor(address=self.link).page.text)

    def test_it_does_not_end_while_someone_corrects_their_last_answer(self):
        self.freeze(people=12)
        correcting = Visitor(address=self.link).finish().undo()
        for _ in range(11):
            self.newcomer()
        correcting.finish()
        self.assertEqual([people for _, people in self.verdicts()], ["12", "12"])

    def test_those_who_took_part_are_turned_away(self):
        self.freeze()
        by_id = Visitor(address=self.link + "?PROLIFIC_PID=abc")
        for visitor in (self.veteran.visit(self.link), by_id):
            self.assertIn("who have not taken part", visitor.page.text)

    def test_a_named_teams_study_can_be_confirmed_by_anyone(self):
        self.freeze()
        Study.objects.update(platform=Study.Platform.TEAM, state=Study.State.CLOSED)
        self.assertEqual(len(self.newcomer()), 2)

    def test_later_changes_to_thresholds_and_terms_do_not_move_the_verdicts(self):
        self.freeze(people=20)
        for _ in range(10):
            self.newcomer()
        self.researcher.open("settings").submit("support", support="0.5", confidence="0.9")
        moderation.count_as(self.study.terms.get(text="drink tea"), "drink coffee", by="")
        for _ in range(10):
            self.assertCountEqual(self.newcomer(), [TRUE, FALSE])
        people.decide(self.study.participants.get(number=2), "leave_out", by="")
        self.assertEqual(self.verdicts(), [("confirmed", "19"), ("refuted", "19")])

    def test_a_rejected_term_is_shown_to_nobody_and_the_page_says_so(self):
        self.freeze()
        moderation.reject(self.study.terms.get(text="drink tea"), by="")
        self.assertEqual(self.newcomer(), [TRUE])
        self.assertIn("I drink teaNot being asked", self.researcher.refresh().page.text)

    def test_it_can_be_discarded_only_before_anyone_joins_and_ends_for_good(self):
        self.freeze()
        self.researcher.submit("action", action="discard")
        self.freeze()
        self.newcomer()
        refusal = self.researcher.post("mining:steer", action="discard").page.text
        self.assertIn("the rules stay frozen", refusal)
        self.researcher.submit("action", action="end")
        self.assertEqual(self.verdicts(), [("still open", "1")] * 2)
        refusal = self.researcher.post("mining:steer", people=50).page.text
        self.assertIn("No confirmation is under way", refusal)
        self.assertEqual(self.newcomer(), [])

    def report(self):
        return Page(self.researcher.download("report.html").decode()).text

    def test_a_withdrawal_or_an_exclusion_after_the_end_is_applied_and_reported(self):
        self.freeze(people=10)
        code = Visitor(address=self.link).finish().page.withdrawal_code
        for _ in range(9):
            self.newcomer()
        withdraw(self.study, code)
        people.decide(self.study.participants.get(number=3), "leave_out", by="")
        self.assertEqual([people for _, people in self.verdicts()], ["8", "8"])
        self.assertIn("all the participants", Visitor(address=self.link).page.text)
        said = (
            "8 people, against 10 when the round ended. 1 was left out.* 1 withdrew or was erased"
        )
        for text in (self.report(), self.researcher.refresh().page.text):
            self.assertRegex(text, said)
        self.assertEqual(
            self.researcher.open("findings").page.find(r"data-answers>(\d+)"),
            str(self.study.answers.count() + 2),
        )

    def test_those_in_mid_sitting_at_the_end_are_paid_and_move_no_verdict(self):
        self.freeze()
        done, late = Visitor(address=self.link).finish(), Visitor(address=self.link).answer()
        self.researcher.refresh().submit("action", action="end")
        final = self.researcher.table("confirmation.csv")
        self.assertTrue(late.answer(frequency="0").page.is_finished)
        self.assertIn("can no longer be undone", done.undo().page.text)
        self.assertEqual(self.researcher.table("confirmation.csv"), final)
        self.assertEqual(self.study.participants.latest("pk").paid, 2)
        self.assertEqual(differences(Bundle(self.researcher.saved_bundle())), [])

    def test_no_export_shows_its_answers_before_the_end(self):
        def said():
            rows = self.researcher.table("answers.csv")
            return {
                r["frequency_option"] + r["confidence"] for r in rows if r["purpose"] == "confirm"
            }

        self.freeze()
        self.newcomer()
        self.assertEqual(said(), {""})
        self.assertEqual(differences(Bundle(self.researcher.saved_bundle())), [])
        self.researcher.refresh().submit("action", action="end")
        self.assertEqual(said(), {"4–6 times a week0.9", "4–6 times a week0.0"})


class Sharing(SiteTest):
    def setUp(self):
        super().setUp()
        terms = [{"text": "feel low", "role": "condition"}]
        self.study = mining_study(terms=terms, questions=2, mining={"max_size": 2})
        self.author = Visitor(self.study).volunteer("feel low", "call Zq4name")
        self.term = self.study.terms.get(text="call Zq4name")
        moderation.approve(self.term, by="")
        self.researcher = Researcher(self.study).open("exports").press("Make a link")

    def freeze(self, people=10):
        rule = keys.to_slug(([self.study.terms.get(text="feel low").pk], [self.term.pk]))
        self.researcher.open("mining:confirm", query=f"?rule={rule}").submit(
            "people", people=people
        )
        self.link = link_of(self.study, Link.Purpose.CONFIRM)

    def hold_it(self):
        Setup.objects.update(open_share=0)
        for _ in range(14):
            Visitor(self.study).finish(frequency="7", confidence="5")

    def shared(self):
        return Person().visit(link_of(self.study, Link.Purpose.RESULTS)).page.text_with_figures

    def test_a_listed_rule_that_everyone_refutes_is_shown_as_refuted(self):
        self.hold_it()
        self.freeze(people=20)
        for _ in range(20):
            Visitor(address=self.link).finish(frequency="7", confidence="0")
        self.assertRegex(
            self.shared(), "I call Zq4name with new people: refuted.* Confirmation with"
        )

    def test_a_name_that_is_reworded_or_merged_away_is_shown_nowhere(self):
        self.hold_it()
        self.freeze()
        for _ in range(9):
            Visitor(address=self.link).finish(frequency="7", confidence="5")
        self.assertIn("Zq4name", self.shared())
        with scores_stopped():
            moderation.count_as(self.term, "call a friend", by="")
            self.assertNotIn("Zq4name", self.shared())
        last = Visitor(address=self.link)
        self.assertEqual(last.rule[1], ("call a friend",))
        last.finish(frequency="7", confidence="5")
        self.assertRegex(self.shared(), "I call a friend with new people: confirmed")
        self.assertNotIn(
            "Zq4name", self.shared() + self.researcher.download("report.html").decode()
        )
        moderation.reject(self.study.terms.get(text="call a friend"), by="")
        self.assertNotRegex(self.shared(), "Zq4name|call a friend")
        self.assertIn("Not listed: the verdict on 1 rule", self.shared())

    def test_a_frozen_rule_that_goes_with_an_erasure_is_reported(self):
        self.freeze()
        withdraw(self.study, self.author.page.withdrawal_code)
        self.assertIn("Removed a frozen rule", self.researcher.open("history").page.text)
        self.assertIn("went with the erasure", self.researcher.open("mining:confirm").page.text)
        self.assertNotIn(b"Zq4name", everything_stored())
