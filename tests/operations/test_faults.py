"""Real processes fail while people answer. `LiveTest.answering` then checks all that is stored."""

import json
import os
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import redis
from django.test import tag

from tests.operations.live import PLATFORM_ID, LiveTest

# isort: split
from benchmarks.load.crowd import Client
from benchmarks.load.processes import wait_for
from benchmarks.load.researcher import signed_in

KEPT = "503, answer kept"


def is_alive(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


class InEitherMode:
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.site.start()

    def test_the_web_server_is_killed(self):
        with self.answering():
            for _ in range(2):
                self.site.stop("web")
                try:
                    for crowd in self.crowds.values():
                        crowd.errors.clear()
                        self.wait_until_told(crowd, "ConnectionRefusedError")
                finally:
                    self.site.start("web")
                self.wait_for_answers()

    def test_the_workers_are_stopped(self):
        dismissed = "SELECT 1 FROM studies_participant WHERE exit = 'no_work'"
        with self.answering():
            self.wait_for_recomputes()
            before = len(self.site.sql(dismissed))
            parent, *children = self.site.processes["scores" if self.services else "web"].ids()
            commands = {pid: Path(f"/proc/{pid}/cmdline").read_bytes() for pid in children}
            stopped = [pid for pid in children if b"resource_tracker" not in commands[pid]]
            for pid in stopped:
                os.kill(pid, signal.SIGSTOP)
            wait_for(lambda: not any(map(is_alive, stopped)), "them to be ended", 60)
            self.wait_for_recomputes()
            self.assertEqual((is_alive(parent), self.site.health()["workers"]), (True, "replaced"))
            self.assertEqual(len(self.site.sql(dismissed)), before)
        self.assertEqual(self.errors(), set())

    def test_a_task_raises(self):
        failures = "SELECT 1 FROM studies_ledger WHERE error != ''"
        with self.answering(), self.refusing("UPDATE", "studies_storedresults", "raise_exception"):
            wait_for(lambda: len(self.site.sql(failures)) == 2, "both studies' tasks to fail")
            self.wait_for_answers()
        self.assertEqual(self.errors(), set())
        self.assertIn("mining.recompute", self.site.logs())

    @contextmanager
    def refusing(self, action, table, code):
        """The database itself refuses, with a message that no log may repeat."""
        trigger = f"CREATE TRIGGER refuse BEFORE {action} ON {table}"
        if self.services:
            self.site.sql(
                "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS "
                f"$$BEGIN RAISE {code} USING MESSAGE = '{PLATFORM_ID}'; END$$; "
                f"{trigger} EXECUTE FUNCTION refuse()"
            )
        else:
            self.site.sql(f"{trigger} BEGIN SELECT RAISE(ABORT, '{PLATFORM_ID}'); END")
        try:
            yield
        finally:
            self.site.sql(
                "DROP FUNCTION refuse CASCADE" if self.services else "DROP TRIGGER refuse"
            )

    def wait_until_told(self, crowd, error=KEPT):
        wait_for(lambda: error in crowd.errors, f"someone to meet “{error}”")


@tag("faults")
class Embedded(InEitherMode, LiveTest):
    with_services = False

    def test_the_process_that_does_the_sums_is_killed(self):
        with self.answering():
            for child in self.site.processes["web"].ids()[1:]:
                os.kill(child, signal.SIGKILL)
            self.wait_for_answers()
            self.wait_for_recomputes()
        self.assertEqual(self.errors(), set())

    def test_a_long_list_is_previewed_in_a_process_of_its_own(self):
        token = self.site.call("tests.operations.workbook_job.stage_long_list")
        web = self.site.processes["web"]
        with signed_in(self.site) as client, ThreadPoolExecutor(1) as pool:
            before = set(web.ids())
            page = pool.submit(client.request, f"/studies/screen/import/{token}/")
            wait_for(lambda: page.done() or set(web.ids()) - before, "its process")
            self.assertFalse(page.done())
        self.assertIn("299 new items", page.result().text)
        self.assertIn("Row 301 repeats row 2.", page.result().text)

    def test_no_child_outlives_the_web_server(self):
        server, *children = self.site.processes["web"].ids()
        self.addCleanup(self.site.start)
        self.addCleanup(self.site.stop)
        self.assertTrue(children)
        os.kill(server, signal.SIGKILL)
        wait_for(lambda: not any(map(is_alive, children)), "its children to end")

    def test_a_web_server_that_is_told_to_stop_ends_cleanly_with_its_children(self):
        self.addCleanup(self.site.start)
        self.addCleanup(self.site.stop)
        web = self.site.processes["web"]
        ids, before = web.ids(), len(web.log.read_text())
        os.kill(ids[0], signal.SIGTERM)
        wait_for(lambda: not any(map(is_alive, ids)), "it and its children to end")
        self.assertEqual(web.log.read_text()[before:], "")

    def test_the_disk_is_full(self):
        import resource

        def limit_files(size):
            for pid in self.site.processes["web"].ids():
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, most))

        usual, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        with self.answering():
            # The system now refuses each of its writes to a file, the log's too.
            limit_files(0)
            try:
                for crowd in self.crowds.values():
                    self.wait_until_told(crowd)
                health = self.site.health()
                self.assertEqual((health["status"], health["disk"]), ("down", "full"))
            finally:
                limit_files(usual)
        self.assertLessEqual(self.errors(), {KEPT, "503"})
        self.assertEqual(self.site.sql("PRAGMA integrity_check"), [("ok",)])


@tag("faults")
class OnAServer(InEitherMode, LiveTest):
    def test_a_worker_is_killed_in_the_middle_of_storing_its_results(self):
        stuck = "SELECT 1 FROM pg_locks WHERE relation = 'studies_storedresults'::regclass AND NOT granted"  # noqa: E501
        with self.answering():
            # It stops with its offers written, the ledger locked, and nothing committed.
            with self.site.connect() as connection:
                connection.execute("LOCK TABLE studies_storedresults IN EXCLUSIVE MODE")
                wait_for(lambda: self.site.sql(stuck), "a task to reach its results")
                self.site.stop("scores")
            self.wait_for_answers()
            self.site.start("scores")
        self.assertEqual(self.errors(), set())

    def test_redis_is_stopped(self):
        with self.answering():
            self.services.redis.kill()
            try:
                self.assert_carries_on_without_redis()
            finally:
                self.services.redis.start().wait_until()
            self.assert_workers_take_over()

    def test_redis_is_frozen(self):
        with self.answering():
            self.services.redis.send(signal.SIGSTOP)
            try:
                self.assert_carries_on_without_redis()
            finally:
                self.services.redis.send(signal.SIGCONT)
            self.assert_workers_take_over()

    def assert_carries_on_without_redis(self):
        self.wait_for_answers()
        self.wait_for_recomputes()
        health = self.site.health()
        self.assertEqual((health["status"], health["broker"]), ("degraded", "down"))

    def assert_workers_take_over(self):
        """A task deletes its guard as it ends. Web processes run none while Redis answers."""
        with self.broker() as broker:
            broker.config_resetstat()
            wait_for(
                lambda: broker.info("commandstats").get("cmdstat_del", {}).get("calls", 0) > 8,
                "a worker's return",
            )
        self.assertEqual(self.site.health()["broker"], "ok")
        self.assertEqual(self.errors(), set())

    def test_redis_is_flushed(self):
        with self.answering(), self.broker() as broker:
            self.site.processes["scores"].send(signal.SIGSTOP)
            try:
                wait_for(lambda: broker.llen("scores") >= 2, "tasks to queue up")
                broker.flushall()
            finally:
                self.site.processes["scores"].send(signal.SIGCONT)
            for _ in range(3):
                self.wait_for_answers()
                broker.flushall()
        self.assertEqual(self.errors(), set())

    def test_postgresql_is_restarted(self):
        with self.answering():
            self.services.postgres.crash()
            try:
                for crowd in self.crowds.values():
                    self.wait_until_told(crowd)
                with Client(self.site.port) as monitor:
                    health = monitor.request("/health/")
                self.assertEqual(
                    (health.status, json.loads(health.text)["database"]), (503, "down")
                )
            finally:
                self.services.postgres.start()
        self.assertLessEqual(self.errors(), {KEPT, "503"})

    def test_the_disk_is_full(self):
        # A vote is an answer's last row, so all the others must be taken back.
        with self.answering(), self.refusing("INSERT", "filtering_vote", "disk_full"):
            self.wait_until_told(self.crowds["screen"])
            wait_for(lambda: self.site.health()["disk"] == "full", "a web process to say so")
        self.assertEqual(self.errors(), {KEPT})

    def test_each_task_is_delivered_twice(self):
        doubled, stop = [], threading.Event()

        def relay():
            with self.broker() as broker:
                while not stop.is_set():
                    if popped := broker.brpop("scores", 0.2):
                        message = json.loads(popped[1])
                        for _ in range(2):
                            message["properties"]["delivery_tag"] = str(uuid.uuid4())
                            broker.lpush("twice", json.dumps(message))
                        doubled.append(message["headers"]["task"])

        self.site.stop("scores")
        self.site.start("scores", extra=("--queues", "twice"))
        thread = threading.Thread(target=relay)
        thread.start()
        try:
            with self.answering():
                for _ in range(3):
                    self.wait_for_answers()
                    self.wait_for_recomputes()
        finally:
            stop.set()
            thread.join()
            self.site.stop("scores")
            self.site.start("scores")
        self.assertLessEqual({"mining.recompute", "filtering.recompute"}, set(doubled))
        self.assertEqual(self.errors(), set())

    def broker(self):
        return redis.Redis.from_url(self.services.redis_url)
