"""Real servers at the other end: many browsers, PgBouncer, and Redis with TLS."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest import TestCase, mock

import redis
from django.core.cache import caches
from django.test import SimpleTestCase, override_settings, tag

from crowdsite.server import broker, rates
from tests.needs import need_program
from tests.operations.live import need_services

# isort: split
from benchmarks.load.processes import HOST, ROOT, Process, free_port, services, wait_for
from benchmarks.load.sites import Site

SETTING = (
    "SELECT current_setting('lock_timeout'), current_setting('jit'), current_setting('work_mem')"
)


def shell(site, code):
    return site.run("shell", "--no-imports", "--command", code).stdout.strip()


@tag("services")
class OpenFiles(TestCase):
    CROWD = 300

    def serve(self, running, limits):
        site = self.enterContext(Site(running, WEB_CONCURRENCY="1"))
        site.run("upgrade")
        command = [need_program("prlimit"), f"--nofile={limits}", sys.executable]
        site.processes["web"] = Process(
            command + site._command("web"),
            site.folder / "web.log",
            site.port,
            env=site.environment,
            cwd=ROOT,
        )
        site.processes["web"].start().wait_until(site.health)
        return site

    def assert_serves_all(self, running):
        for limits, at_once in (("256:4096", True), ("256:256", False)):
            site = self.serve(running, limits)
            with ExitStack() as stack:
                crowd = [
                    stack.enter_context(socket.create_connection((HOST, site.port), timeout=60))
                    for _ in range(self.CROWD)
                ]
                for each in crowd:
                    each.sendall(b"GET /static/crowdsite/icon.svg HTTP/1.1\r\n")
                    each.sendall(b"Host: localhost\r\n\r\n")
                for each in crowd:
                    self.assertEqual(each.recv(12), b"HTTP/1.1 200", limits)
                    if not at_once:  # The others wait for a place.
                        each.close()
            self.assertNotIn("Too many open files", site.logs())
            site.stop()

    def test_the_embedded_mode(self):
        self.assert_serves_all(None)

    def test_gunicorn(self):
        need_services()
        self.assert_serves_all(self.enterContext(services()))


@tag("services")
class WithServices(TestCase):
    @classmethod
    def setUpClass(cls):
        need_services()
        cls.services = cls.enterClassContext(services())

    def setUp(self):
        self.site = self.enterContext(Site(self.services))

    def settings(self):
        query = f"connection.cursor().execute({SETTING!r}).fetchone()"
        return shell(self.site, f"from django.db import connection; print(*{query})")

    def test_the_urls_own_options_join_ours(self):
        url = self.site.environment["DATABASE_URL"]
        for options, expected in (
            ("work_mem%3D9MB", "20s off 9MB"),
            ("lock_timeout%3D7s", "7s off 4MB"),
        ):
            self.site.environment["DATABASE_URL"] = f"{url}?options=-c%20{options}"
            self.assertEqual(self.settings(), expected)

    def test_through_pgbouncer(self):
        program, port = need_program("pgbouncer", "/usr/sbin/pgbouncer"), free_port()
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)
        direct = self.services.postgres.port
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={HOST} port={direct} user=postgres\n[pgbouncer]\n"
            f"listen_addr = {HOST}\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        )
        user = ["--user", "postgres"] if os.geteuid() == 0 else []  # It refuses to run as root.
        command = [program, *user, folder / "pgbouncer.ini"]
        self.enterContext(Process(command, folder / "log", port)).wait_until()
        url = self.site.environment["DATABASE_URL"]
        self.site.environment["DATABASE_URL"] = url.replace(f":{direct}/", f":{port}/")
        self.site.add_study({"kind": "filtering", "title": "A", "items": ["B"], "criteria": ["C?"]})
        self.assertEqual(self.settings(), "20s off 4MB")

    def test_a_worker_reads_a_workbook_though_its_process_is_daemonic(self):
        self.site.add_study({"kind": "filtering", "title": "A", "items": ["B"], "criteria": ["C?"]})
        self.site.start("jobs")
        self.site.call("tests.operations.workbook_job.start")
        ended = "SELECT state, error FROM studies_job WHERE state IN ('done', 'failed')"
        self.assertEqual(wait_for(lambda: self.site.sql(ended), "the import"), [("done", "")])
        self.assertEqual(self.site.sql("SELECT count(*) FROM filtering_item"), [(2,)])

    def test_a_busy_worker_leaves_tasks_to_the_others(self):
        self.site.run("upgrade")
        send = "from crowdsite.studies.workers import dispatch; dispatch.send(dispatch.JOB, {})"
        stuck = "SELECT 1 FROM pg_locks WHERE relation = 'studies_job'::regclass AND NOT granted"
        queues = self.enterContext(redis.Redis.from_url(self.services.redis_url))
        with self.site.connect() as connection:
            connection.execute("LOCK TABLE studies_job IN EXCLUSIVE MODE")
            shell(self.site, "; ".join(send.format(pk) for pk in (1, 2, 3)))
            self.site.start("jobs")
            wait_for(lambda: self.site.sql(stuck), "the worker to be busy")
            shell(self.site, send.format(4))
            self.assertEqual(queues.llen("jobs"), 3)
        wait_for(lambda: not queues.llen("jobs"), "the worker to go on")


@tag("services")
class SharedRates(SimpleTestCase):
    LIMIT = rates.Limit("test", 3, 10**9)

    def setUp(self):
        folder, port = Path(self.enterContext(tempfile.TemporaryDirectory())), free_port()
        command = [need_program("redis-server"), "--bind", HOST, "--port", port, "--save", ""]
        self.redis = self.enterContext(Process(command, folder / "log", port)).wait_until()
        self.enterContext(override_settings(REDIS_URL=f"redis://{HOST}:{port}"))
        self.enterContext(mock.patch.object(broker, "_down_until", 0.0))
        for forget in (broker.client.cache_clear, rates._everywhere.cache_clear):
            self.addCleanup(forget)
        self.addCleanup(self.settle)
        caches["rates"].clear()

    def settle(self):
        rates._sharing.submit(int).result()

    def allows(self, who="192.0.2.1"):
        allowed = self.LIMIT.allows(who)
        self.settle()
        return allowed

    def test_processes_share_one_count_under_a_hash(self):
        self.assertTrue(self.allows())
        caches["rates"].clear()  # As in another process.
        self.assertEqual([self.allows() for _ in range(3)], [True, True, False])
        (key,) = broker.client().keys()
        self.assertNotIn(b"192.0.2", key)
        self.assertGreater(broker.client().ttl(key), 0)
        self.assertTrue(self.allows("192.0.2.2"))

    def test_with_redis_frozen_a_process_counts_alone_and_does_not_wait(self):
        self.redis.send(signal.SIGSTOP)
        with self.assertLogs(broker.logger):
            allowed = [self.LIMIT.allows("192.0.2.1") for _ in range(4)]
            self.assertTrue(broker.is_up(), "A request waited until Redis had timed out.")
            self.settle()
        self.assertEqual((allowed, broker.is_up()), ([True, True, True, False], False))


TRY_REDIS = """
from crowdsite.celery import app
from crowdsite.server import broker
for connect in (
    broker.client().ping,
    lambda: app.connection_for_write().channel().client.ping(),
):
    try:
        print(connect())
    except Exception as error:
        print("refused" if "CERTIFICATE_VERIFY_FAILED" in str(error) else repr(error))
"""


@tag("services")
class RedisWithTls(TestCase):
    def test_both_clients_check_the_certificate_and_its_name(self):
        site, port = self.enterContext(Site()), free_port()
        key, certificate = site.folder / "key.pem", site.folder / "certificate.pem"
        request = [need_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
        request += ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{HOST}"]
        subprocess.run(
            [*request, "-keyout", key, "-out", certificate], check=True, capture_output=True
        )
        command = [need_program("redis-server"), "--bind", HOST, "--port", 0, "--tls-port", port]
        command += ["--tls-cert-file", certificate, "--tls-key-file", key]
        command += ["--tls-auth-clients", "no", "--save", ""]
        self.enterContext(Process(command, site.folder / "redis", port)).wait_until()
        for url, expected in (
            (f"{HOST}:{port}", "refused"),
            (f"{HOST}:{port}/0?ssl_ca_certs={certificate}", "True"),
            (f"localhost:{port}/0?ssl_ca_certs={certificate}", "refused"),
            (f"{HOST}:{port}?ssl_cert_reqs=CERT_NONE", "True"),
        ):
            site.environment["REDIS_URL"] = f"rediss://{url}"
            self.assertEqual(shell(site, TRY_REDIS).split("\n"), [expected] * 2, url)
