"""A screening in Chromium, from a RIS upload to its report. Its crowd is simulated."""

import re
from unittest import mock

from crowdsite.engine.scores import Score
from crowdsite.studies.models import Study
from filtering.engine.simulation import rehearsal
from filtering.engine.simulation.planted import PlantedCrowd, plant
from tests.browser import BrowserTest, follow, press
from tests.journeys.crowds import recomputing_every, vote_through_pages
from tests.site import Researcher

ABSTRACTS = 2000
CRITERIA = {"Is it a trial?": "yes", "Is it about adults?": "yes", "Is it a protocol?": "no"}
RECORD = "TY  - JOUR\r\nID  - {0:05}\r\nTI  - Generated paper {0}\r\nAB  - Text {0}.\r\nER  - \r\n"


class AbstractScreening(BrowserTest):
    def test_from_a_ris_file_through_an_override_and_an_audit_to_the_report(self):
        page = self.signed_in(Researcher().user)
        self.design(page)
        with mock.patch.object(rehearsal, "SIZE", 1000):
            follow(page, "Rehearse")
            press(page, "Rehearse")
            self.expect(page.locator("[data-rehearsed]")).to_contain_text("all 2,000 items")
        press(page, "Launch")

        crowd = PlantedCrowd(plant(ABSTRACTS, [0.15, 0.6, 0.8], seed=1), seed=1, difficulty=0.1)
        right = {item + 1 for item in crowd.passing()}
        with recomputing_every(100):
            vote_through_pages(Study.objects.get(), crowd)
        follow(page, "Findings")
        self.expect(page.get_by_text("The study closed itself")).to_be_visible()

        overridden = self.override(page)
        ris = self.download(page, "Kept items: RIS").read_text(encoding="utf-8")
        kept = {int(number) for number in re.findall(r"^ID  - (\d{5})$", ris, re.MULTILINE)}
        self.assertIn(overridden, kept)
        self.assertGreater(Score.of(kept, right).f, 0.9)

        self.audit(page, right)
        report = self.open_report(page)
        self.expect(report.locator("[data-prisma]")).to_contain_text("Records identified2,001")
        self.expect(report.locator("[data-prisma]")).to_contain_text(f"retrieval){len(kept)}")
        self.expect(report.locator("[data-methods]")).to_contain_text("5 kept and 5 rejected")
        self.assert_replays(self.download(page, "Everything, as a bundle: ZIP"))

    def design(self, page):
        follow(page, "New study")
        page.get_by_label("Title").fill("Trials in adults")
        page.get_by_label("The items that meet").check()
        press(page, "Create the study")
        Study.objects.update(seed=7)
        follow(page, "Basics")
        page.get_by_label("Questions for each participant").fill("200")
        press(page, "Save")
        follow(page, "Criteria")
        for text, wanted in CRITERIA.items():
            page.fill("[name=text]", text)
            page.select_option("[name=wanted]", wanted)
            press(page, "Add the criterion")
        follow(page, "Items")
        follow(page, "Paste or upload a list")
        records = "".join(RECORD.format(number) for number in [*range(1, ABSTRACTS + 1), 1])
        file = {"name": "search.ris", "mimeType": "text/plain", "buffer": records.encode()}
        page.get_by_label("Or choose a file").set_input_files(file)
        press(page, "Preview")
        self.expect(page.get_by_text("1 duplicate,")).to_be_visible()
        press(page, "Import")
        self.expect(page.get_by_text("Added 2,000 items")).to_be_visible()

    def override(self, page):
        page.locator("[data-state=rejected] tbody a").first.click()
        page.get_by_label("Reason for deciding it yourself").fill("The full text says otherwise")
        press(page, "Keep it")
        self.expect(page.get_by_text("A researcher decided this")).to_be_visible()
        return int(page.url.split("/")[-2])

    def audit(self, page, right):
        follow(page, "Confirm")
        page.get_by_label("Kept items to judge").fill("5")
        page.get_by_label("Rejected items to judge").fill("5")
        press(page, "Draw the sample")
        for done in range(10):
            self.expect(page.get_by_text(f"{done} of 10 judged")).to_be_visible()
            number = int(page.inner_text("[data-judged]").split()[-1])
            press(page, "Yes, all of them" if number in right else "No")
        press(page, "Show the figures")
        self.expect(page.locator("[data-audit]")).to_contain_text("Recall")
