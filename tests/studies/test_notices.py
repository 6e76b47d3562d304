"""Every page that a participant can reach is in the study's language, and gives a next step."""

from unittest import mock

from django.db import OperationalError

from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Link
from crowdsite.studies.participants import links
from tests.site import Person, Researcher, SiteTest, Visitor, filtering_study, link_of


class German(SiteTest):
    def setUp(self):
        super().setUp()
        self.study = filtering_study(language="de", questions=1, exit_declined="NEIN")
        self.words = words_of(self.study)

    def assert_says(self, person, phrase):
        self.assertIn('<html lang="de"', person.page.source)
        self.assertIn(self.words[phrase], person.page.text)

    def without_cookies(self, person):
        person.client.cookies.clear()
        return person

    def test_agreeing_without_cookies_says_what_to_do_and_stores_nothing(self):
        visitor = self.without_cookies(Visitor(self.study, agree=False)).submit("visit")
        self.assert_says(visitor, "cookies_blocked")
        self.assertFalse(self.study.participants.exists())

    def test_declining_and_withdrawing_need_no_cookies(self):
        visitor = self.without_cookies(Visitor(self.study, agree=False))
        self.assertEqual(visitor.press(self.words["decline"]).page.exit, "NEIN")
        code = Visitor(self.study).finish().page.withdrawal_code
        page = Person().visit(f"/withdraw/{self.study.key}/")
        self.without_cookies(page).submit("code", code=code)
        self.assert_says(self.without_cookies(page).submit("sure", sure="1"), "withdrawn")

    def test_a_replaced_revoked_or_erased_link_asks_for_a_new_one(self):
        owner = Researcher(self.study).open("recruit").submit("names", names="A\nB\nC\nD")
        personal = list(self.study.links.filter(purpose=Link.Purpose.PERSONAL))
        standing = [link_of(self.study, each) for each in (Link.Purpose.OPEN, Link.Purpose.TEST)]
        addresses = [*standing, *(each.get_absolute_url() for each in personal)]
        for link in personal[:2]:
            Visitor(address=link.get_absolute_url())
        owner.post("erase", 1)
        links.renew(self.study.links.get(purpose=Link.Purpose.OPEN), by="")
        for change, link in zip(
            (links.revoke, links.revoke, links.renew), personal[1:], strict=True
        ):
            change(link, by="")
        for address in addresses:
            self.assert_says(person := Person().visit(address), "link_gone")
            self.assertEqual(person.response.status_code, 404)

    def test_a_tab_whose_link_was_replaced_does_not_blame_cookies(self):
        Researcher(self.study).open("recruit").submit("names", names="A")
        visitor = Visitor(address=link_of(self.study, Link.Purpose.PERSONAL))
        links.renew(self.study.links.get(purpose=Link.Purpose.PERSONAL), by="")
        self.assert_says(visitor.refresh(), "page_gone")

    def test_a_link_that_was_cut_short_goes_by_the_browsers_language(self):
        person = Person()
        person.client.defaults["HTTP_ACCEPT_LANGUAGE"] = "de-AT,de;q=0.9"
        self.assert_says(person.visit(link_of(self.study)[:-9]), "link_gone")

    def test_a_fault_keeps_the_answer_and_the_language(self):
        for fault in (OperationalError, ZeroDivisionError):
            visitor = Visitor(self.study)
            visitor.client.raise_request_exception = False
            with (
                mock.patch(
                    "crowdsite.studies.participants.enrolment.find_browser", side_effect=fault
                ),
                self.assertLogs(level="ERROR"),
            ):
                self.assert_says(visitor.other_tab().refresh(), "fault")
                self.assert_says(visitor.answer(), "not_saved")
            self.assertTrue(visitor.submit("lease").page.is_finished)

    def test_a_frame_only_offers_a_new_tab(self):
        visitor = Visitor(self.study)
        pages = (
            link_of(self.study) + "?PROLIFIC_PID=a",
            visitor.address,
            f"/withdraw/{self.study.key}/",
        )
        for address in pages:
            self.assertEqual(visitor.client.get(address)["X-Frame-Options"], "DENY")
        visitor.client.defaults["HTTP_SEC_FETCH_DEST"] = "iframe"
        for address in pages:
            self.assert_says(visitor.visit(address), "new_tab")
            self.assertEqual(visitor.page.find(r'href="([^"]*)" target="_blank"'), address)
            self.assertEqual(visitor.page.forms, [])
            self.assertNotRegex(str(visitor.response.headers), "frame-ancestors|X-Frame")
