"""In Chromium, from a term list and hypotheses to the report and SPSS. The people are simulated."""

import zipfile

import pyreadstat

from crowdsite.studies.models import Study
from crowdsite.studies.results.recomputing import recompute
from tests.browser import READING_MS, BrowserTest, follow, press
from tests.site import Researcher, Visitor, rows_of, scores_stopped

TERMS = """term,code,category
feel stressed,S1,mood
eat sweets,F1,food
sleep badly,S2,sleep
skip exercise,A1,activity"""
HYPOTHESES = (("feel stressed", "eat sweets"), ("sleep badly", "skip exercise"))
SWEETS, EXERCISE = (f"When I {a}, I {b}" for a, b in HYPOTHESES)
EACH = 12
NEVER, SOMETIMES, ALWAYS = "0", "2", "6"


def sit(visitor, sweets):
    """The second hypothesis is the same for everybody, in both waves."""
    while visitor.page.question:
        is_sweets = visitor.rule[1] == ("eat sweets",)
        visitor.answer(frequency="8", confidence=sweets if is_sweets else SOMETIMES)
    return visitor


class ToAPaper(BrowserTest):
    def test_through_eligibility_two_groups_and_a_second_wave(self):
        page = self.signed_in(Researcher().user)
        self.list_hypotheses(page)
        self.ask_about_people(page)
        press(page, "Launch")
        link = page.get_by_label("The study’s link").input_value()

        child = self.arrive(link, age="17")
        self.expect(child.locator("[name=lease]")).to_have_count(0)
        self.expect(child.get_by_label("Your age")).to_have_count(0)
        phone = self.arrive(link, age="34")
        self.answer_in(phone, sweets="always (100%)")
        with scores_stopped():
            people = [
                (sit(Visitor(address=link).submit("background", **said), sweets), sweets)
                for gender, sweets in (("Woman", ALWAYS), ("Man", NEVER))
                for said in [{"reply_age": "40", "reply_gender": gender}]
                * (EACH - (gender == "Woman"))
            ]
        recompute(Study.objects.get())
        follow(page, "Groups")
        self.expect(page.locator("[data-differing]")).to_contain_text("1 rule differs")

        link = self.open_wave(page)
        phone.goto(link)
        phone.locator("button.primary").click()
        self.answer_in(phone, sweets="sometimes (25%)")
        child.goto(link)
        self.assertNotIn("/take/", child.url)
        with scores_stopped():
            for first, sweets in people[:-2]:  # Two men do not come back.
                back = Visitor(address=link, client=first.client)
                sit(back, SOMETIMES if sweets == ALWAYS else NEVER)
        recompute(Study.objects.get())
        press(page, "Close this wave")
        self.expect(page.locator("[data-turnout]")).to_contain_text("Of 24 invited, 22 returned")

        self.check_the_report(self.open_report(page))
        self.check_the_data(self.download(page, "Data: a row for each person: SAV"))
        bundle = self.download(page, "Everything, as a bundle: ZIP")
        with zipfile.ZipFile(bundle) as files:
            for name in ("hypotheses.csv", "groups.csv", "waves.csv"):
                rules = {row["rule"] for row in rows_of(files.read(name))}
                self.assertEqual(rules, {" → ".join(each) for each in HYPOTHESES})
        self.assert_replays(bundle)

    def list_hypotheses(self, page):
        follow(page, "New study")
        page.get_by_label("Title").fill("Stress and eating")
        page.get_by_label("People’s habits").check()
        press(page, "Create the study")
        follow(page, "Basics")
        page.get_by_label("Questions for each participant").fill("2")
        press(page, "Save")
        follow(page, "Terms")
        follow(page, "Paste or upload a list")
        page.get_by_label("Paste a list").fill(TERMS)
        press(page, "Preview")
        press(page, "Import")
        self.expect(page.get_by_text("Added 4 terms")).to_be_visible()
        follow(page, "Terms")
        self.expect(page.locator("[data-term='eat sweets'] .category")).to_have_text("food")
        for condition, outcome in HYPOTHESES:
            page.get_by_label("When I…").fill(condition)
            page.get_by_label("I…", exact=True).fill(outcome)
            page.get_by_label("Put it to").fill("everyone")
            press(page, "Add the rule")
        self.expect(page.locator("#hypotheses .entry")).to_have_count(2)

    def ask_about_people(self, page):
        follow(page, "Questions")
        for kind, typed in (
            ("Number", {"text": "Your age", "name": "age", "eligible_min": "18"}),
            ("One choice", {"text": "Your gender", "name": "gender", "options": "Woman\nMan"}),
        ):
            follow(page, kind)
            for name, text in typed.items():
                page.fill(f"[name={name}]", text)
            press(page, "Save")
        follow(page, "Groups and quotas")
        page.get_by_label("Groups to compare").select_option("gender")
        press(page, "Save")

    def arrive(self, link, age):
        phone = self.participant(link)
        phone.get_by_label("Your age").fill(age)
        phone.get_by_label("Woman").check()
        press(phone, "Next")
        return phone

    def answer_in(self, phone, sweets):
        self.expect(phone.locator("[name=frequency]")).to_be_visible()
        phone.wait_for_timeout(READING_MS)
        for _ in HYPOTHESES:
            is_sweets = "eat sweets" in phone.inner_html("form:has([name=frequency])")
            phone.select_option("[name=frequency]", "8")
            phone.select_option(
                "[name=confidence]", label=sweets if is_sweets else "sometimes (25%)"
            )
            self.advance(phone, lambda: press(phone, "Next"))

    def open_wave(self, page):
        follow(page, "Waves")
        follow(page, "Prepare wave 2")
        for sentence in (SWEETS, EXERCISE):
            page.get_by_label(sentence).check()
        press(page, "Open wave 2")
        return page.get_by_label("The wave’s link").input_value()

    def check_the_report(self, report):
        for table, wanted in (
            ("[data-hypotheses]", (SWEETS, EXERCISE, "before launch", "50%")),
            ("[data-sample]", ("Your age", "Woman", "Man")),
            ("[data-differing]", ("1 rule differs",)),
            ("[data-changes]", ("−41 points", "Man minus Woman", "+75 points")),
            ("[data-methods]", ("“Your age” (from 18)", "2 were on record", "In wave 2")),
        ):
            for text in wanted:
                self.expect(report.locator(table).first).to_contain_text(text)

    def check_the_data(self, file):
        data, about = pyreadstat.read_sav(file, user_missing=True, output_format="dict")
        self.assertEqual(about.variable_value_labels["gender"][2], "Man")
        kept = [n for n, each in enumerate(data["in_sample"]) if each == 1]
        self.assertEqual(kept, list(range(1, 2 * EACH + 1)))
        self.assertEqual(
            [(data["gender"][n], data["h1_conf"][n], data["h1_conf_w2"][n]) for n in kept],
            [(1, 1, 0.25)] * EACH + [(2, 0, 0)] * (EACH - 2) + [(2, 0, -99)] * 2,
        )
        self.assertEqual(
            (data["age"][0], data["age"][1]), (-97, 34)
        )  # The ineligible leave no reply.
