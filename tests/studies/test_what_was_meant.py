"""What is stored is what the participant meant, and the page says so only when it is."""

from filtering.design import criteria
from filtering.models import Vote
from mining.design import moderation
from mining.models import Report
from tests.site import (
    ScriptedVisitor,
    SiteTest,
    Visitor,
    filtering_study,
    link_of,
    mining_study,
)

CLOSED_ONLY = {"open_share": 0}


def standing_votes():
    return list(Vote.objects.filter(answer__undone=False).values_list("value", flat=True))


class SendingAgain(SiteTest):
    def test_the_same_vote_again_is_a_retry_and_another_is_refused_aloud(self):
        for browser in (Visitor, ScriptedVisitor):
            with self.subTest(browser.__name__):
                visitor = browser(study := filtering_study())
                form = visitor.page.question
                self.assertIn("Saved.", visitor.answer(vote="3").send(form, vote="3").page.text)
                for fields in ({"vote": "-3"}, {"skip": "1"}):
                    text = visitor.send(form, **fields).page.text
                    self.assertRegex(text, "was not saved.* Item . – Yes, totally sure")
                    self.assertNotIn("Saved.", text)
                self.assertEqual([each.vote.value for each in study.answers.all()], [3])

    def test_an_answer_to_a_skipped_or_removed_question_is_refused_aloud(self):
        visitor = Visitor(filtering_study())
        form = visitor.page.question
        self.assertIn("was not saved", visitor.skip().send(form, vote="1").page.text)
        self.assertIn("no longer being asked", visitor.answer(lease="0" * 32).page.text)
        self.assertEqual(standing_votes(), [])

    def test_a_skip_is_not_called_saved_and_keeps_nothing_that_was_typed(self):
        visitor = Visitor(study := mining_study(terms=[])).answer()
        visitor.send(visitor.page.question, skip="1", condition_1="a private thing")
        self.assertNotIn("Saved.", visitor.page.text)
        self.assertNotIn("private", str(list(study.leases.values())))

    def test_other_background_answers_from_a_second_tab_are_refused_aloud(self):
        visitor = Visitor(study := filtering_study(background=["Town?"]))
        second = visitor.other_tab()
        visitor.submit("background", about_1="Here")
        self.assertIn("was not saved", second.submit("background", about_1="There").page.text)
        self.assertEqual(study.participants.get().background, {"about_1": "Here"})


class Undoing(SiteTest):
    def test_undo_names_its_answer_and_survives_skips(self):
        visitor = Visitor(filtering_study())
        pair = visitor.pair
        visitor.answer(vote="-2").skip().skip()
        self.assertIn(f"Undo last answer {pair[0]} – No, fairly sure", visitor.page.text)
        self.assertEqual((visitor.undo().pair, standing_votes()), (pair, []))
        self.assertIn("Please answer again", visitor.page.text)

    def test_an_undo_in_a_stale_tab_takes_back_no_other_answer(self):
        visitor = Visitor(filtering_study()).answer(vote="1")
        stale = visitor.other_tab()
        visitor.answer(vote="2")
        self.assertIn("can no longer be undone", stale.undo().page.text)
        self.assertCountEqual(standing_votes(), [1, 2])

    def test_an_undone_habit_comes_back_filled_in(self):
        typed = {
            "condition_1": "feel cold",
            "outcome_1": "sing",
            "frequency": "3",
            "confidence": "2",
        }
        visitor = Visitor(mining_study(terms=[])).answer(**typed)
        self.assertIn("When I feel cold, I sing – once a month, sometimes (25%)", visitor.page.text)
        self.assertLessEqual(typed.items(), visitor.undo().page.question.values.items())
        closed = Visitor(mining_study(mining=CLOSED_ONLY)).answer(frequency="3", confidence="2")
        self.assertEqual(closed.undo().page.question.values, {"frequency": "3", "confidence": "2"})

    def test_a_rejected_term_comes_back_neither_by_undo_nor_with_an_error(self):
        for step in ("undo", "error", "answer"):
            with self.subTest(step):
                visitor = ScriptedVisitor(study := mining_study(mining=CLOSED_ONLY))
                (term, *_), _ = visitor.rule
                if step == "undo":
                    visitor.answer()
                moderation.reject(study.terms.get(text=term), by="")
                visitor.undo() if step == "undo" else visitor.answer(
                    frequency="5" * (step == "answer")
                )
                self.assertNotIn(term, visitor.page.source)
                kept = Report.objects.filter(answer__study=study, answer__undone=False)
                self.assertEqual(kept.count(), step == "answer")

    def test_undo_does_not_name_a_term_that_has_been_rejected_since(self):
        visitor = Visitor(study := mining_study(mining=CLOSED_ONLY))
        (term, *_), _ = visitor.rule
        self.assertIn(term, visitor.answer().page.find(r'id="undoes"[^>]*>([^<]*)'))
        moderation.reject(study.terms.get(text=term), by="")
        self.assertNotIn(term, visitor.refresh().page.source)

    def test_a_replaced_criterion_is_not_asked_again(self):
        visitor = Visitor(study := filtering_study(criteria=["Old?"])).answer()
        wording = {"text": "New?", "guidance": "", "wanted": "yes"}
        criteria.replace(study.all_criteria.get(), wording, by="")
        self.assertEqual((visitor.undo().pair[1], standing_votes()), ("New?", []))


class Tabs(SiteTest):
    def test_a_tab_stays_with_the_person_who_began_in_it(self):
        study = filtering_study(questions=2)
        first = Visitor(study, "?PROLIFIC_PID=first").answer()
        second = first.other_tab().visit(link_of(study) + "?PROLIFIC_PID=second").submit("visit")
        self.assertNotEqual(second.page.withdrawal_code, code := first.page.withdrawal_code)
        self.assertEqual(first.refresh().answer().page.withdrawal_code, code)
        self.assertEqual(
            dict(study.participants.values_list("platform_id", "paid")), {"first": 2, "second": 0}
        )
        again = second.other_tab().visit(link_of(study) + "?PROLIFIC_PID=first")
        self.assertEqual(again.page.withdrawal_code, code)
        self.assertIn("Question 1 of 2", second.refresh().page.text)

    def test_a_seat_that_this_browser_does_not_hold_shows_nobodys_sitting(self):
        study = filtering_study()
        other = Visitor(study).address
        self.assertEqual(Visitor(study).visit(other).response.status_code, 403)

    def test_a_shared_computers_cookie_stays_small(self):
        visitor = Visitor(study := filtering_study(items=40), "?PROLIFIC_PID=p0")
        for number in range(1, 12):
            visitor.visit(f"{link_of(study)}?PROLIFIC_PID=p{number}").submit("visit")
        self.assertIn("Question 2", visitor.answer().page.text)
        self.assertLess(len(visitor.client.cookies[f"crowdsite-{study.key}"].value), 600)
