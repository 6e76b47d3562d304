"""The report, and the results page that can be shared."""

import re

from crowdsite.studies.models import Link, Role
from mining.design import moderation
from tests.pages import Page
from tests.site import (
    Person,
    Researcher,
    SiteTest,
    Visitor,
    filtering_study,
    link_of,
    mining_study,
)

COMMON, PRIVATE = (("feel tired",), ("drink coffee",)), (("feel tired",), ("bite my nails",))


def report_of(researcher):
    return Page(researcher.download("report.html").decode())


class Report(SiteTest):
    def test_it_needs_no_other_file_and_its_methods_follow_the_settings(self):
        settings = {"sureness": "careful", "rejection_is_worse": True}
        study = filtering_study(title="<i>Mine</i>", items=0, launch=False, filtering=settings)
        researcher = Researcher(study).open("upload").submit("text", text="Tea\nCoffee\ntea")
        researcher.submit("import", role="title", **{"import": "1"}).post("move", state="open")
        researcher.open("upload").submit("text", text="Tea\nCoffee\ntea")
        again = researcher.submit("import", role="title", **{"import": "1"}).page.text
        self.assertIn("The study has all of these already", again)
        while (visitor := Visitor(study, f"?participantId=p{study.answers.count()}")).page.question:
            while visitor.page.question:
                visitor.answer(vote=-3 if visitor.pair == ("Tea", "Criterion 2?") else 3)
        report = report_of(researcher)
        addresses = re.findall(r'(?:src|href)="(.{5})|(url\(|@import|<script)', report.source)
        self.assertEqual(set(addresses), {("data:", "")})
        for text in (
            "<i>Mine</i>",
            "Records identified3 Duplicate records removed1 Records screened2 Records excluded1",
            "Failed “Criterion 2?”1",
            f"through CloudResearch Connect gave {study.answers.count()} answers",
            "at the “careful” level of certainty, with a wrong rejection counted as worse",
            "have not been checked against an independent sample",
            "Reed, K.",
        ):
            self.assertIn(text, report.text)
        self.assertNotIn("<i>Mine", report.source)

    def test_a_study_without_answers_has_one_too(self):
        for study in (mining_study(), filtering_study(launch=False, items=0, criteria=0)):
            self.assertIn("No answers have been given", report_of(Researcher(study)).text)


class Sharing(SiteTest):
    def shared(self, study):
        self.owner = Researcher(study).post("share")
        return Person().visit(link_of(study, Link.Purpose.RESULTS))

    def test_only_an_owner_shares_and_can_take_it_back(self):
        study = filtering_study()
        self.assertEqual(Researcher(study, Role.EDITOR).post("share").response.status_code, 403)
        reader = self.shared(study)
        self.assertIn("0 kept", reader.page.text)
        self.owner.submit("link", link=study.links.get(purpose=Link.Purpose.RESULTS).pk)
        self.assertEqual(reader.refresh().response.status_code, 404)

    def test_it_keeps_the_warning_that_an_outcome_is_common_anyway(self):
        study = mining_study(terms=["feel tired", "drink coffee"], mining={"screen": False})
        for _ in range(12):
            Visitor(study).finish(frequency="8", confidence="6")
        self.assertIn("I drink coffee The outcome is common anyway", self.shared(study).page.text)

    def test_it_shows_no_person_no_unapproved_term_and_no_habit_of_fewer_than_five(self):
        rules = [{"if": list(a), "then": list(b)} for a, b in (COMMON, PRIVATE)]
        settings = {"support": 0.01, "confidence": 0.1, "max_size": 2, "screen": False}
        study = mining_study(terms=[], rules=rules, mining=settings)
        for n in range(12):
            visitor = Visitor(study, f"?PROLIFIC_PID=someone{n}")
            while visitor.page.question:
                if visitor.is_open_question:
                    visitor.answer(outcome_1="say something rude", frequency="7")
                elif visitor.rule == COMMON or (visitor.rule == PRIVATE and n < 4):
                    visitor.answer(frequency="7", confidence="6")
                else:
                    visitor.skip()
        reader = self.shared(study)
        self.assertIn("I bite my nails", report_of(self.owner).text)
        self.assertIn("When I feel tired, I drink coffee", reader.page.text)
        self.assertNotRegex(reader.page.text_with_figures, "someone|rude|nails")
        moderation.reject(study.terms.get(text="drink coffee"), by="")
        self.assertNotIn("coffee", reader.refresh().page.text_with_figures)
