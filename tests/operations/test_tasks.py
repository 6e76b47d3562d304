"""How tasks share the machine, and what a process keeps in memory."""

import queue
import threading
from unittest import mock, skipUnless

from django.db import connection
from django.test import SimpleTestCase
from numpy.testing import assert_equal

from crowdsite.studies.answers import asking
from crowdsite.studies.models import Ledger
from crowdsite.studies.results import recomputing
from crowdsite.studies.workers import long_logs
from crowdsite.studies.workers.lanes import Lane
from filtering.analysis.fold import FilteringAnalysis
from tests.site import SiteTest, Visitor, at_once, filtering_study, mining_study

PATIENCE = 60


class Lanes(SimpleTestCase):
    def lane(self, threads):
        """Study 1's task lasts until `self.release` is set."""
        self.started, self.release = queue.SimpleQueue(), threading.Event()
        self.addCleanup(self.release.set)

        def run(task, pk):
            self.started.put(pk)
            return pk != 1 or self.release.wait(PATIENCE)

        lane = Lane(threads, pass_on=run, send=None)
        lane.put(("task", 1))
        self.assertEqual(self.next_runs(1), [1])
        return lane

    def next_runs(self, count):
        return [self.started.get(timeout=PATIENCE) for _ in range(count)]

    def test_a_slow_and_busy_study_takes_one_thread_and_leaves_the_other(self):
        lane = self.lane(threads=2)
        for pk in (1, 1, 1, 2):
            lane.put(("task", pk))
        self.assertEqual(self.next_runs(1), [2])

    def test_a_burst_of_calls_is_one_run(self):
        lane = self.lane(threads=1)
        for pk in (1, 1, 2, 1, 2):
            lane.put(("task", pk))
        self.release.set()
        self.assertEqual(sorted(self.next_runs(2)), [1, 2])
        lane.put(("task", 3))
        self.assertEqual(self.next_runs(1), [3])


class Processes(SiteTest):
    @skipUnless(connection.vendor == "postgresql", "SQLite's tasks have one lane")
    def test_a_second_worker_leaves_a_study_to_the_first(self):
        study, results, runs = filtering_study(), FilteringAnalysis.results, []

        def interrupted(analysis):
            runs.append(analysis)
            if len(runs) == 1:
                at_once(lambda: recomputing.run_task(study.pk))
            return results(analysis)

        with mock.patch.object(FilteringAnalysis, "results", interrupted):
            Visitor(study).answer()
        self.assertEqual((len(runs), Ledger.objects.get().cursor), (1, 1))

    @skipUnless(connection.vendor == "postgresql", "SQLite's tasks have one lane")
    def test_a_worker_that_reads_a_long_log_holds_up_only_others_that_would(self):
        study, results, cursors = filtering_study(), FilteringAnalysis.results, []
        visitor = Visitor(study)
        for _ in range(3):
            visitor.answer()
        in_memory = recomputing._folds.pop(study.key)

        def interrupted(analysis):
            if analysis is not in_memory.analysis:
                for folds in ({}, {study.key: in_memory}):
                    with mock.patch.object(recomputing, "_folds", folds):
                        at_once(lambda: recomputing.run_task(study.pk))
                    cursors.append(Ledger.objects.get().cursor)
            return results(analysis)

        with (
            mock.patch.object(recomputing, "LONG_LOG", 3),
            mock.patch.object(FilteringAnalysis, "results", interrupted),
        ):
            visitor.answer()
        self.assertEqual(cursors, [3, 4])
        self.assert_equals_rebuild(study)

    def test_a_process_forgets_the_analyses_that_it_used_longest_ago(self):
        first, second, third = studies = [filtering_study(questions=2) for _ in range(3)]
        with mock.patch.object(recomputing, "CACHED_ANSWERS", 5):
            for study in studies:
                Visitor(study).finish()
            self.assertEqual(list(recomputing._folds), [second.key, third.key])
            Visitor(first).finish()
        self.assert_equals_rebuild(first)

    def test_a_long_log_is_worked_out_in_another_process_with_the_same_results(self):
        for study, other in ((filtering_study(), {}), (mining_study(), {"support": 0.5})):
            Visitor(study).finish()
            expected = recomputing.from_scratch(study, **other).results()
            with (
                mock.patch.object(recomputing, "LONG_LOG", 2),
                mock.patch.object(long_logs, "BATCH", 3),
                mock.patch.object(recomputing, "from_scratch", side_effect=AssertionError),
            ):
                found = recomputing.fresh_results(study, **other)
            self.assertEqual((found.summary, found.people), (expected.summary, expected.people))
            assert_equal(found.columns, expected.columns)

    def test_offers_are_read_page_by_page_to_their_end(self):
        study = filtering_study(items=6, criteria=1)
        with mock.patch.object(asking, "OFFERS_A_PAGE", 2):
            visitor, seen = Visitor(study), []
            while visitor.page.question:
                seen.append(visitor.pair)
                visitor.skip()
        self.assertEqual((len(seen), len(set(seen))), (6, 6))
