"""Deciding groups of new terms in Chromium, with no mouse."""

from mining.design import moderation
from tests.browser import READING_MS, BrowserTest
from tests.site import Researcher, Visitor, mining_study, scores_stopped


class Keyboard(BrowserTest):
    def test_groups_are_decided_and_undone_with_no_page_load(self):
        study = mining_study(terms=["feel cold"], mining={"open_share": 1})
        self.enterContext(scores_stopped())
        visitor, me = Visitor(study), Researcher(study)
        for text in ("wear a jumper", "wear jumper", "wear a bumper", "hum"):
            visitor.volunteer("feel cold", text)
        page = self.signed_in(me.user)
        page.goto(me.url("mining:queue"))
        page.evaluate("window.isSamePage = true")

        def press(*keys, left):
            for key in keys:
                page.keyboard.press(key)
            self.expect(page.locator("[data-count]")).to_have_text(str(len(left)))
            self.assertEqual([term.text for term in moderation.queue(study)], left)
            page.wait_for_timeout(READING_MS)

        press("2", "a", "a", left=["wear a bumper", "hum"])
        press("j", "r", left=["wear a bumper"])
        press("u", left=["wear a bumper", "hum"])
        press("e", *"rap", "Enter", left=["wear a bumper"])
        self.assertEqual(study.terms.get(text="hum").root().text, "rap")
        self.assertTrue(page.evaluate("window.isSamePage"))

        moderation.reject(study.terms.get(text="wear a bumper"), "someone else")
        page.keyboard.press("a")
        self.expect(page.locator("[data-stale]")).to_contain_text("rejected")
