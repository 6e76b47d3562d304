"""Everyone gets a true way out, and the right pay."""

from unittest import mock

from crowdsite.studies.answers import asking
from crowdsite.studies.design import lifecycle
from crowdsite.studies.models import Ledger, Link, Role, Study
from crowdsite.studies.results.recomputing import recompute
from crowdsite.studies.workers import scrubbing
from tests.site import (
    Person,
    Researcher,
    SiteTest,
    Visitor,
    filtering_study,
    link_of,
    mining_study,
    scores_stopped,
    wait_out,
    withdraw,
)
from tests.studies.test_erasure import everything_stored

EXITS = {f"exit_{how}": how.upper() for how in ("finished", "no_work", "declined", "failed")}
PAID = {"platform": "prolific", "cost_per_answer": 0.1, "questions": 6, **EXITS}
FIRST, SECOND = (f"?PROLIFIC_PID=zq5person&SESSION_ID={letter * 24}" for letter in "ab")
PREVIEW = "?PROLIFIC_PID=zq5researcher&SESSION_ID=0k3j9x7w2m1q"


def bonuses(study):
    return Researcher(study).download("prolific-bonuses.csv").decode().split()


def cost(study):
    return Researcher(study).open("findings").page.find(r"data-cost>([^<]*)")


class OneRule(SiteTest):
    def test_every_page_and_file_counts_the_same_paid_answers(self):
        practice = [{"item": 1, "criterion": 1, "answer": "no", "practice": True}]
        study = filtering_study(known=practice, attention_checks=1, **PAID)
        Visitor(study, FIRST).answer().answer().undo().skip().sit()
        researcher = Researcher(study).open("findings")
        self.assertEqual((bonuses(study), cost(study)), (["zq5person,0.70"], "0.70"))
        self.assertEqual(researcher.page.find(r"data-answers>(\d+)"), "7")
        self.assertIn("7 answers", researcher.visit("/").page.text)
        self.assertEqual(researcher.open("participants").page.find(r'"Answers">(\d+)'), "7")
        self.assertEqual(researcher.table("identities.csv")[0]["paid_answers"], "7")
        self.assertIn(",finished,7,", researcher.bundle()["participants.csv"].decode())

    def test_the_cost_is_the_sum_of_what_each_is_paid_in_whole_cents(self):
        study = filtering_study(**{**PAID, "cost_per_answer": 0.004})
        for name in "abc":
            Visitor(study, f"?PROLIFIC_PID={name}").answer()
        self.assertEqual((bonuses(study), cost(study)), (["a,0.01", "b,0.01", "c,0.01"], "0.03"))


class Withdrawing(SiteTest):
    def test_it_costs_no_pay_and_says_first_what_is_kept(self):
        study = filtering_study(**PAID)
        code = Visitor(study, FIRST).sit().page.withdrawal_code
        page = Person().visit(f"/withdraw/{study.key}/").submit("code", code=code)
        self.assertIn("So that you can still be paid", page.page.text)
        page.press("Delete my answers")
        self.assertEqual((study.answers.count(), study.participants.count()), (0, 0))
        self.assertEqual((bonuses(study), cost(study)), (["zq5person,0.60"], "0.60"))
        (row,) = Researcher(study).table("identities.csv")
        self.assertEqual((row["participant"], row["exit"]), ("", "finished"))
        self.assertEqual(Visitor(study, FIRST).page.exit, "FINISHED")
        self.assertNotIn("zq5person", Researcher(study, Role.EDITOR).open("participants").page.text)

    def test_the_record_can_be_deleted_then_or_later_or_by_an_owner(self):
        for when in ("then", "later", "owner"):
            with self.subTest(when):
                study = filtering_study(**PAID)
                code = Visitor(study, FIRST).sit().page.withdrawal_code
                page = withdraw(study, code, **{"record_too": "1"} if when == "then" else {})
                if when == "later":
                    page.press("Delete that too[^<]*")
                elif when == "owner":
                    Researcher(study).open("participants").press("Erase the record")
                self.assertNotIn(b"zq5person", everything_stored())
                self.assertEqual(cost(study), "0.60")

    def test_it_clears_no_failed_check(self):
        for query, platform in ((FIRST, "prolific"), ("", "open")):
            with self.subTest(platform):
                study = filtering_study(attention_checks=2, **{**PAID, "platform": platform})
                visitor = Visitor(study, query).sit(passing=False)
                withdraw(study, visitor.page.withdrawal_code)
                for page in (visitor.refresh().page, visitor.visit(link_of(study) + query).page):
                    self.assertEqual((page.exit, page.form_with("visit")), ("FAILED", None))
                self.assertIn("Failed 2 checks", Researcher(study).open("participants").page.text)

    def test_a_second_browser_cannot_withdraw_a_failed_check_either(self):
        study = filtering_study(attention_checks=2, **PAID)
        Visitor(study, FIRST)
        withdraw(study, Visitor(study, FIRST).sit(passing=False).page.withdrawal_code)
        self.assertEqual({answer.purpose for answer in study.answers.all()}, {"attention"})
        self.assertIn("Failed 2 of 2 checks", Researcher(study).open("participants").page.text)
        self.assertEqual(bonuses(study), ["zq5person,0.50"])

    def test_someone_with_no_id_and_no_failure_leaves_nothing_that_identifies_them(self):
        study = filtering_study(questions=1)
        page = withdraw(study, Visitor(study).sit().page.withdrawal_code).page
        self.assertIn("Nothing that identifies you is kept", page.text)
        self.assertFalse(study.receipts.get().token_hash)

    def test_reloading_the_confirmation_says_again_that_it_is_done(self):
        study = filtering_study(**PAID)
        code = Visitor(study, FIRST).sit().page.withdrawal_code
        page = Person().visit(f"/withdraw/{study.key}/").submit("code", code=code)
        reload = page.other_tab()
        for tab in (page, reload):
            self.assertIn("have been deleted", tab.press("Delete my answers").page.text)
        self.assertEqual(Study.objects.get().ledger.erased, 1)

    def test_an_erasure_that_has_not_finished_is_not_called_done(self):
        study = filtering_study(questions=1)
        code, _ = (Visitor(study).sit().page.withdrawal_code for _ in range(2))
        with mock.patch.object(scrubbing, "is_unfinished", return_value=True):
            self.assertIn("could not be overwritten yet", withdraw(study, code).page.text)
            text = Researcher(study).post("erase", 2).page.text
        self.assertIn("being overwritten", text)
        self.assertNotIn("is erased", text)


class Waiting(SiteTest):
    def test_a_long_pause_offers_the_exit_and_ends_no_sitting(self):
        visitor = Visitor(study := filtering_study(**PAID), FIRST)
        lifecycle.move(study, Study.State.PAUSED, by="")
        self.assertRegex(visitor.answer().page.text, "The study is paused")
        self.assertIsNone(visitor.page.exit)
        wait_out(study)
        self.assertEqual((visitor.refresh().page.is_waiting, visitor.page.exit), (True, "NO_WORK"))
        lifecycle.move(study, Study.State.OPEN, by="")
        self.assertIn("Question 2 of 6", visitor.refresh().page.text)
        self.assertEqual(visitor.sit().page.exit, "FINISHED")

    def test_a_skip_before_a_pause_or_the_close_costs_nobody_their_pay(self):
        for state in (Study.State.PAUSED, Study.State.CLOSED):
            study = filtering_study(**PAID)
            visitor = Visitor(study, FIRST)
            lifecycle.move(study, state, by="")
            visitor.skip()
            wait_out(study)
            self.assertEqual(visitor.refresh().page.exit, "NO_WORK")

    def test_late_scores_end_no_sitting(self):
        study = filtering_study(items=1, criteria=1, **PAID)
        with scores_stopped():
            *_, late = (Visitor(study, f"?PROLIFIC_PID=p{n}").sit(vote="0") for n in range(3))
            Ledger.objects.update(behind_since=study.created - 2 * asking.LATE)
            wait_out(study)
            self.assertEqual((late.refresh().page.is_waiting, late.page.exit), (True, "NO_WORK"))
        recompute(study)
        self.assertTrue(late.refresh().page.question)

    def test_someone_sent_away_for_lack_of_work_can_go_on_when_there_is_more(self):
        visitor = Visitor(study := filtering_study(budget=2, **PAID), FIRST).sit()
        self.assertEqual((visitor.page.exit, visitor.page.form_with("more")), ("NO_WORK", None))
        Researcher(study).open("basics").submit("budget", budget="100")
        self.assertEqual(visitor.refresh().page.exit, "NO_WORK")
        self.assertIn("Question 3 of 6", visitor.press("Answer more questions").page.text)

    def test_undoing_the_answer_that_spent_the_budget_opens_the_study_again(self):
        Visitor(filtering_study(budget=1)).answer().undo()
        self.assertEqual(Study.objects.get().state, "open")


class Skipping(SiteTest):
    def skip_all(self, visitor):
        checks = 0
        while visitor.page.question and (
            "skip" in visitor.page.question.buttons or visitor.is_check
        ):
            checks += visitor.is_check
            visitor.check(True) if visitor.is_check else visitor.skip()
        return checks

    def test_skipping_everything_meets_the_checks_is_flagged_and_earns_no_code(self):
        study = filtering_study(items=1, criteria=1, attention_checks=2, **PAID)
        visitor = Visitor(study, FIRST)
        self.assertEqual((self.skip_all(visitor), visitor.page.exit), (2, None))
        self.assertIn("return or cancel the task", visitor.page.text)
        flagged = Researcher(study).open("participants", query="?flagged").page.text
        self.assertRegex(flagged, "Skipped everything .* Skipped 1 question")

    def test_skips_run_out_and_then_only_answerable_questions_come(self):
        for make in (filtering_study, mining_study):
            with self.subTest(make.__name__):
                study = make(attention_checks=2, **PAID)
                visitor = Visitor(study, FIRST)
                self.assertEqual(self.skip_all(visitor), 2)
                lease = visitor.lease
                self.assertIn("cannot skip any more", visitor.skip().page.text)
                self.assertEqual((visitor.lease, visitor.is_open_question), (lease, False))
                self.assertIn("Skipped 10", Researcher(study).open("participants").page.text)


class Exits(SiteTest):
    def test_undoing_after_the_end_keeps_the_finish_on_record(self):
        study = filtering_study(**PAID)
        Visitor(study, FIRST).sit().undo()
        self.assertEqual(Researcher(study).table("identities.csv")[0]["exit"], "finished")
        self.assertEqual(bonuses(study), ["zq5person,0.50"])

    def test_a_failed_check_is_carried_over_until_a_sitting_has_none(self):
        study = filtering_study(items=20, questions=6, attention_checks=1)
        Researcher(study).open("recruit").submit("names", names="A")
        visitor = Visitor(address=link_of(study, Link.Purpose.PERSONAL))
        for passing in (False, True, False):
            visitor.sit(passing).submit("more", more="1")
        self.assertFalse(study.participants.get().left_out)
        visitor.sit(passing=False)
        self.assertEqual(study.participants.values_list("exit", "left_out").get(), ("failed", True))

    def test_more_is_offered_only_when_there_is_more(self):
        study = filtering_study(items=2, criteria=1, questions=1)
        Researcher(study).open("recruit").submit("names", names="A\nB")
        link = study.links.filter(purpose=Link.Purpose.PERSONAL).first()
        visitor = Visitor(address=link.get_absolute_url()).sit().submit("more", more="1").sit()
        self.assertNotIn('name="more"', visitor.page.source)

    def test_a_second_submission_is_told_to_return_it(self):
        visitor = Visitor(study := filtering_study(**PAID), FIRST).sit()
        for page in (Visitor(study, SECOND).page, visitor.visit(link_of(study) + SECOND).page):
            self.assertRegex(page.text, "only once.* return or cancel")
            self.assertIsNone(page.exit)
        self.assertEqual(Visitor(study, FIRST).page.exit, "FINISHED")

    def test_a_new_submission_takes_up_an_unfinished_sitting(self):
        Visitor(study := filtering_study(**PAID), FIRST).answer()
        self.assertEqual(Visitor(study, SECOND).sit().page.exit, "FINISHED")
        self.assertEqual([Visitor(study, q).page.exit for q in (FIRST, SECOND)], [None, "FINISHED"])

    def test_failing_or_declining_cannot_share_an_exit_that_pays(self):
        researcher = Researcher(study := filtering_study(attention_checks=2, **PAID))
        for name in ("exit_failed", "exit_declined"):
            for same in ("NO_WORK", "https://platform.example/done?cc=finished"):
                researcher.open("recruit").submit(name, **{name: same})
                self.assertIn("which marks people as paid", researcher.page.text)
        Study.objects.update(exit_failed="NO_WORK")  # As release 1 accepted.
        self.assertIsNone(Visitor(study, FIRST).sit(passing=False).page.exit)

    def test_declining_after_taking_part_does_not_claim_that_nothing_is_stored(self):
        Visitor(study := filtering_study(**PAID), FIRST).sit()
        page = Visitor(study, FIRST, agree=False).press("I do not want to take part").page
        self.assertIn("is still stored", page.text)
        self.assertIsNone(page.exit)

    def test_whoever_is_turned_away_is_told_what_to_do(self):
        study = filtering_study(max_participants=1, **PAID)
        reading = Visitor(study, "?PROLIFIC_PID=reading", agree=False)
        Visitor(study, FIRST)
        self.assertRegex(reading.submit("visit").page.text, "all the participants.* return or")
        for state, words in (("paused", "at the moment.* Try again"), ("closed", "has ended")):
            lifecycle.move(study, Study.State(state), by="")
            self.assertRegex(Visitor(study, "?PROLIFIC_PID=x1").page.text, f"{words}.* return or")


class Previews(SiteTest):
    def assert_is_test_run(self, study, visitor):
        self.assertIn("Test run", visitor.page.text)
        self.assertEqual(visitor.sit().page.exit, "FINISHED")
        self.assertEqual((study.answers.count(), cost(study)), (0, "0.00"))
        self.assertEqual(Researcher(study).table("identities.csv"), [])
        self.assertNotRegex(everything_stored(), b"zq5(person|researcher)")

    def test_a_platforms_preview_is_a_test_run_with_its_exit_also_on_a_draft(self):
        for launch in (False, True):
            study = filtering_study(launch, **PAID)
            self.assert_is_test_run(study, Visitor(study, PREVIEW))

    def test_so_is_any_id_in_a_signed_in_researchers_browser_and_try_it(self):
        study = filtering_study(**PAID)
        for address in (link_of(study) + FIRST, link_of(study, Link.Purpose.TEST)):
            visitor = Visitor(address=address, agree=False)
            visitor.client.force_login(Researcher(study).user)
            self.assert_is_test_run(study, visitor.refresh().submit("visit"))

    def test_a_real_participant_is_not_given_a_drafts_test_run(self):
        page = Visitor(filtering_study(launch=False, **PAID), FIRST).page
        self.assertRegex(page.text, "not taking participants.* return or cancel")
