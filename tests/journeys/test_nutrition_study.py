"""A mining study in Chromium, from nothing to its report. Its crowd is simulated."""

from crowdsite.studies.models import Study
from mining import inputs
from mining.engine.rules import Rule
from mining.engine.simulation.crowds import DropdownCrowd
from mining.engine.simulation.synthetic import planted
from tests.browser import BrowserTest, follow, press
from tests.journeys.crowds import recomputing_every, report_through_pages
from tests.site import Researcher, rows_of

TERMS = ["skip breakfast", "eat a snack", "feel cold", "drink tea", "eat out"]
HABITS = [Rule.of(["skip breakfast"], ["eat a snack"]), Rule.of(["feel cold"], ["drink tea"])]
SENTENCE = "When I feel cold, I drink tea"


class NutritionStudy(BrowserTest):
    def test_from_nothing_through_a_merge_and_a_confirmation_to_the_report(self):
        page = self.signed_in(Researcher().user)
        self.design(page)
        self.rehearse(page)
        press(page, "Launch")
        link = page.get_by_label("The study’s link").input_value()
        self.type_a_new_term(link)
        self.merge_it(page)

        study = Study.objects.get()
        design = inputs.study_design(study)
        population = planted(design, TERMS, HABITS, persons=100, seed=1)
        with recomputing_every(5):
            report_through_pages(study, design, DropdownCrowd(population, design, 2), 30)
        press(page, "Close")
        follow(page, "Findings")
        self.expect(page.locator("[data-state=significant]")).to_contain_text(SENTENCE)
        results = rows_of(self.download(page, "Results: CSV").read_bytes())
        self.assertIn((SENTENCE, "significant"), [(r["sentence"], r["state"]) for r in results])
        self.assertNotIn("cuppa", str(results))

        newcomers = DropdownCrowd(planted(design, TERMS, HABITS, persons=100, seed=1), design, 3)
        report_through_pages(study, design, newcomers, 60, address=self.freeze(page))
        verdict = page.locator("[data-verdicts] tr", has_text=SENTENCE)
        self.expect(verdict).to_contain_text("confirmed")

        report = self.open_report(page)
        self.expect(report.locator("[data-verdicts]")).to_contain_text("confirmed")
        self.expect(report.locator("[data-methods]")).to_contain_text("1 merged or reworded")
        self.expect(report.locator("[data-methods]")).to_contain_text("the answers of 60 people")
        self.assert_replays(self.download(page, "Everything, as a bundle: ZIP"))

    def design(self, page):
        follow(page, "New study")
        page.get_by_label("Title").fill("Eating between meals")
        page.get_by_label("People’s habits").check()
        press(page, "Create the study")
        Study.objects.update(seed=7)
        follow(page, "Basics")
        page.get_by_label("Topic and instructions").fill("Think about what you eat and drink.")
        self.expect(page.locator("#preview")).to_contain_text("what you eat and drink")
        page.get_by_label("Questions for each participant").fill("10")
        page.get_by_label("Cost per answer").fill("0.05")
        press(page, "Save")
        follow(page, "Terms")
        follow(page, "Paste or upload a list")
        page.get_by_label("Paste a list").fill("\n".join(TERMS))
        press(page, "Preview")
        press(page, "Import")
        self.expect(page.get_by_text("Added 5 terms")).to_be_visible()

    def rehearse(self, page):
        follow(page, "Rehearse")
        page.get_by_label("Up to how many answers").fill("200")
        press(page, "Rehearse")
        self.expect(page.locator("[data-rehearsed]")).to_contain_text("Cost")

    def type_a_new_term(self, link):
        phone = self.participant(link)
        while not phone.locator("[name=condition_1]").count():
            self.advance(phone, lambda: press(phone, "Skip"))
        phone.fill("[name=condition_1]", "Feel  cold")
        phone.fill("[name=outcome_1]", "have a cuppa")
        phone.select_option("[name=frequency]", label="once a week")
        phone.select_option("[name=confidence]", label="often (75%)")
        self.advance(phone, lambda: press(phone, "Next"))

    def merge_it(self, page):
        follow(page, "New terms")
        self.expect(page.locator("[data-term]")).to_have_count(1)
        page.get_by_text("Reword or merge").click()
        page.get_by_label("Count “have a cuppa” as").fill("drink tea")
        press(page, "Count it as this")
        self.expect(page.locator("[data-decision]")).to_contain_text("as “drink tea”")

    def freeze(self, page):
        follow(page, "Confirm")
        for box in page.get_by_role("checkbox").all():
            box.uncheck()
        page.get_by_text(SENTENCE, exact=True).click()
        press(page, "See how many people it takes")
        page.get_by_label("Number of people").fill("60")
        press(page, "Freeze these rules")
        return page.get_by_label("The confirmation’s link").input_value()
