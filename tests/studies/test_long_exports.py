"""An export that is too long for a request is a job, whose file waits for the one who asked."""

import errno
import tempfile
import time
from datetime import timedelta
from functools import partialmethod
from pathlib import Path
from unittest import mock

from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.dateformat import format as formatted

from benchmarks.load.processes import wait_for
from crowdsite.bundle import Bundle
from crowdsite.files import writers
from crowdsite.replay import differences
from crowdsite.server import disk
from crowdsite.studies import tasks
from crowdsite.studies.design import deleting
from crowdsite.studies.models import Job, Role
from crowdsite.studies.participants import erasure
from crowdsite.studies.results import exporting, exports, recomputing
from crowdsite.studies.workers import export_files, jobs
from tests.files.workbooks import unzipped
from tests.site import (
    Researcher,
    SiteTest,
    Visitor,
    at_once,
    filtering_study,
    mining_study,
    rows_of,
)

GONE = "no longer here"


def stored():
    return list(export_files.folder().glob("*"))


def unsent():
    return mock.patch("crowdsite.studies.workers.dispatch._send")


class LongExports(SiteTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(export_files.remove_all)
        self.study = filtering_study(items=3, criteria=1)
        self.me = Researcher(self.study)
        Visitor(self.study).finish()
        self.small = self.me.download("answers.csv")
        self.enterContext(mock.patch.object(exporting, "ROWS_AT_ONCE", 0))

    def order(self, name="answers.csv", who=None):
        """Gives the address of the job's page."""
        return (who or self.me).client.get(self.me.url("download", name))["Location"]

    def fetch(self, page, who=None):
        """The file, or else the text of the page that comes in its place."""
        response = (who or self.me).client.get(f"{page}file", follow=True)
        return b"".join(response.streaming_content) if response.streaming else response.text

    def meanwhile(self, act):
        """Act when the export has written its first row, and is reading the others."""
        shown, calls = exports._shown, []

        def interrupted(wording):
            if len(calls) == 1:
                act()
            calls.append(wording)
            return shown(wording)

        self.enterContext(mock.patch.object(exports, "WORDINGS", 0))
        self.enterContext(mock.patch.object(writers, "BATCH", 1))
        return mock.patch.object(exports, "_shown", interrupted)

    def test_the_same_address_leads_to_progress_and_then_to_the_same_file(self):
        with unsent():
            page = self.order()
            self.assertEqual(self.order(), page)  # A double click.
        self.assertContains(self.me.client.get(page), "<progress", status_code=202)
        self.assertIn("<progress", self.fetch(page))
        tasks.sweep()
        self.assertEqual(self.fetch(page), self.small)
        self.assertIn(page, self.me.client.get(self.me.url("exports")).text)

    def test_a_stored_file_says_its_moment_and_never_answers_a_later_request(self):
        earlier = self.order()
        moment = exporting.moment_of(Job.objects.get(name="export"))
        Visitor(self.study).answer()
        self.assertContains(self.me.client.get(earlier), formatted(moment, "H:i:s e"))
        self.assertEqual(len(rows_of(self.fetch(self.order()))), len(rows_of(self.small)) + 1)
        self.assertIn(GONE, self.fetch(earlier))
        tasks.sweep()
        self.assertEqual(len(stored()), 1)

    def test_while_people_answer_it_ends_where_the_stored_results_do(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for study in (filtering_study(items=9, questions=4, attention_checks=1), mining_study()):
            self.me = Researcher(study)
            visitor = Visitor(study).answer()
            with unsent():
                visitor.answer()
            stood = []

            def scores_catch_up_and_more_arrives(_, study=study, visitor=visitor, stood=stood):
                recomputing.recompute(study)
                other = Researcher(study)
                stood.append(unzipped(self.fetch(self.order("bundle.zip", other), other)))
                with unsent():
                    visitor.finish()

            with (
                mock.patch.object(exporting, "time", wraps=time) as clock,
                mock.patch.object(recomputing, "rebuilt_results", side_effect=AssertionError),
            ):
                clock.sleep = scores_catch_up_and_more_arrives
                content = self.fetch(self.order("bundle.zip"))
            self.assertGreater(study.answers.count(), 2)
            for name in ("answers.csv", "results.csv", "participants.csv"):
                self.assertEqual(unzipped(content)[name], stood[0][name])
            (folder / "bundle.zip").write_bytes(content)
            self.assertEqual(differences(Bundle(folder / "bundle.zip")), [])

    def test_results_that_still_count_an_undone_answer_are_not_exported(self):
        visitor = Visitor(self.study).answer()
        with unsent():
            visitor.undo()
        with mock.patch.object(exporting, "PATIENCE", 0):
            rows = rows_of(self.fetch(self.order("results.csv")))
        counted = self.study.answers.filter(undone=False).count()
        self.assertEqual(sum(int(row["votes_1"]) for row in rows), counted)

    def test_it_has_every_answer_even_if_the_scores_never_come(self):
        with unsent():
            Visitor(self.study).answer()
        with mock.patch.object(exporting, "PATIENCE", 0):
            rows = rows_of(self.fetch(self.order("results.csv")))
        self.assertEqual(sum(int(row["votes_1"]) for row in rows), self.study.answers.count())

    def test_a_selection_of_records_is_a_job_too(self):
        address = self.me.url("filtering:records-file") + "?format=csv&words=2"
        rows = rows_of(self.fetch(self.me.client.get(address)["Location"]))
        self.assertEqual(
            [row["title"] for row in rows], [self.study.all_items.get(title__contains="2").title]
        )

    def test_only_the_one_who_asked_gets_it_and_only_while_they_have_the_role(self):
        page, results = self.order(), self.order("results.csv")
        colleague = Researcher(self.study)
        self.assertIn(GONE, self.fetch(page, colleague))
        self.assertNotIn(page, colleague.client.get(colleague.url("exports")).text)
        self.study.memberships.filter(user=self.me.user).update(role=Role.VIEWER)
        self.assertIn(GONE, self.fetch(page))
        self.assertEqual(len(rows_of(self.fetch(results))), 3)
        self.assertEqual(
            self.me.client.get(self.me.url("download", "answers.csv")).status_code, 403
        )

    def test_it_goes_with_an_erasure_with_its_study_and_after_an_hour(self):
        def an_hour_passes():
            Job.objects.update(heartbeat=F("heartbeat") - timedelta(minutes=61))
            tasks.sweep()

        for act in (
            an_hour_passes,
            lambda: erasure.erase(self.study.participants.get(), by="me"),
            lambda: deleting.delete(self.study),
        ):
            page = self.order("identities.csv")
            self.assertEqual(len(stored()), 1)
            act()
            self.assertEqual(stored(), [])
            self.assertIsInstance(self.fetch(page), str)

    def test_an_erasure_during_the_export_leaves_no_file(self):
        person = self.study.participants.get()
        with (
            self.meanwhile(lambda: at_once(lambda: erasure.erase(person, by="me"))),
            mock.patch("crowdsite.studies.workers.scrubbing._overwrite"),
        ):
            page = self.order()
        self.assertEqual(stored(), [])
        self.assertIn(GONE, self.fetch(page))

    def test_what_a_killed_process_wrote_is_never_served_and_the_job_starts_again(self):
        with unsent():
            page = self.order()
        silent = timezone.now() - 2 * jobs.PRESUMED_DEAD
        Job.objects.update(state=Job.State.RUNNING, attempt=1, heartbeat=silent)
        export_files.folder().mkdir(exist_ok=True)
        export_files.path_of(Job.objects.get(name="export")).write_bytes(self.small[:50])
        self.assertIn("<progress", self.fetch(page))
        tasks.sweep()
        self.assertEqual((self.fetch(page), len(stored())), (self.small, 1))

    def test_a_full_disk_is_named_and_leaves_no_file(self):
        def others_write_and_the_disk_fills():
            at_once(lambda: Visitor(self.study).answer())
            raise OSError(errno.ENOSPC, "No space left")

        with mock.patch.object(disk, "has_room", return_value=False):
            self.assertIn("The disk is full", self.fetch(self.order()))
        with (
            self.meanwhile(others_write_and_the_disk_fills),
            mock.patch.object(disk, "_refused_at", disk._refused_at),
            mock.patch.object(QuerySet, "iterator", partialmethod(QuerySet.iterator, 1)),
            self.assertLogs(level="ERROR"),
        ):
            page = self.order()
        self.assertIn("The disk is full", self.fetch(page))
        self.assertEqual(stored(), [])

    def test_progress_is_stored_while_the_snapshot_is_held(self):
        seen = []

        def look():
            jobs_now = Job.objects.filter(progress__gt=0, state=Job.State.RUNNING)
            at_once(lambda: seen.append(wait_for(jobs_now.exists, "progress", seconds=10)))

        with self.meanwhile(look), mock.patch.object(jobs, "REPORT_SECONDS", 0.01):
            self.order()
        self.assertEqual(seen, [True])
