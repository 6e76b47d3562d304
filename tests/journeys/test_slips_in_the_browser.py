"""Double presses, a lost network and small screens, in a real browser."""

from crowdsite.studies.design import lifecycle
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Study
from filtering.models import Vote
from mining.models import Report
from tests.browser import BrowserTest, press
from tests.site import Researcher, filtering_study, link_of, mining_study

TOUCH = {"has_touch": True, "is_mobile": True}


def votes():
    return list(Vote.objects.order_by("pk").values_list("value", "answer__undone"))


def double_tap(page, label):
    """The second tap lands on the same spot, once the next step is there."""
    box = page.get_by_role("button", name=label, exact=True).bounding_box()
    spot = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        page.touchscreen.tap(*spot)
    page.wait_for_timeout(60)
    page.touchscreen.tap(*spot)
    page.wait_for_timeout(500)


class DoublePresses(BrowserTest):
    def test_a_second_key_never_votes_on_the_next_item(self):
        page = self.participant(link_of(filtering_study()))
        for keys, gap in (("11", 60), ("11", 200), ("26", 300)):
            # Timed in the page, since a busy machine would stretch the gap between two commands.
            page.evaluate(
                """async ([keys, gap]) => {
                    for (const key of keys) {
                        const press = new KeyboardEvent("keydown", {key, bubbles: true});
                        document.activeElement.dispatchEvent(press);
                        await new Promise((done) => setTimeout(done, gap));
                    }
                }""",
                [keys, gap],
            )
            self.expect(page.locator("[aria-busy=true]")).to_have_count(0)
            page.wait_for_timeout(400)
        self.assertEqual([value for value, _ in votes()], [3, 3, 2])

    def test_a_key_just_after_a_click_on_next_is_ignored_too(self):
        page = self.participant(link_of(filtering_study()))
        page.evaluate(
            """document.addEventListener("htmx:afterSettle", () => document.activeElement
                .dispatchEvent(new KeyboardEvent("keydown", {key: "6", bubbles: true})))"""
        )
        page.get_by_label("Cannot tell").check()
        self.advance(page, lambda: press(page, "Next"))
        self.assertEqual(votes(), [(0, False)])

    def test_a_fast_deliberate_voter_loses_no_key_on_votes_or_checks(self):
        study = filtering_study(questions=6, attention_checks=1)
        page = self.participant(link_of(study))
        for _ in range(6):
            self.advance(page, lambda: page.keyboard.press("3"))
        self.assertEqual(study.answers.count(), 6)

    def test_a_double_tap_on_next_or_skip_acts_once(self):
        study = filtering_study()
        phone = self.participant(link_of(study), **TOUCH)
        double_tap(phone, "Skip")
        phone.get_by_label("Cannot tell").tap()
        double_tap(phone, "Next")
        self.assertEqual((votes(), study.participants.get().skips), ([(0, False)], 1))
        self.expect(phone.locator(":checked, :user-invalid")).to_have_count(0)

    def test_a_double_tap_does_not_pass_the_withdrawals_question(self):
        study = filtering_study(questions=1)
        phone = self.participant(link_of(study), **TOUCH)
        phone.get_by_label("Cannot tell").tap()
        double_tap(phone, "Next")
        code = phone.inner_text("[data-finished] [data-withdrawal-code]")
        phone.goto(f"/withdraw/{study.key}/")
        phone.fill("[name=code]", code)
        double_tap(phone, "Next")
        self.expect(phone.get_by_text("Are you sure?")).to_be_visible()
        self.assertEqual(votes(), [(0, False)])

    def test_a_researchers_double_click_removes_one_item(self):
        study = filtering_study(launch=False)
        page = self.signed_in(Researcher(study).user)
        page.goto(f"{study.get_absolute_url()}design/items/")
        page.get_by_role("button", name="Remove", exact=True).first.dblclick(delay=80)
        self.expect(page.get_by_role("link", name="Item 1")).to_have_count(0)
        page.wait_for_load_state("networkidle")
        self.assertEqual(Study.objects.get().filtering.items, 5)


class WithoutTheNetwork(BrowserTest):
    def offline(self, page, first, *meanwhile):
        page.context.set_offline(True)
        first()
        banner = page.get_by_text("Not saved yet")
        self.expect(banner).to_be_visible()
        self.assertGreater(banner.bounding_box()["y"], page.locator("h1").bounding_box()["y"] + 30)
        for slip in (banner.click, *meanwhile):
            slip()
        page.wait_for_timeout(1200)  # Through a retry.
        self.advance(page, lambda: page.context.set_offline(False))
        self.expect(banner).to_be_hidden()

    def test_a_skip_stays_a_skip(self):
        study = mining_study(terms=[])
        phone = self.participant(link_of(study))
        phone.fill("[name=condition_1]", "feel tired")
        phone.fill("[name=outcome_1]", "nap")
        for name in ("frequency", "confidence"):
            phone.select_option(f"[name={name}]", "2")
        self.offline(phone, lambda: press(phone, "Skip"))
        self.assertEqual((Report.objects.count(), study.terms.count()), (0, 0))
        self.expect(phone.locator("[name=outcome_1]")).to_have_value("")

    def test_a_vote_stays_as_it_was_sent_and_undo_takes_back_no_other(self):
        phone = self.participant(link_of(filtering_study()))
        self.advance(phone, lambda: phone.keyboard.press("1"))
        phone.get_by_label("No, fairly sure").check()
        self.offline(
            phone,
            lambda: press(phone, "Next"),
            phone.get_by_label("Cannot tell").click,
            lambda: self.expect(phone.get_by_label("No, fairly sure")).to_be_checked(),
            lambda: press(phone, "Undo last answer"),
            lambda: press(phone, "Skip"),
        )
        self.assertEqual(votes(), [(3, False), (-2, False)])
        self.offline(phone, lambda: press(phone, "Undo last answer"))
        self.assertEqual(votes(), [(3, False), (-2, True)])

    def test_background_replies_stay_as_they_were_sent(self):
        pets = {"name": "pets", "text": "Pets?", "type": "several", "options": ["Cat", "Dog"]}
        study = filtering_study(background=["Job?"], questionnaire=[pets])
        phone = self.participant(link_of(study))
        job = phone.get_by_label("Job?")
        job.fill("cook")
        phone.get_by_label("Dog").check()
        phone.reload()
        phone.context.set_offline(True)
        press(phone, "Next")
        job.fill("nurse")
        self.expect(job).to_have_value("cook")
        phone.context.set_offline(False)
        self.expect(phone.locator("[data-question]")).to_be_visible()
        self.assertEqual(study.participants.get().background, {"about_1": "cook", "pets": ["Dog"]})


class Pages(BrowserTest):
    def test_undo_brings_a_habit_back_over_what_was_typed_since(self):
        phone = self.participant(link_of(mining_study(terms=[], mining={"open_share": 1})))
        phone.fill("[name=condition_1]", "feel tired")
        phone.fill("[name=outcome_1]", "nap")
        for name in ("frequency", "confidence"):
            phone.select_option(f"[name={name}]", "2")
        self.advance(phone, lambda: press(phone, "Next"))
        phone.fill("[name=outcome_1]", "wal")
        press(phone, "Undo last answer")
        self.expect(phone.locator("[name=outcome_1]")).to_have_value("nap")

    def test_a_wait_that_is_over_reloads_nothing(self):
        study = filtering_study()
        phone = self.participant(link_of(study))
        lifecycle.move(study, Study.State.PAUSED, by="")
        self.advance(phone, lambda: phone.keyboard.press("1"))
        phone.evaluate("window.isSamePage = true")
        lifecycle.move(study, Study.State.OPEN, by="")
        self.expect(phone.locator("[data-question]")).to_be_visible()
        phone.wait_for_timeout(3500)
        self.assertTrue(phone.evaluate("window.isSamePage"))

    def test_someone_who_has_their_code_is_not_told_to_return_the_task(self):
        study = filtering_study(platform="prolific", exit_finished="DONE", questions=1)
        phone = self.participant(link_of(study) + "?PROLIFIC_PID=abc")
        self.advance(phone, lambda: phone.keyboard.press("1"))
        self.expect(phone.locator(".stop")).to_be_hidden()
        self.assertNotIn("return or cancel", phone.content())

    def test_a_reload_keeps_what_was_typed(self):
        phone = self.participant(link_of(mining_study(terms=[])))
        phone.fill("[name=outcome_1]", "take a nap")
        phone.select_option("[name=frequency]", "3")
        phone.reload()
        self.expect(phone.locator("[name=outcome_1]")).to_have_value("take a nap")
        self.expect(phone.locator("[name=frequency]")).to_have_value("3")

    def test_on_a_small_screen_yes_and_no_are_equally_in_sight(self):
        phone = self.participant(link_of(filtering_study()), **TOUCH)
        phone.set_viewport_size({"width": 375, "height": 553})
        boxes = [each.bounding_box() for each in phone.locator(".scale label").all()]
        self.assertEqual([box["y"] for box in boxes[:3]], [box["y"] for box in boxes[:3:-1]])
        self.assertLess(max(box["y"] + box["height"] for box in boxes), 553)

    def test_what_is_missing_is_said_in_the_studys_language_and_can_be_mended(self):
        study = filtering_study(language="de")
        phone, words = self.participant(link_of(study)), words_of(study)
        press(phone, words["next"])
        message = phone.locator("[name=vote]").first.evaluate("field => field.validationMessage")
        self.assertEqual(message, words["choose_error"])
        self.advance(phone, lambda: phone.keyboard.press("7"))
        self.assertEqual(votes(), [(-3, False)])

    def test_practice_is_explained_before_the_next_item_shows(self):
        known = [{"item": 1, "criterion": 1, "answer": "no", "practice": True}]
        phone = self.participant(link_of(filtering_study(known=known)))
        self.advance(phone, lambda: phone.keyboard.press("1"))
        self.expect(phone.locator("[data-feedback]")).to_contain_text("Not quite.")
        self.expect(phone.locator("[data-question]")).to_be_hidden()
        press(phone, "Next")
        self.expect(phone.locator("[data-question]")).to_be_visible()
        self.expect(phone.locator("[data-feedback]")).to_have_count(0)

    def test_a_framed_link_opens_in_a_new_tab(self):
        address = self.live_server_url + link_of(filtering_study())
        page = self.new_page()
        frame = f'<iframe src="{address}" width="600" height="400"></iframe>'
        page.route("**/host/", lambda route: route.fulfill(content_type="text/html", body=frame))
        page.goto("/host/")
        with page.context.expect_page() as opened:
            page.frame_locator("iframe").get_by_role("link").click()
        self.expect(opened.value.get_by_role("button", name="I agree: start")).to_be_visible()
