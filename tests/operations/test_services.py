"""The processes of deploy/compose.yaml, with a real PostgreSQL and a real Redis."""

import socket

from django.test import tag

from tests.operations.live import PLATFORM_ID, LiveTest, need_services

# isort: split
from benchmarks.load.processes import HOST, compose_command, services, wait_for
from benchmarks.load.sites import Site


@tag("services")
class Services(LiveTest):
    def setUp(self):
        self.addCleanup(self.site.stop)

    def test_with_redis_the_tasks_wait_for_a_worker_and_run_there(self):
        self.site.start("web")
        with self.answering():
            self.assertEqual(self.site.sql("SELECT max(cursor) FROM studies_ledger"), [(0,)])
            health = self.site.health()
            self.assertEqual((health["database"], health["broker"]), ("ok", "ok"))
            self.assertGreater(health["lag_seconds"], 0)
            self.site.start("scores")
            self.wait_for_recomputes()
        self.assertEqual(self.errors(), set())
        self.assertEqual(self.site.health()["lag_seconds"], 0)

    def test_beat_alone_has_a_forgotten_study_recomputed_and_a_forgotten_job_run(self):
        self.site.run(*compose_command("upgrade")[1:])
        self.site.sql("UPDATE studies_ledger SET epoch = epoch + 1")
        self.site.sql(
            "INSERT INTO studies_job (name, arguments, state, attempt, heartbeat, progress, result,"
            """ error) VALUES ('scrub', '{"folder": ""}', 'waiting', 0, now(), 0, '{}', '')"""
        )
        self.site.start("scores", "jobs", "beat")
        self.site.wait_for_scores()
        wait_for(lambda: self.site.sql("SELECT state FROM studies_job") == [("done",)], "the job")

    def test_gunicorn_logs_a_bad_request_without_its_sender_or_its_text(self):
        self.site.start("web")
        with socket.create_connection((HOST, self.site.port)) as connection:
            connection.sendall(f"GET {self.links['habits']} {PLATFORM_ID}\r\n\r\n".encode())
            self.assertIn(b"400", connection.recv(100))
        log = self.site.processes["web"].log.read_text()
        self.assertIn("Error handling request", log)
        self.assertNotIn(HOST, log)
        self.assert_discreet()


@tag("services")
class Moving(LiveTest):
    with_services = False

    def test_a_running_study_moves_from_sqlite_to_postgresql_and_back(self):
        need_services()
        file, digests = self.site.folder / "backup.zip", "tests.operations.tables.digests"
        self.site.start()
        with self.answering():
            early = self.site.folder / "early.zip"
            self.site.run("backup", early)
        self.assertEqual(self.errors(), set())
        self.site.stop()
        self.site.run("backup", file)

        server = self.enterContext(Site(self.enterContext(services())))
        server.run("restore", file)
        self.assertEqual(server.call(digests), self.site.call(digests))
        self.site = server.start("web", "scores")
        with self.answering():
            self.assertIn("holds data", server.run("restore", early, check=False).stderr)
        server.stop()
        server.run("backup", file)

        laptop = self.enterContext(Site())
        laptop.run("restore", file)
        self.assertEqual(laptop.call(digests), server.call(digests))
