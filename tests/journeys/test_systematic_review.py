"""Three people take a review from their databases' exports to its PRISMA figure."""

import re
from xml.etree import ElementTree

from crowdsite.studies.models import Role, Study
from filtering.models import Judgement
from tests.browser import PHONE, READING_MS, BrowserTest, follow, press
from tests.filtering.reviewing import paper, ris, shouted
from tests.filtering.test_review import review_study, team_of
from tests.site import Researcher, rows_of

MEDLINE = """PMID- 30000001
TI  - Ada and the length of sleep in adults
AB  - A randomised trial of naps.
AU  - Adason A
AU  - Roy B
DP  - 2021
JT  - Rest
VI  - 4
IP  - 2
PG  - 26200-26209

PMID- 30000002
TI  - Mice that never sleep
AB  - A study of mice.
AU  - Moss C
DP  - 2019
JT  - Rodents
"""
BIBTEX = """@article{bo, title = {Bo and the length of sleep in adults}, journal = {Rest},
  author = {Boson, A and Roy, B}, year = 2021, volume = 4, number = 2, pages = {17700--17709}}
@article{owls, title = {Owls by night}, author = {Hoot, D}, journal = {Birds}, year = 2018}
"""


def file(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


class SystematicReview(BrowserTest):
    def look(self, page, name):
        """A place for a screenshot."""

    def upload(self, page, files, sources):
        page.goto(f"/studies/{self.study.slug}/design/items/")
        follow(page, "Paste or upload a list")
        page.locator("[type=file]").set_input_files(files)
        press(page, "Preview")
        for source in sources:
            page.get_by_label("Source", exact=True).fill(source)
            if not self.study.is_draft:
                page.get_by_label("Part of").select_option(label="A new update of the searches")
            press(page, "Import")
            self.expect(page.get_by_role("heading", name="Added")).to_be_visible()
            if source != sources[-1]:
                page.locator("#job .note a, #job a.primary").first.click()

    def vote(self, page, tab, said, records):
        """By key, or on a phone by the button. `said` goes by the title's first word."""
        follow(page, tab)
        for _ in range(records):
            title = page.locator(".paper-title").inner_text()
            key, label = said.get(title.split()[0].capitalize(), ("e", "Exclude"))
            page.wait_for_timeout(READING_MS)
            self.look(page, tab)
            if page.viewport_size["width"] == PHONE:
                press(page, label)
            else:
                page.keyboard.press(key)
            self.expect(page.locator(".last-vote")).to_contain_text(title[:30])
        self.expect(page.locator("#nothing")).to_be_visible()

    def test_keys_and_the_back_button_cast_only_the_votes_that_were_meant(self):
        first, _ = team_of(review_study(3))
        page = self.signed_in(first.user)
        follow(page, first.study.title), follow(page, "Screen")
        page.wait_for_timeout(READING_MS)
        page.get_by_text("Note and tags").click()
        page.keyboard.type("mice")
        for key in ("Escape", "m", "e"):
            page.keyboard.press(key)
        self.expect(page.locator(".last-vote")).to_contain_text("You said “maybe”")
        page.go_back()
        self.expect(page.get_by_label("Note", exact=True)).to_have_value("")
        page.keyboard.press("u")
        self.expect(page.get_by_text("Change your vote")).to_be_visible()
        page.wait_for_timeout(READING_MS)
        page.keyboard.press("i")
        self.expect(page.locator(".last-vote")).to_contain_text("You said “include”")
        said = Judgement.objects.order_by("answer__seq").values_list("choice", "note")
        self.assertEqual(list(said), [("maybe", "mice"), ("include", "mice")])

    def test_from_three_exports_to_the_figure(self):
        lead = self.signed_in(Researcher().user)
        follow(lead, "New study")
        lead.get_by_label("Title").fill("Naps and sleep")
        lead.get_by_label("systematic review").check()
        press(lead, "Create the study")
        self.look(lead, "design")
        self.study = Study.objects.get()
        follow(lead, "Add your criteria")
        for criterion in ("Are the participants adults?", "Is it a trial?"):
            lead.get_by_label("Question").fill(criterion)
            press(lead, "Add the criterion")
        follow(lead, "Settings")
        lead.get_by_label("speaking for").fill("random*")
        lead.get_by_label("speaking against").fill("mice")
        self.look(lead, "settings")
        press(lead, "Save")
        embase = ris(shouted("Ada"), paper("Bo"), paper("Cy"), paper("Di")).read()
        exports = [
            ("pubmed.txt", MEDLINE.encode()),
            ("embase.ris", embase),
            ("scopus.bib", BIBTEX.encode()),
        ]
        self.upload(lead, [file(*each) for each in exports], ["PubMed", "Embase", "Scopus"])
        press(lead, "Launch")
        self.expect(lead.locator(".headline")).to_have_text("0 included, 6 to screen")
        self.study.refresh_from_db()
        second = self.signed_in(Researcher(self.study, Role.EDITOR).user, width=PHONE)
        third = self.signed_in(Researcher(self.study, Role.EDITOR).user)
        for page in (second, third):
            follow(page, "Naps and sleep")

        include, maybe, population = ("i", "Include"), ("m", "Maybe"), ("1", "Wrong population")
        self.vote(lead, "Screen", {"Ada": include, "Bo": include, "Cy": maybe, "Di": include}, 6)
        self.vote(
            second, "Screen", {"Ada": include, "Bo": maybe, "Cy": include, "Mice": population}, 6
        )
        follow(third, "Conflicts")
        self.expect(third.locator("[data-conflict]")).to_contain_text(
            re.compile("Di and.*user0.*user1", re.S)
        )
        self.look(third, "conflicts")
        press(third, "Include")
        self.expect(third.get_by_text("No conflicts")).to_be_visible()

        said = {"Ada": include, "Bo": include, "Cy": ("n", "Not retrieved"), "Di": population}
        self.vote(lead, "Full texts", said, 4)
        self.vote(third, "Full texts", {**said, "Di": ("4", "Wrong outcome")}, 4)
        follow(second, "Conflicts")
        self.look(second, "conflicts")
        press(second, "Wrong outcome")

        self.upload(lead, [file("again.ris", ris("Ada", "Ed", "Flo").read())], ["Embase"])
        for tab, records in (("Screen", 2), ("Full texts", 1)):
            for page in (second, third):
                self.vote(page, tab, {"Ed": include}, records)
        follow(lead, "Findings")
        self.expect(lead.locator(".headline")).to_have_text("3 included")
        self.look(lead, "findings")

        follow(lead, "PRISMA")
        self.assert_figure(
            lead,
            "Studies included in previous version of review (n = 2)",
            "Embase (n = 3)",
            "Duplicate records removed (n = 1)",
            "New studies included in review (n = 1)",
            "Total studies included in review (n = 3)",
        )
        follow(lead, "All searches together")
        self.assert_figure(
            lead,
            "Databases (n = 11) PubMed (n = 2) Embase (n = 7) Scopus (n = 2)",
            "Duplicate records removed (n = 3)",
            "Records screened (n = 8) Records excluded (n = 3)",
            "Reports sought for retrieval (n = 5) Reports not retrieved (n = 1)",
            "Reports excluded (n = 1) Wrong outcome (n = 1)",
            "Studies included in review (n = 3)",
        )
        included = rows_of(self.download(lead, "Included reports: CSV").read_bytes())
        self.assertEqual([row["title"].split()[0] for row in included], ["Ada", "Bo", "Ed"])
        self.assert_replays(self.download(lead, "Everything, as a bundle: ZIP"))
        self.expect(self.open_report(lead).locator("[data-methods]")).to_contain_text(
            "by 3 reviewers"
        )

    def assert_figure(self, page, *boxes):
        self.look(page, "prisma")
        with page.expect_download() as started:
            follow(page, "SVG")
        lines = ElementTree.parse(started.value.path()).findall(".//{*}text")
        text = " ".join(" ".join(each.text for each in lines).split())
        for box in boxes:
            self.assertIn(box, text)
