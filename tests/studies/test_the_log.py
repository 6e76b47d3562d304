"""What an answer leaves in the log, and what its author is then told."""

from crowdsite.studies.answers import asking
from crowdsite.studies.design import lifecycle
from crowdsite.studies.language.wording import words_of
from crowdsite.studies.models import Participant, Study
from filtering.models import Criterion
from tests.site import Researcher, SiteTest, Visitor, expire_leases, filtering_study


class Log(SiteTest):
    def test_answers_are_numbered_without_gaps_and_counted_once(self):
        study = filtering_study(questions=3)
        Visitor(study).answer().skip().answer().undo().finish()
        log = study.answers.order_by("seq").values_list("seq", "undone")
        self.assertEqual(list(log), [(1, False), (2, True), (3, False), (4, False)])
        ledger = Study.objects.get().ledger
        self.assertEqual((ledger.last_seq, ledger.cursor, ledger.spent), (4, 4, 3))
        progress = Participant.objects.values_list("turns", "answered", "skips", "paid", "last_seq")
        self.assertEqual(progress.get(), (6, 3, 1, 3, 4))

    def test_only_a_yes_or_a_no_on_a_known_answer_is_graded(self):
        known = [{"item": 1, "criterion": 1, "answer": "no", "practice": True}]
        study = filtering_study(known=known)
        for vote in ("-1", "0", "1"):
            Visitor(study).answer(vote=vote)
        grades = study.answers.order_by("seq").values_list("correct", flat=True)
        self.assertEqual(list(grades), [True, None, False])

    def test_a_study_that_was_read_before_it_resumed_still_gives_a_question(self):
        study = filtering_study()
        Visitor(study)
        expire_leases(study)
        lifecycle.move(study, Study.State.PAUSED, by="")
        participant = Participant.objects.select_related("study").get()
        lifecycle.move(study, Study.State.OPEN, by="")
        self.assertEqual(asking.next_question(participant, words_of(study)).outcome, "")

    def test_an_invalid_answer_to_a_replaced_question_does_not_show_it_again(self):
        study = filtering_study(criteria=["Good?"])
        visitor = Visitor(study)
        Researcher(study).open("filtering:reword", 1).press("Replace it", text="Tasty?")
        self.assertEqual(Criterion.objects.count(), 2)
        self.assertEqual(visitor.answer(vote="").pair[1], "Tasty?")


class LastPages(SiteTest):
    def test_each_ending_has_its_own_sentence(self):
        study = filtering_study(items=20, questions=6, attention_checks=2, budget=12)
        words = words_of(study)
        self.assertIn(words["end_finished"], Visitor(study).sit().page.text)
        self.assertIn(words["end_failed"], Visitor(study).sit(passing=False).page.text)
        self.assertIn(words["end_no_work"], Visitor(study).sit().page.text)

    def test_the_waiting_page_says_how_long_at_most(self):
        study = filtering_study(budget=1)
        _, waiting = Visitor(study), Visitor(study)
        self.assertIn(words_of(study).fill("wait", minutes=3), waiting.page.text)

    def test_a_browser_that_only_knows_an_id_gets_no_withdrawal_code_until_it_has_answered(self):
        study, query = filtering_study(), "?PROLIFIC_PID=abc"
        Visitor(study, query).answer()
        other = Visitor(study, query)
        self.assertNotIn("data-withdrawal-code", other.page.source)
        self.assertIn("data-withdrawal-code", other.answer().page.source)

    def test_a_pause_with_the_budget_overspent_ends_the_sitting(self):
        study = filtering_study()
        visitor = Visitor(study).answer()
        lifecycle.move(study, Study.State.PAUSED, by="")
        Study.objects.update(budget=1)
        self.assertTrue(visitor.answer().page.is_finished)

    def test_resuming_starts_the_wait_for_other_people_afresh(self):
        study = filtering_study()
        visitor = Visitor(study)
        lifecycle.move(study, Study.State.PAUSED, by="")
        self.assertTrue(visitor.answer().page.is_waiting)
        lifecycle.move(study, Study.State.OPEN, by="")
        self.assertIsNone(Participant.objects.get().waiting_since)
