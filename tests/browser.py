"""Driving the site in Chromium."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from django.test import LiveServerTestCase, tag

from crowdsite.cli import CHECKOUT
from tests.needs import need_package, need_program
from tests.site import PASSWORD, SiteChecks

PHONE, DESKTOP = 390, 1280
CHROMIUMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
"""The first draws no browser window around each page, and so takes far less time."""
READING_MS = 500
"""The quickest that anyone reads a question. A press before that is taken for a double one."""


@tag("browser")
class BrowserTest(SiteChecks, LiveServerTestCase):
    host = "127.0.0.1"

    @classmethod
    def setUpClass(cls):
        need_package("playwright")
        chromium = need_program(*CHROMIUMS)
        from playwright.sync_api import expect, sync_playwright

        # Playwright keeps an event loop on this thread, which Django would take for async code.
        cls.enterClassContext(mock.patch.dict(os.environ, DJANGO_ALLOW_ASYNC_UNSAFE="1"))
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=chromium)
        cls.addClassCleanup(cls.browser.close)
        expect.set_options(timeout=60_000)
        cls.expect = staticmethod(expect)
        super().setUpClass()

    @classmethod
    def static_handler(cls, application):
        """The site serves its own static files."""
        return application

    def new_page(self, address="", width=DESKTOP, **options):
        """A page on which any script error, policy violation or outside request fails the test."""
        context = self.browser.new_context(
            viewport={"width": width, "height": 800}, base_url=self.live_server_url, **options
        )
        context.set_default_timeout(60_000)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on(
            "request",
            lambda sent: (
                sent.url.startswith((self.live_server_url, "data:")) or faults.append(sent.url)
            ),
        )
        self.addCleanup(lambda: self.assertEqual(faults, []))
        self.addCleanup(context.close)
        if address:
            page.goto(address)
        return page

    def signed_in(self, user, **options):
        page = self.new_page("/sign-in/", **options)
        page.get_by_label("Username").fill(user.username)
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Sign in")
        return page

    def participant(self, address, **options):
        page = self.new_page(address, **{"width": PHONE, **options})
        page.locator("button.primary").click()
        page.wait_for_url("**/take/**")
        page.wait_for_timeout(READING_MS)
        return page

    def advance(self, page, action):
        """Do something on a question, and wait for what follows it."""
        lease = page.locator(f"[name=lease][value='{page.input_value('[name=lease]')}']")
        action()
        self.expect(lease).to_have_count(0)
        self.expect(page.locator(".htmx-settling, .htmx-added")).to_have_count(0)
        page.wait_for_timeout(READING_MS)

    def download(self, page, label):
        """From the Export tab, to a file."""
        follow(page, "Export")
        with page.expect_download() as started:
            follow(page, label)
        return started.value.path()

    def assert_replays(self, bundle):
        """In another process and an empty folder. CI names a fresh install to do it with."""
        installed = os.environ.get("INSTALLED_CROWDSITE")
        command = [installed] if installed else [sys.executable, CHECKOUT / "manage.py"]
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run(
                [*command, "replay", bundle],
                cwd=folder,
                env={**os.environ, "CROWDSITE_DATA": folder, "DJANGO_SETTINGS_MODULE": ""},
                capture_output=True,
                text=True,
            )
            self.assertEqual(list(Path(folder).iterdir()), [])
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def open_report(self, page):
        """With no network, as whoever is sent the file might."""
        source = self.download(page, "Report: HTML").read_text(encoding="utf-8")
        report = self.new_page(offline=True)
        report.set_content(source)
        drawn = report.eval_on_selector_all("img", "all => all.map(each => each.naturalWidth > 0)")
        self.assertEqual(set(drawn), {True})
        return report


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()
