"""What a participant meets in a real browser."""

import gzip

from crowdsite.studies import kinds
from crowdsite.studies.operations import demos
from filtering.models import Vote
from mining.models import Report
from tests.browser import BrowserTest, press
from tests.site import Researcher, filtering_study, link_of, make_study, mining_study

CLOSED_ONLY = {"open_share": 0}


class Demos(BrowserTest):
    def watch(self, kind):
        study = make_study(demos.example(kinds.KINDS[kind]))
        dashboard = self.signed_in(Researcher(study).user)
        dashboard.goto(study.get_absolute_url())
        self.expect(dashboard.get_by_text("No answers yet")).to_be_visible()
        return study, dashboard

    def test_the_first_visitor_to_habits_gets_both_kinds_of_question(self):
        study, dashboard = self.watch("mining")
        phone = self.participant(link_of(study))
        for _ in range(study.questions):
            if phone.locator("[name=condition_1]").count():
                phone.fill("[name=condition_1]", "feel tired")
                phone.fill("[name=outcome_1]", "take a nap")
            phone.select_option("[name=frequency]", label="once a week")
            if phone.locator("[name=confidence]").count():  # An outcome can be asked about alone.
                phone.select_option("[name=confidence]", label="often (75%)")
            self.advance(phone, lambda: press(phone, "Next"))
        self.expect(phone.get_by_text("You have finished")).to_be_visible()
        self.assertEqual(set(Report.objects.values_list("volunteered", flat=True)), {True, False})
        self.expect(dashboard.locator("[data-answers]")).to_have_text(str(study.questions))
        self.expect(dashboard.locator("[data-state=undecided]")).to_contain_text("When I")
        press(dashboard.locator("[data-term='take a nap']"), "Approve")
        self.expect(dashboard.locator("[data-term]")).to_have_count(0)

    def test_recipes_can_be_answered_with_the_keyboard_alone(self):
        study, dashboard = self.watch("filtering")
        for _ in range(3):
            page = self.new_page(link_of(study))
            while page.evaluate("document.activeElement.textContent") != "I agree: start":
                page.keyboard.press("Tab")
            page.keyboard.press("Enter")
            for number in range(1, study.questions + 1):
                self.expect(page.locator("h1")).to_be_focused()
                if number > 1:
                    self.expect(page.locator("#announcer")).to_contain_text(f"Question {number} ")
                self.advance(page, lambda page=page: page.keyboard.press("7"))
        self.assertEqual(set(Vote.objects.values_list("value", flat=True)), {-3})
        self.expect(dashboard.locator("[data-answers]")).to_have_text(str(3 * study.questions))
        self.expect(dashboard.locator("[data-state=rejected]")).to_contain_text("Failed:")


class OnAPhone(BrowserTest):
    def choose(self, phone):
        phone.select_option("[name=frequency]", label="every day")
        phone.select_option("[name=confidence]", label="rarely (10%)")

    def test_going_offline_in_the_middle_of_an_answer_loses_nothing(self):
        study = mining_study(mining=CLOSED_ONLY)
        phone = self.participant(link_of(study))
        self.choose(phone)
        phone.context.set_offline(True)
        press(phone, "Next")
        self.expect(phone.get_by_text("Not saved yet")).to_be_visible()
        self.expect(phone.locator("[name=confidence] :checked")).to_have_text("rarely (10%)")
        self.assertFalse(study.answers.exists())
        self.advance(phone, lambda: phone.context.set_offline(False))
        self.expect(phone.get_by_text("Not saved yet")).to_be_hidden()
        self.assertEqual(list(Report.objects.values_list("frequency", "confidence")), [(1, 0.1)])

    def test_a_lost_reply_or_an_error_page_is_retried_and_stored_once(self):
        study = mining_study(mining=CLOSED_ONLY)
        phone, mishaps = self.participant(link_of(study)), ["error page", "lost reply"]

        def meddle(route):
            if not mishaps:
                route.continue_()
            elif mishaps.pop(0) == "error page":
                route.fulfill(status=200, body="<h1>Sign in to the hotel's network</h1>")
            else:
                route.fetch()
                route.abort()

        phone.route("**/take/**", meddle)
        self.choose(phone)
        self.advance(phone, lambda: press(phone, "Next"))
        self.expect(phone.get_by_text("Question 2 of").first).to_be_visible()
        self.assertEqual((mishaps, study.answers.count()), ([], 1))

    def test_never_skips_the_second_dropdown_and_can_be_undone(self):
        phone = self.participant(link_of(mining_study(mining=CLOSED_ONLY)))
        question = phone.inner_text("h1")
        phone.select_option("[name=frequency]", label="never")
        self.expect(phone.locator("[name=confidence]")).to_be_hidden()
        self.advance(phone, lambda: press(phone, "Next"))
        self.advance(phone, lambda: press(phone, "Undo last answer"))
        self.assertEqual(phone.inner_text("h1"), question)
        self.assertEqual(list(Report.objects.values_list("answer__undone", flat=True)), [True])

    def test_back_refresh_two_tabs_and_a_second_study_do_no_harm(self):
        study, other = filtering_study(), filtering_study()
        first = self.participant(link_of(study))
        second, third = first.context.new_page(), first.context.new_page()
        second.goto(first.url)
        third.goto(link_of(other))
        press(third, "I agree: start")
        for tab, key in ((first, "1"), (second, "7"), (third, "4")):
            self.advance(tab, lambda tab=tab, key=key: tab.keyboard.press(key))
        for move in (first.reload, first.go_back):
            move()
            self.expect(first.get_by_text("Question 2 of")).to_be_visible()
        self.assertEqual(
            list(Vote.objects.order_by("pk").values_list("answer__study", "value")),
            [(study.pk, 3), (other.pk, 0)],
        )
        self.assertEqual(study.participants.count(), 1)

    def test_the_first_page_is_light_and_an_answer_is_one_request(self):
        phone, responses = self.new_page(), []
        phone.on("response", lambda response: responses.append(response))
        phone.goto(link_of(filtering_study()), wait_until="networkidle")
        self.assertLess(sum(len(gzip.compress(each.body())) for each in responses), 100_000)
        press(phone, "I agree: start")
        phone.wait_for_load_state("networkidle")
        responses.clear()
        self.advance(phone, lambda: phone.keyboard.press("1"))
        self.assertEqual([each.request.method for each in responses], ["POST"])
