"""Tasks can run late, twice or not at all."""

import json
from datetime import timedelta
from unittest import mock

from django.utils import timezone

from crowdsite.studies import tasks
from crowdsite.studies.log.ledger import rebuild_after
from crowdsite.studies.models import Job, Ledger
from crowdsite.studies.results import recomputing
from crowdsite.studies.workers import jobs
from filtering.analysis.fold import FilteringAnalysis
from tests.site import Researcher, SiteTest, Visitor, filtering_study, mining_study


def no_tasks():
    return mock.patch("crowdsite.studies.workers.dispatch._send")


class Recomputing(SiteTest):
    def test_the_sweep_catches_up_on_lost_tasks(self):
        for study in (mining_study(questions=5), filtering_study(questions=5)):
            with no_tasks():
                Visitor(study).finish()
            self.assertEqual(Ledger.objects.get(study=study).cursor, 0)
            tasks.sweep.apply()
            self.assert_equals_rebuild(study)

    def test_a_recompute_that_a_change_overtakes_is_not_stored(self):
        study = filtering_study()
        results = FilteringAnalysis.results

        def overtaken(analysis):
            with rebuild_after(study):
                study.participants.update(left_out=True)
            return results(analysis)

        with no_tasks():
            Visitor(study).answer()
            with mock.patch.object(FilteringAnalysis, "results", overtaken):
                recomputing.recompute(study)
        self.assertEqual(Ledger.objects.get().cursor, 0)
        recomputing.recompute(study)
        self.assertEqual(self.summary(study)["votes"], 0)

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
