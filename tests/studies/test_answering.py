"""Leases, answers, skips and undoing: what similar tools have got wrong."""

import gzip
import re
from collections import Counter
from datetime import timedelta
from unittest import mock

from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from crowdsite.server import rates
from crowdsite.studies.answers import answering, asking, offers
from crowdsite.studies.design import lifecycle
from crowdsite.studies.models import Study
from filtering.models import Vote
from tests.pages import Page
from tests.site import (
    Researcher,
    ScriptedVisitor,
    SiteTest,
    Visitor,
    at_once,
    expire_leases,
    filtering_study,
    link_of,
    mining_study,
)

LOTTERY = {"strategy": "lottery"}


def one_question(**document):
    """A study whose only question wants five votes."""
    return filtering_study(items=1, criteria=1, filtering=LOTTERY, **document)


class Leases(SiteTest):
    def test_people_who_arrive_together_do_not_pass_the_quota(self):
        study = one_question()
        visitors = at_once(*[lambda: Visitor(study)] * 9)
        self.assertEqual(Counter(each.page.is_waiting for each in visitors), {False: 5, True: 4})

    def test_a_question_held_by_someone_who_left_is_offered_again(self):
        study = one_question()
        *_, late = (Visitor(study) for _ in range(6))
        self.assertTrue(late.page.is_waiting)
        expire_leases(study)
        self.assertTrue(late.refresh().page.question)

    def test_a_slow_answer_is_kept_even_after_the_study_has_closed(self):
        study = filtering_study()
        slow = Visitor(study)
        expire_leases(study)
        lifecycle.move(study, Study.State.CLOSED, by="")
        self.assertTrue(slow.answer().page.is_finished)
        self.assertEqual(self.summary(study)["votes"], 1)

    def test_waiting_has_a_limit_and_ends_in_a_paid_finish(self):
        study = one_question(exit_finished="PAID")
        *_, late = (Visitor(study) for _ in range(6))
        self.assertIsNone(late.page.exit)
        study.participants.update(waiting_since=timezone.now() - timedelta(minutes=4))
        self.assertEqual(late.refresh().page.exit, "PAID")

    def test_running_out_of_work_is_a_paid_finish(self):
        visitor = Visitor(one_question(exit_finished="PAID")).answer()
        self.assertEqual(visitor.page.exit, "PAID")
        self.assertIn("no more questions for you", visitor.page.text)

    def test_nobody_is_finished_before_their_own_answer_has_been_seen(self):
        study = one_question()
        visitor = Visitor(study)
        with mock.patch("crowdsite.studies.workers.dispatch._send"):
            self.assertTrue(visitor.answer().page.is_waiting)

    def test_answers_that_the_engine_has_not_seen_count_against_the_quota(self):
        study = one_question()
        with mock.patch("crowdsite.studies.workers.dispatch._send"):
            for _ in range(5):
                Visitor(study).answer()
            self.assertTrue(Visitor(study).page.is_waiting)

    def test_refreshing_shows_the_same_question(self):
        visitor = Visitor(filtering_study())
        self.assertEqual(visitor.lease, visitor.refresh().lease)

    def test_an_expired_lease_is_renewed_so_that_an_old_tab_cannot_vote_twice(self):
        study = one_question()
        visitor = Visitor(study)
        old_tab = visitor.page.question
        expire_leases(study)
        visitor.refresh().answer().send(old_tab, vote="-3")
        self.assertEqual(list(Vote.objects.values_list("value", flat=True)), [3])

    def test_a_skipped_question_does_not_come_back_and_costs_nothing(self):
        study = filtering_study(items=3, criteria=1)
        visitor, seen = Visitor(study), []
        while visitor.page.question:
            seen.append(visitor.pair)
            visitor.skip()
        self.assertEqual((len(seen), len(set(seen)), study.answers.count()), (3, 3, 0))

    def test_a_paused_study_keeps_people_waiting_until_it_resumes(self):
        study = filtering_study()
        visitor = Visitor(study)
        lifecycle.move(study, Study.State.PAUSED, by="")
        self.assertTrue(visitor.answer().page.is_waiting)
        lifecycle.move(study, Study.State.OPEN, by="")
        self.assertTrue(visitor.refresh().page.question)


class Answers(SiteTest):
    def test_repeated_post_stores_one_answer_and_gets_the_same_reply(self):
        study = filtering_study()
        visitor = Visitor(study)
        form = visitor.page.question
        following = visitor.answer().lease
        self.assertEqual(visitor.send(form, vote="-1").lease, following)
        self.assertEqual(list(Vote.objects.values_list("value", flat=True)), [3])

    def test_simultaneous_posts_store_one_answer(self):
        study = filtering_study()
        visitor = Visitor(study)
        data = {**visitor.page.question.hidden, "vote": "2"}
        replies = at_once(*[lambda: visitor.client.post(visitor.address, data)] * 6)
        self.assertEqual({reply.status_code for reply in replies}, {302})
        self.assertEqual((study.answers.count(), study.participants.get().answered), (1, 1))

    def test_a_crowd_at_once_loses_no_answer(self):
        study = filtering_study(items=60, questions=6)
        at_once(*[lambda: Visitor(study).finish()] * 6)
        self.assertEqual(sorted(study.answers.values_list("seq", flat=True)), list(range(1, 37)))
        self.assert_equals_rebuild(study)

    def test_another_participants_lease_is_not_accepted(self):
        study = filtering_study()
        Visitor(study).answer(lease=Visitor(study).lease)
        self.assertEqual(study.answers.count(), 0)

    def test_a_missing_or_unknown_option_is_asked_for_again(self):
        study = filtering_study()
        visitor = Visitor(study)
        lease = visitor.lease
        for vote in ("", "4", "x", "\0"):
            self.assertIn("Please choose", visitor.answer(vote=vote).page.text)
        self.assertEqual((visitor.lease, study.answers.count()), (lease, 0))

    def test_live_leases_count_against_the_budget_which_closes_the_study(self):
        study = filtering_study(budget=3)
        visitors = [Visitor(study) for _ in range(4)]
        self.assertTrue(visitors[3].page.is_waiting)
        for visitor in visitors:
            visitor.refresh().finish()
        study.refresh_from_db()
        self.assertEqual(
            (study.answers.count(), study.state, study.ending), (3, "closed", "budget")
        )

    def test_only_answers_to_expired_leases_pass_the_budget_and_they_are_kept_and_paid(self):
        study = filtering_study(budget=3)
        late = [Visitor(study) for _ in range(2)]
        expire_leases(study)
        Visitor(study).finish()
        self.assertEqual((study.answers.count(), Study.objects.get().ending), (3, "budget"))
        for visitor in late:
            self.assertTrue(visitor.answer().page.is_finished)
        self.assertEqual(
            list(study.participants.order_by("pk").values_list("paid", flat=True)), [1, 1, 3]
        )
        self.assertEqual((self.summary(study)["votes"], study.leases.count()), (5, 5))

    def test_progress_counts_answers_up_to_the_set_number(self):
        visitor = Visitor(filtering_study(questions=3))
        self.assertIn("Question 2 of 3", visitor.skip().answer().page.text)
        self.assertTrue(visitor.answer().answer().page.is_finished)

    def test_with_htmx_an_answer_is_one_request_that_brings_the_next_question(self):
        visitor = Visitor(filtering_study())
        data = {**visitor.page.question.hidden, "vote": "2"}
        reply = visitor.client.post(visitor.address, data, headers={"HX-Request": "true"})
        self.assertNotContains(reply, "<html")
        self.assertNotEqual(Page(reply.text).question.hidden["lease"], visitor.lease)

    def test_going_back_gets_a_whole_page(self):
        visitor = Visitor(filtering_study())
        headers = {"HX-Request": "true", "HX-History-Restore-Request": "true"}
        self.assertContains(visitor.client.get(visitor.address, headers=headers), "<html")

    def test_two_studies_in_one_browser_do_not_mix(self):
        first, second = filtering_study(), mining_study()
        visitor = Visitor(first)
        held = visitor.page.question
        visitor.visit(link_of(second)).submit("visit").answer().send(held, vote="1")
        self.assertEqual((first.answers.count(), second.answers.count()), (1, 1))

    def test_the_number_of_queries_does_not_grow_with_the_study(self):
        counts = []
        for items in (20, 2000):
            visitor = Visitor(filtering_study(items=items, filtering={"known_percent": 0})).answer()
            data = {**visitor.page.question.hidden, "vote": "2"}
            with (
                mock.patch("crowdsite.studies.workers.dispatch._send"),
                CaptureQueriesContext(connection) as queries,
            ):
                visitor.client.post(visitor.address, data, headers={"HX-Request": "true"})
            counts.append(len(queries))
        self.assertEqual(counts[0], counts[1])
        self.assertLessEqual(counts[0], 16)

    def test_the_first_page_is_light(self):
        visitor = Visitor(mining_study())
        files = re.findall(r'(?:src|href)="(/static/[^"]+)"', visitor.page.source)
        self.assertEqual(len(files), 4)
        size = len(visitor.response.content)
        for file in files:
            packed = visitor.client.get(file, headers={"Accept-Encoding": "gzip, br"})
            content = packed.getvalue()
            self.assertEqual(gzip.decompress(content), visitor.client.get(file).getvalue())
            again = visitor.client.get(file, headers={"If-None-Match": packed["ETag"]})
            self.assertEqual(again.status_code, 304)
            size += len(content)
        self.assertLess(size, 30 * 1024)


class ACrowd(SiteTest):
    """Its leases are counted only now and then. Here three people are a crowd."""

    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.multiple(offers, OFFERS_A_PAGE=2, RECOUNT=timedelta(hours=1)))

    def questions(self, people, crowd, **document):
        study = filtering_study(items=12, seed=1, filtering={"known_percent": 0}, **document)
        with mock.patch.object(offers, "CROWD", crowd):
            visitors = [Visitor(study) for _ in range(people)]
            self.assertEqual(study.key in offers._tallies, crowd <= people)
            return study, visitors

    def test_people_get_the_questions_that_a_count_for_each_would_give(self):
        studies = [self.questions(12, crowd, title=f"Of {crowd}")[0] for crowd in (3, 100)]
        kept, fresh = (list(s.leases.order_by("pk").values_list("question")) for s in studies)
        self.assertEqual((len(kept), kept), (12, fresh))
        self.assertNotEqual(offers._tallies[studies[0].key].start, offers.TOP)

    def test_the_budget_holds_and_a_freed_place_is_used_before_anyone_waits(self):
        study, visitors = self.questions(6, 3, budget=5)
        self.assertEqual(study.leases.count(), 5)
        with mock.patch.object(offers, "CROWD", 3):
            visitors[0].skip()
        self.assertEqual((study.leases.count(), asking.live_leases(study).count()), (6, 5))

    def test_a_question_that_is_leased_and_answered_between_two_counts_takes_its_place(self):
        study = filtering_study(items=3, criteria=1, questions=2, filtering={"strategy": "fixed"})
        with mock.patch.object(offers, "CROWD", 0), mock.patch.object(answering, "wake"):
            for _ in range(10):
                visitor = ScriptedVisitor(study)
                while visitor.page.question:
                    visitor.answer()
        votes = Counter(Vote.objects.values_list("item", flat=True))
        self.assertEqual(list(votes.values()), [5, 5, 5])


class WithTheScript(SiteTest):
    """One commit stores the answer and leases the next question."""

    def test_each_reply_shows_what_reloading_the_page_would(self):
        known = [{"item": 1, "criterion": 1, "answer": "no", "practice": True}]
        design = {"questions": 6, "attention_checks": 1}
        for study in (filtering_study(items=9, known=known, **design), mining_study(**design)):
            visitor = ScriptedVisitor(study)
            while visitor.page.question:
                reply = visitor.answer().page
                self.assertNotIn("<html", reply.source)
                self.assertIn(reply.text, visitor.refresh().page.text)
                tokens = r'name="(?:lease|undo)" value="(\w+)"'
                self.assertEqual(*(re.findall(tokens, p.source) for p in (reply, visitor.page)))
            self.assertEqual(study.participants.get().answered, 6)
            self.assert_equals_rebuild(study)

    def test_a_crowd_at_once_passes_neither_a_quota_nor_the_budget(self):
        study = filtering_study(items=3, criteria=1, filtering={"strategy": "fixed"}, budget=14)
        at_once(*[lambda: ScriptedVisitor(study).finish()] * 8)
        votes = Counter(Vote.objects.values_list("item", flat=True))
        self.assertEqual(sorted(votes.values()), [4, 5, 5])

    def test_each_step_carries_a_form_token_that_passes_and_no_other_is_taken(self):
        study = filtering_study()
        visitor = ScriptedVisitor(study).answer().skip().answer().undo().answer()
        self.assertEqual(study.answers.filter(undone=False).count(), 2)
        visitor.answer(csrfmiddlewaretoken="x" * 64)
        self.assertEqual(visitor.response.status_code, 403)
        self.assertNotIn("x" * 64, visitor.page.source)
        polled = visitor.client.get(visitor.address, headers={"HX-Request": "true"})
        visitor.send(Page(polled.text).question, vote="1")
        self.assertEqual(study.answers.filter(undone=False).count(), 3)

    def test_a_fault_in_choosing_the_next_question_does_not_lose_the_answer(self):
        study = filtering_study()
        visitor = ScriptedVisitor(study)
        with (
            mock.patch("filtering.asking.questions.chooser", side_effect=ZeroDivisionError),
            self.assertLogs(level="ERROR"),
            self.assertRaises(ZeroDivisionError),
        ):
            visitor.answer(vote="-2")
        self.assertEqual(list(Vote.objects.values_list("value", flat=True)), [-2])

    def test_a_database_fault_in_leasing_it_is_told_as_not_saved(self):
        study = filtering_study()
        visitor = ScriptedVisitor(study)
        with (
            mock.patch(
                "crowdsite.studies.answers.queries.insert_lease", side_effect=OperationalError
            ),
            self.assertLogs(level="ERROR"),
        ):
            visitor.answer(vote="-2")
        self.assertEqual((visitor.response.status_code, study.answers.count()), (503, 0))


class NotSavedYet(SiteTest):
    def assert_kept(self, study, visitor, status):
        self.assertEqual((visitor.response.status_code, study.answers.count()), (status, 0))
        self.assertIn("Not saved yet", visitor.page.text)
        visitor.submit("lease")
        self.assertEqual(list(Vote.objects.values_list("value", flat=True)), [-2])

    def test_a_database_fault_keeps_the_answer_for_another_try(self):
        study = filtering_study()
        visitor = Visitor(study)
        with (
            mock.patch("filtering.asking.forms.VoteReply.store", side_effect=OperationalError),
            self.assertLogs(level="ERROR"),
        ):
            visitor.answer(vote="-2")
        self.assertEqual(Study.objects.get().ledger.last_seq, 0)
        self.assert_kept(study, visitor, 503)

    def test_a_stale_form_token_keeps_the_answer_for_another_try(self):
        study = filtering_study()
        self.assert_kept(study, Visitor(study).answer(vote="-2", csrfmiddlewaretoken="stale"), 403)

    def test_answering_too_fast_keeps_the_answer_for_another_try(self):
        study = filtering_study()
        visitor = Visitor(study)
        with mock.patch.object(rates, "ANSWERS", rates.Limit("answers", 0, 60)):
            visitor.answer(vote="-2")
        self.assert_kept(study, visitor, 429)


class Undo(SiteTest):
    def test_the_log_keeps_both_answers_and_one_counts(self):
        study = filtering_study(items=1, criteria=1, questions=1)
        visitor = Visitor(study).answer(vote="3")
        self.assertTrue(visitor.page.is_finished)
        self.assertTrue(visitor.undo().answer(vote="-3").page.is_finished)
        researcher = Researcher(study)
        self.assertEqual(
            [(row["vote"], row["undone"]) for row in researcher.table("answers.csv")],
            [("3", "true"), ("-3", "false")],
        )
        (result,) = researcher.table("results.csv")
        self.assertEqual((result["votes_1"], result["leans_to_keep"]), ("1", "false"))
        self.assertEqual(Study.objects.get().ledger.spent, 1)

    def test_it_brings_back_the_same_question_and_only_the_last(self):
        study = filtering_study()
        visitor = Visitor(study).answer()
        pair = visitor.pair
        form = visitor.answer().page.form_with("undo")
        token = visitor.page.find(r'name="undo" value="(\w+)"')
        visitor.send(form, undo=token).send(form, undo=token)
        self.assertEqual((visitor.pair, visitor.page.form_with("undo")), (pair, None))
        self.assertEqual(study.answers.filter(undone=True).count(), 1)
        self.assert_equals_rebuild(study)


class AttentionChecks(SiteTest):
    def sit(self, study, passing):
        visitor, passing = Visitor(study), iter(passing)
        while visitor.page.question:
            if "option" not in visitor.page.question.required:
                visitor.answer()
                continue
            self.assertNotIn("skip", visitor.page.question.buttons)
            visitor.check(next(passing))
        return visitor

    def test_one_failure_is_flagged_and_two_end_the_visit(self):
        exits = {"exit_finished": "DONE", "exit_failed": "FAILED"}
        for make in (mining_study, filtering_study):
            with self.subTest(make.__name__):
                study = make(questions=9, attention_checks=2, **exits)
                ends = [self.sit(study, each).page.exit for each in ((1, 1), (1, 0), (0, 0))]
                self.assertEqual(ends, ["DONE", "DONE", "FAILED"])
                people = Researcher(study).bundle()["participants.csv"].decode()
                self.assertEqual(
                    re.findall(r",2,(\d),(\w+),", people),
                    [("2", "false"), ("1", "false"), ("0", "true")],
                )
                self.assert_equals_rebuild(study)

    def test_failing_never_leads_to_the_exit_for_finishing(self):
        study = filtering_study(questions=9, attention_checks=2, exit_finished="DONE")
        self.assertIsNone(self.sit(study, (0, 0)).page.exit)
