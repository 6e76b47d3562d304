"""How tasks share the machine, and what a process keeps in memory."""

import multiprocessing
import os
import queue
import signal
import tempfile
import time
from contextlib import closing
from pathlib import Path
from unittest import mock, skipUnless

from django.db import connection
from django.test import SimpleTestCase
from numpy.testing import assert_equal

from crowdsite.server import hangs
from crowdsite.server.children import Child
from crowdsite.studies.answers import offers
from crowdsite.studies.models import Ledger
from crowdsite.studies.results import recomputing
from crowdsite.studies.workers import dispatch, long_logs
from crowdsite.studies.workers.lanes import REST_SECONDS, Lane
from filtering.analysis.fold import FilteringAnalysis
from tests.operations.in_child import stay
from tests.site import Researcher, SiteTest, Visitor, at_once, filtering_study, mining_study

PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.01)
    return found


class Lanes(SimpleTestCase):
    """With real children. The task "slow" lasts until its file is removed."""

    def lane(self, children):
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "slow"
        self.ended, self.seconds = queue.SimpleQueue(), PATIENCE

        def run(child, task, pk):
            if task == "slow":
                child.call(stay, self.file, seconds=self.seconds)
            self.ended.put((pk, child.call(os.getpid, seconds=PATIENCE)))

        self.children = [self.enterContext(closing(Child())) for _ in range(children)]
        return Lane(self.children, run)

    def occupy(self, lane):
        lane.put(("slow", 1))
        return int(wait_until(lambda: self.file.exists() and self.file.read_text()))

    def next_run(self):
        return self.ended.get(timeout=PATIENCE)

    def test_a_slow_and_busy_study_takes_one_child_and_each_study_returns_to_its_own(self):
        lane = self.lane(children=2)
        first = self.occupy(lane)
        lane.put(("slow", 1))
        lane.put(("quick", 2))
        pk, second = self.next_run()
        self.assertEqual((pk, len({first, second, os.getpid()})), (2, 3))
        for _ in range(2):
            wait_until(lambda: self.file.exists() and self.file.read_text())
            self.file.unlink()
            self.assertEqual(self.next_run(), (1, first))
        time.sleep(REST_SECONDS)  # Both are idle now.
        lane.put(("quick", 2))
        self.assertEqual(self.next_run(), (2, second))

    def test_a_burst_of_calls_is_one_run(self):
        lane = self.lane(children=1)
        self.occupy(lane)
        for pk in (2, 2, 3, 2, 3):
            lane.put(("quick", pk))
        self.file.unlink()
        self.assertEqual([self.next_run()[0] for _ in range(3)], [1, 2, 3])
        time.sleep(2 * REST_SECONDS)
        self.assertTrue(self.ended.empty())

    def test_a_hung_child_is_ended_and_its_lane_goes_on(self):
        lane = self.lane(children=1)
        lane.put(("quick", 2))
        _, hung = self.next_run()
        self.seconds = 0.2
        with self.assertLogs(level="ERROR") as logs:
            lane.put(("slow", 1))
            lane.put(("quick", 3))
            pk, successor = self.next_run()
        self.assertEqual((pk, logs.records[0].exc_info[0]), (3, TimeoutError))
        self.assertNotEqual(successor, hung)
        self.assertNotIn(hung, [each.pid for each in multiprocessing.active_children()])

    def test_a_child_that_died_while_idle_costs_no_run(self):
        lane = self.lane(children=1)
        lane.put(("quick", 1))
        _, dead = self.next_run()
        pool = self.children[0].start()
        os.kill(dead, signal.SIGTERM)
        wait_until(lambda: not pool.active)
        lane.put(("quick", 2))
        self.assertEqual(self.next_run()[0], 2)


class Dispatching(SimpleTestCase):
    def test_what_a_task_sends_in_a_child_goes_to_the_parents_lanes(self):
        lanes, sent = {False: mock.Mock(), True: mock.Mock()}, [("scores", 2), (dispatch.JOB, 3)]

        def task(*_):
            for call in sent:
                dispatch._send(*call)

        with mock.patch.multiple(dispatch, _for_parent=None, _run_here=task):
            child = mock.Mock(**{"call.return_value": dispatch._run_in_child("scores", 1)})
        with mock.patch.object(dispatch, "_lanes", lanes):
            dispatch._publish_or_run(child, "scores", 1)
        self.assertEqual([lane.put.call_args.args[0] for lane in lanes.values()], sent)


class Processes(SiteTest):
    def test_the_dashboard_says_for_a_while_that_a_worker_passed_its_deadline(self):
        researcher, said = Researcher(filtering_study()), "hung, and was replaced"
        self.addCleanup(hangs._marker().unlink)
        self.assertNotIn(said, researcher.open("findings").page.text)
        child = mock.Mock(**{"call.side_effect": TimeoutError})
        self.assertRaises(TimeoutError, dispatch._publish_or_run, child, "scores", 1)
        self.assertIn(said, researcher.refresh().page.text)
        with mock.patch.object(hangs, "TOLD_SECONDS", 0):
            self.assertNotIn(said, researcher.refresh().page.text)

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
            expected = recomputing.analyse_log(study, **other).results()
            with (
                mock.patch.object(recomputing, "LONG_LOG", 2),
                mock.patch.object(long_logs, "BATCH", 3),
                mock.patch.object(recomputing, "analyse_log", side_effect=AssertionError),
            ):
                found = recomputing.rebuilt_results(study, **other)
            self.assertEqual((found.summary, found.people), (expected.summary, expected.people))
            assert_equal(found.columns, expected.columns)

    def test_offers_are_read_page_by_page_to_their_end(self):
        study = filtering_study(items=6, criteria=1)
        with mock.patch.object(offers, "OFFERS_A_PAGE", 2):
            visitor, seen = Visitor(study), []
            while visitor.page.question:
                seen.append(visitor.pair)
                visitor.skip()
        self.assertEqual((len(seen), len(set(seen))), (6, 6))
