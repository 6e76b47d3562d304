"""Listed rules: who is asked them, how they are reported, and confirming any rule."""

import tomllib

from crowdsite import replay
from crowdsite.bundle import Bundle
from crowdsite.files.errors import BadInput
from crowdsite.studies.design import lifecycle
from crowdsite.studies.models import Link, Study
from crowdsite.studies.participants import people
from crowdsite.studies.results import report
from mining.api import Survey
from mining.design import hypotheses, moderation
from tests.journeys.crowds import recomputing_every
from tests.site import TERMS, Person, Researcher, SiteTest, Visitor, link_of, mining_study

TIRED, COFFEE, HEADACHE, TEA, WALK = TERMS


def listed(condition, outcome, **more):
    return {"if": [condition], "then": [outcome], **more}


def sit(study, **fields):
    """Gives the closed questions that this person got."""
    visitor, asked = Visitor(study), []
    while visitor.page.question:
        asked += (
            [] if visitor.is_open_question else [tuple(side[0] for side in visitor.rule if side)]
        )
        visitor.answer(**fields)
    return asked


class Hypotheses(SiteTest):
    def test_they_reach_their_people_and_are_reported_whatever_comes_of_them(self):
        rules = [
            listed(WALK, TEA, people="everyone"),
            listed(TEA, TIRED, people=4),
            listed(WALK, TIRED),
        ]
        study = mining_study(questions=2, rules=rules, mining={"screen": False})
        researcher = Researcher(study)
        asked = [sit(study, confidence="0" if n % 2 else "3") for n in range(6)]
        self.assertEqual([each[0] for each in asked], [(WALK, TEA)] * 6)
        self.assertEqual([each[1] for each in asked[:4]], [(TEA, TIRED)] * 4)

        researcher.open("mining:terms").press("Remove", beside=f"{WALK}, I {TIRED}")
        researcher.press("Add the rule", **{"if": COFFEE, "then": WALK, "people": "Everyone "})
        first, _, removed, late = researcher.table("hypotheses.csv")
        wanted = {"listed": "before launch", "put_to": "everyone", "people": "6", "holders": "3"}
        self.assertEqual(first, first | wanted | {"confidence": "0.25"})
        self.assertTrue(0 < float(first["confidence_low"]) < 0.25 < float(first["confidence_high"]))
        self.assertEqual((removed["listed"], removed["removed"]), ("before launch", "true"))
        self.assertEqual(
            (late["listed"], late["state"], late["support"]), ("after launch", "not asked", "")
        )
        self.assertEqual(replay.differences(Bundle(researcher.saved_bundle())), [])
        self.assertIn("hypotheses", replay.recompute(Bundle(researcher.saved_bundle())))

        text = researcher.download("report.html").decode()
        self.assertIn("Of 4 hypotheses, 3 were on record before launch", text)
        self.assertIn(
            "Listed before launch, and removed since.", researcher.open("mining:tested").page.text
        )
        report.share(study, "me")
        shared = Person().visit(link_of(study, Link.Purpose.RESULTS)).page
        self.assertIn("4 hypotheses that fewer than five people report", shared.text)
        self.assertNotIn("data-hypotheses", shared.source)

    def test_someone_who_is_left_out_is_made_up_for(self):
        study = mining_study(questions=1, rules=[listed(TEA, TIRED, people=2)])
        with recomputing_every(1):
            sit(study), sit(study)
        self.assertFalse(study.offers.filter(rank__lt=0).exists())
        people.decide(study.participants.first(), "leave_out", "me")
        self.assertEqual(sit(study), [(TEA, TIRED)])
        self.assert_equals_rebuild(study)

    def test_a_sitting_must_have_room_for_those_that_are_for_everyone(self):
        rules = [listed(WALK, each, people="everyone") for each in (TEA, TIRED)]
        with self.assertRaisesRegex(BadInput, "2 hypotheses are for everyone, .* room for 1"):
            lifecycle.move(mining_study(False, questions=1, rules=rules), Study.State.OPEN, "me")
        study = mining_study(questions=1, rules=rules[:1])
        with self.assertRaisesRegex(BadInput, "room for 1"):
            hypotheses.add_rule(study, rules[1], "me")
        self.assertEqual(study.listed_rules.count(), 1)

    def test_the_number_of_people_is_checked_kept_in_the_file_and_can_be_undone(self):
        for wrong in (0, -1, "some", 1.5, True, "٣"):
            with self.assertRaisesRegex(BadInput, "people"):
                mining_study(rules=[listed(TEA, TIRED, people=wrong)])
        study = mining_study(rules=[listed(TEA, TIRED, people=30)])
        researcher = Researcher(study).open("mining:terms")
        researcher.press("Set", beside="Put to", people="everyone")
        written = tomllib.loads(researcher.download("study.toml").decode())
        self.assertEqual(written["rules"], [listed(TEA, TIRED, people="everyone")])
        self.assertIn("for everyone (set after launch)", researcher.open("mining:tested").page.text)
        researcher.open("history").press("Undo", beside="to be put to everyone")
        self.assertEqual(study.listed_rules.get().people, 30)

    def test_outsiders_do_not_see_a_rejected_wording(self):
        study = mining_study(questions=1, rules=[listed(TEA, TIRED, people=2)])
        sit(study)
        moderation.reject(study.terms.get(text=TEA), "me")
        self.assertEqual(Researcher(study).table("hypotheses.csv")[0]["state"], "term not approved")
        self.assertNotIn(TEA, report.html(study, public=True).partition("<main")[2])

    def test_a_survey_puts_them_in_an_order_of_each_persons_own(self):
        rules = [listed("a", outcome, people="everyone") for outcome in "bcd"]
        survey, orders = Survey(0.03, 0.3, rules=rules, sitting=3), set()
        for person in range(12):
            asked = []
            for _ in rules:
                asked += (question := survey.ask(person))["then"]
                survey.tell({"participant": person, **question, "frequency": 0})
            self.assertCountEqual(asked, "bcd")
            orders.add(tuple(asked))
        self.assertGreater(len(orders), 3)

    def test_confirm_takes_a_rule_that_was_never_asked(self):
        researcher = Researcher(study := mining_study())
        researcher.open("mining:confirm", query="?if=fly&then=drink+tea")
        self.assertIn("“fly” is not an approved term", researcher.page.text)
        researcher.open("mining:confirm", query="?if=Drink+Tea&then=drink+tea")
        self.assertIn("none on both", researcher.page.text)
        researcher.open("mining:confirm", query="?if=Go+for+a+walk&then=drink+tea")
        self.assertIn("no answers to suggest a number", researcher.page.text)
        researcher.submit("people", people=10)
        visitor = Visitor(address=link_of(study, Link.Purpose.CONFIRM))
        self.assertEqual(visitor.rule, ((WALK,), (TEA,)))
