"""Putting frozen rules to new people."""

from crowdsite.studies import people
from crowdsite.studies.models import Link, Study
from mining import keys, moderation
from tests.site import Researcher, SiteTest, Visitor, link_of, mining_study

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
