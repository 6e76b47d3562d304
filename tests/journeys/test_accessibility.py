"""Every page passes axe's WCAG 2.2 AA rules, and fits a narrow phone."""

from unittest import mock

from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from crowdsite.studies import kinds
from crowdsite.studies.accounts import access
from crowdsite.studies.design import importing
from crowdsite.studies.models import Link, Study
from crowdsite.studies.operations import demos
from crowdsite.studies.results import exporting, forecasts
from crowdsite.studies.results.recomputing import stored_results
from crowdsite.studies.workers import export_files, jobs
from filtering.engine.simulation import rehearsal
from mining.analysis import keys, table
from mining.models import Term
from mining.results import confirming
from tests.browser import READING_MS, BrowserTest, press
from tests.filtering.reviewing import Reviewer, paper, shouted
from tests.filtering.test_review import review_study, team_of
from tests.needs import need_package
from tests.site import (
    Researcher,
    Visitor,
    at_once,
    filtering_study,
    link_of,
    make_study,
    mining_study,
)
from tests.studies.test_access import FOR_REVIEWS, OUTSIDE_STUDIES, routes
from tests.studies.test_questionnaire import AGE, MOOD, PETS, SEX

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
NARROWEST = 320
NO_PAGES = {
    *("figure", "rehearsal-figure", "mining:rule-figure", "qr-code", "filtering:image", "download"),
    *("move", "clone", "try", "revoke", "share", "decide", "undo", "erase-record"),
    *("mining:moderate", "mining:steer", "filtering:override"),
    *("mining:steer-wave", "mining:invitations", "mining:groups-file", "mining:forest-figure"),
    *("filtering:record", "filtering:records-file", "filtering:edit-search"),
    *("filtering:send", "filtering:read-all", "export-file"),
}


class Accessibility(BrowserTest):
    def setUp(self):
        super().setUp()
        need_package("axe_playwright_python")
        from axe_playwright_python.sync_playwright import Axe

        self.axe = Axe()

    def faults(self, page):
        options = {"runOnly": WCAG, "resultTypes": ["violations"]}
        found = self.axe.run(page, options=options).response["violations"]
        return [(each["id"], each["nodes"][0]["html"]) for each in found]

    def check(self, page, address=None):
        if address:
            self.assertEqual(page.goto(address).status, 200, address)
        with self.subTest(page.url):
            self.assertEqual(self.faults(page), [])
            self.assertTrue(page.evaluate("document.documentElement.scrollWidth <= innerWidth"))

    def test_axe_finds_a_planted_fault(self):
        page = self.new_page(reverse("sign-in"))
        page.evaluate("document.querySelector('img').removeAttribute('alt')")
        self.assertEqual([rule for rule, _ in self.faults(page)], ["image-alt"])

    def test_participants_pages(self):
        known = [{"item": 1, "criterion": 1, "answer": "yes", "practice": True}]
        shared = {
            "questions": 3,
            "attention_checks": 1,
            "background": ["Age? | Young | Old", "Job?"],
            "questionnaire": [PETS, MOOD | {"required": False}],
        }
        for study, scheme in (
            (filtering_study(known=known, language="he", exit_finished="DONE", **shared), "dark"),
            (mining_study(mining={"open_share": 1}, **shared), "light"),
            (mining_study(mining={"open_share": 0}, questions=1), "dark"),
        ):
            page = self.new_page(width=NARROWEST, color_scheme=scheme)
            self.check(page, link_of(study))
            page.locator("button.primary").click()
            page.wait_for_url("**/take/**")
            while not page.locator("[data-finished]").count():
                self.check(page)
                page.wait_for_timeout(READING_MS)
                if page.locator("[data-feedback]").count():
                    page.locator("[data-go-on]").press("Enter")
                    page.wait_for_timeout(READING_MS)
                for field in page.locator("select").all():
                    field.select_option(index=2)
                for number, field in enumerate(page.locator("input[type=text]:visible").all()):
                    field.fill(f"words {number}")
                for field in page.locator("[type=radio]").all()[:1]:
                    field.press("Space")
                page.evaluate("document.querySelector('form').id = 'old'")
                page.locator("button.primary").press("Enter")
                self.expect(page.locator("#old, .htmx-settling")).to_have_count(0)
            self.check(page)
            code = page.inner_text("[data-finished] [data-withdrawal-code]")
            self.check(page, reverse("withdraw", args=[study.key]))
            page.fill("[name=code]", code)
            with page.expect_navigation():
                page.keyboard.press("Enter")
            self.check(page)
        self.check(page, link_of(mining_study(launch=False)))

    def test_account_pages(self):
        page = self.new_page(width=NARROWEST)
        for address in (reverse("first", args=[access.first_token()]), reverse("sign-in")):
            self.check(page, address)
        page = self.signed_in(Researcher(mining_study()).user, color_scheme="dark")
        for name in ("home", "new", "password"):
            self.check(page, reverse(name))

    def test_searches_and_duplicates(self):
        me = Reviewer(filtering_study(launch=False, items=0))
        me.search("PubMed", "Tea", shouted("Tea"), paper("Tea", pages="S12"))
        page = self.signed_in(me.user, width=NARROWEST, color_scheme="dark")
        for name, *arguments in (
            ("filtering:searches",),
            ("filtering:edit-search", me.study.all_searches.get().pk),
            ("filtering:duplicates",),
            ("filtering:item", 2),
        ):
            self.check(page, me.url(name, *arguments))
        self.check(page, me.upload(SimpleUploadedFile("a.csv", b"title\nCaf\xe9\n")).address)

    def test_the_page_for_a_stale_form(self):
        researcher = Researcher(mining_study()).open("basics")
        page = self.signed_in(researcher.user, width=NARROWEST)
        page.goto(researcher.address)
        researcher.press("Save", title="Another title")
        page.fill("[name=budget]", "50")
        page.get_by_role("button", name="Save").click()
        self.expect(page.locator("[data-stale]")).to_be_visible()
        self.check(page)

    def test_a_long_export_shows_its_progress_and_then_downloads_by_itself(self):
        researcher = Researcher(filtering_study())
        page = self.signed_in(researcher.user, width=NARROWEST)
        self.addCleanup(export_files.remove_all)
        with (
            mock.patch.object(exporting, "ROWS_AT_ONCE", 0),
            mock.patch("crowdsite.studies.workers.dispatch._send"),
        ):
            self.assertEqual(page.goto(researcher.url("download", "bundle.zip")).status, 202)
        self.check(page)
        with page.expect_download() as download:
            at_once(jobs.revive)
        self.assertEqual(download.value.suggested_filename, "a-study-bundle.zip")
        self.expect(page.get_by_role("link", name="Download it")).to_be_visible()
        self.check(page)
        self.check(page, researcher.url("exports"))
        with mock.patch.object(exporting, "ROWS_AT_ONCE", 0):  # It is done before its page shows.
            self.assertTrue(self.download(page, "Results: CSV").read_bytes())

    def walk(self, study, samples, **options):
        """Check each page of a study that has answers, and return the owner's browser."""
        page = self.signed_in(Researcher(study).user, **options)
        staged = importing.Staged.of(study, "list.csv", iter([b"title\nOne\nOne\nTwo\n"]))
        failed = study.jobs.create(name="import", state="failed", error="Row 2 is too long.")
        values = {"slug": study.slug, "number": 1, "token": staged.token, "job_id": failed.pk}
        values |= {"name": MOOD["name"], "when": "before", "type_": "number"}
        for name, parameters in routes():
            is_its_kind = name.rpartition(":")[0] in ("", study.kind)
            if is_its_kind and name not in OUTSIDE_STUDIES | NO_PAGES | FOR_REVIEWS:
                kwargs = {each: {**values, **samples}[each] for each in parameters}
                self.check(page, reverse(name, kwargs=kwargs))
        self.check(page, study.links.create(purpose=Link.Purpose.RESULTS).get_absolute_url())
        return page

    def filled(self, kind):
        own = {"cost_per_answer": 0.1, "questionnaire": [AGE, SEX, PETS, MOOD]}
        study = make_study({**demos.example(kinds.KINDS[kind]), **own})
        Visitor(study)
        study.simulated = True
        kinds.KINDS[kind].simulate_example(study)
        return Study.objects.get(pk=study.pk)

    def test_a_mining_studys_pages(self):
        study = self.filled("mining")
        study.terms.create(text="nap", folded="nap", status=Term.Status.WAITING)
        sides = table.sides(stored_results(study).columns, 0)
        page = self.walk(study, {"rule": keys.to_slug(sides)}, width=NARROWEST)
        address = reverse("mining:confirm", args=[study.slug])
        self.check(page, f"{address}?rule={keys.to_slug(sides)}")
        confirming.freeze(study, [sides], 10, by="")
        self.check(page, address)
        newcomer = Visitor(address=link_of(study, Link.Purpose.CONFIRM))
        newcomer.submit("background", reply_age="30").finish()
        confirming.steer(study, "end", by="")
        self.check(page, address)

    def test_a_reviews_pages(self):
        first, second = team_of(study := review_study(words_for=["paper"], words_against=["abs*"]))
        first.on(1, "include", note="A note", tags="a tag"), second.on(1, "Wrong outcome")
        first.on(2, "include"), second.on(2, "maybe")
        page = self.signed_in(first.user, width=NARROWEST)
        for name in ("screen", "full-texts", "conflicts", "papers", "prisma"):
            self.check(page, first.url(f"filtering:{name}"))
        for address in (
            first.url("filtering:paper", 1),
            first.url("design"),
            study.get_absolute_url(),
        ):
            self.check(page, address)

    def test_a_filtering_studys_pages(self):
        study = self.filled("filtering")
        with mock.patch.object(rehearsal, "SIZE", 400):
            forecasts.rehearse(study, {"kept": 20, "difficulty": "easy", "careless": 0})
        self.assertTrue(jobs.latest(study, forecasts.REHEARSAL).result)
        page = self.walk(study, {}, color_scheme="dark")
        page.goto(reverse("filtering:confirm", args=[study.slug]))
        press(page, "Draw the sample")
        press(page, "No")
        self.expect(page.get_by_text("Undo the last judgement")).to_be_visible()
        self.check(page)
        page.on("dialog", lambda dialog: dialog.accept())
        press(page, "Stop early, and show the figures")
        self.expect(page.locator("[data-audit]")).to_be_visible()
        self.check(page)
