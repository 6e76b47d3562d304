"""Tasks can run late, twice or not at all."""

import json
from datetime import timedelta
from functools import partial
from unittest import mock

from django.utils import timezone

from crowdsite.studies import tasks
from crowdsite.studies.design import lifecycle
from crowdsite.studies.design.forms import BasicsForm
from crowdsite.studies.models import Job, Ledger, StoredResults
from crowdsite.studies.participants import erasure, people
from crowdsite.studies.results import recomputing
from crowdsite.studies.results.following import Follower
from crowdsite.studies.workers import jobs
from filtering.analysis.fold import FilteringAnalysis
from mining.analysis import keys
from mining.analysis.fold import MiningAnalysis
from mining.design import moderation
from tests.site import Researcher, SiteTest, Visitor, filtering_study, mining_study


def no_tasks():
    return mock.patch("crowdsite.studies.workers.dispatch._send")


def first(study):
    return study.participants.get(number=1)


class Recomputing(SiteTest):
    def test_the_sweep_catches_up_on_lost_tasks(self):
        for study in (mining_study(questions=5), filtering_study(questions=5)):
            with no_tasks():
                Visitor(study).finish()
            self.assertEqual(Ledger.objects.get(study=study).cursor, 0)
            tasks.sweep.apply()
            self.assert_equals_rebuild(study)

    def overtaken(self, study, change):
        """A recompute, during which the change is made."""
        outcome = Follower.outcome

        def interrupted(*arguments):
            change()
            return outcome(*arguments)

        with no_tasks(), mock.patch.object(Follower, "outcome", interrupted):
            recomputing.recompute(study)
        return Ledger.objects.get(study=study)

    def test_a_recompute_that_a_decision_overtakes_is_stored_and_known_to_be_outdated(self):
        study = filtering_study()
        with no_tasks():
            Visitor(study).answer()
        ledger = self.overtaken(study, lambda: people.decide(first(study), "leave_out", "me"))
        self.assertEqual((ledger.cursor, ledger.is_outdated), (1, True))
        recomputing.recompute(study)
        self.assertEqual(self.summary(study)["votes"], 0)

    def test_a_recompute_that_an_erasure_overtakes_is_not_stored(self):
        study = filtering_study()
        with no_tasks():
            Visitor(study).answer()
        ledger = self.overtaken(study, lambda: erasure.erase(first(study), "me"))
        self.assertEqual((ledger.cursor, StoredResults.objects.get().people), (0, {}))
        tasks.sweep.apply()
        self.assert_equals_rebuild(study)

    def test_an_overtaken_recompute_does_not_offer_a_rejected_term_again(self):
        study = mining_study(questions=12)
        with no_tasks():
            Visitor(study).finish()
        term = study.terms.filter(starting=True).first()
        self.overtaken(study, lambda: moderation.reject(term, "me"))
        offered = {id_ for offer in study.offers.all() for id_ in keys.ids(offer.question)}
        self.assertTrue(offered)
        self.assertNotIn(term.pk, offered)
        self.assertIn(term.pk, keys.ids(str(recomputing._folds[study.key].outcome(0).offers)))

    def test_a_change_reads_only_the_answers_since_the_first_that_it_bears_on(self):
        for study in (mining_study(questions=4), filtering_study(questions=4)):
            for _ in range(3):
                visitor = Visitor(study)
                visitor.finish()
            analysis = type(recomputing._folds[study.key].analysis)
            last = study.participants.order_by("number").last()
            for change, added in (
                (visitor.undo, 0),
                (partial(people.decide, last, "leave_out", "me"), 3),
                (partial(people.decide, first(study), "leave_out", "me"), 11),
            ):
                with mock.patch.object(
                    analysis, "add", autospec=True, side_effect=analysis.add
                ) as add:
                    change()
                self.assertEqual(add.call_count, added)
                self.assert_equals_rebuild(study)

    def test_a_change_that_bears_on_no_result_recomputes_nothing(self):
        study = mining_study(questions=4)
        Visitor(study).finish()
        waiting = moderation.term_for(study, "juggle")
        with mock.patch.object(MiningAnalysis, "results", side_effect=AssertionError):
            moderation.reject(waiting, "me")
            lifecycle.save_settings(study, BasicsForm, {"budget": 500}, "me")
            with no_tasks():
                lifecycle.save_settings(study, BasicsForm, {"title": "Another"}, "me")
        self.assert_equals_rebuild(study)

    def test_a_failure_costs_no_answer_shows_on_the_dashboard_and_heals(self):
        study = filtering_study()
        visitor, researcher = Visitor(study), Researcher(study)
        with (
            mock.patch.object(FilteringAnalysis, "results", side_effect=ZeroDivisionError),
            self.assertLogs(level="ERROR"),
        ):
            self.assertTrue(visitor.answer().page.question)
        self.assertIn("failed (ZeroDivisionError)", researcher.open("findings").page.text)
        tasks.sweep.apply()
        self.assertNotIn("ZeroDivisionError", researcher.refresh().page.text)
        self.assertEqual(self.summary(study)["votes"], 1)

    def test_the_dashboard_and_the_health_check_show_a_lag(self):
        study = filtering_study()
        with no_tasks():
            Visitor(study).answer()
        Ledger.objects.update(behind_since=timezone.now() - timedelta(seconds=100))
        self.assertIn("trail the answers by 10", Researcher(study).open("findings").page.text)
        self.assertEqual(self.client.get("/health/").json()["status"], "degraded")

    def test_an_unchanged_dashboard_is_not_sent_again(self):
        study = filtering_study()
        researcher = Researcher(study).open("findings")
        headers = json.loads(researcher.page.find(r"id=.live.[^>]*hx-headers='([^']*)'"))
        unchanged = researcher.client.get(researcher.address, headers=headers)
        self.assertEqual((unchanged.status_code, unchanged["HX-Reswap"]), (304, "none"))
        Visitor(study).answer()
        changed = researcher.client.get(researcher.address, headers=headers)
        self.assertEqual((changed.status_code, changed.get("HX-Reswap")), (200, None))

    def test_leaving_someone_out_is_reversible(self):
        study = filtering_study(questions=3)
        Visitor(study).finish()
        researcher = Researcher(study).post("decide", 1, decision="leave_out")
        self.assertEqual(self.summary(study)["votes"], 0)
        researcher.post("decide", 1, decision="put_back")
        self.assertEqual(self.summary(study)["votes"], 3)

    def test_a_job_runs_once_unless_its_process_has_died(self):
        work = mock.Mock(return_value={})
        with mock.patch.dict(jobs._work, example=work):
            job = jobs.start(None, "example")
            jobs.run(job.pk)
            Job.objects.update(state="running")
            tasks.sweep.apply()
            self.assertEqual(work.call_count, 1)
            Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
            tasks.sweep.apply()
        self.assertEqual((work.call_count, Job.objects.get().state), (2, "done"))
