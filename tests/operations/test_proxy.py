"""Behind Caddy, with deploy/Caddyfile and real HTTPS."""

import re
import socket
import ssl
from contextlib import contextmanager
from http.client import HTTPSConnection
from unittest import TestCase

from django.test import tag

from tests.needs import need_program
from tests.operations.live import PLATFORM_ID, need_services
from tests.site import PASSWORD

# isort: split
from benchmarks.load.crowd import FAILURES, TIMEOUT, Client
from benchmarks.load.processes import HOST, ROOT, Process, free_port, services
from benchmarks.load.sites import Site

ONLY_HERE = f"""admin off
    default_bind {HOST}
    local_certs
    skip_install_trust
    auto_https disable_redirects
"""
"""Loopback only, with a certificate from Caddy's own authority, which the system never trusts."""


@tag("services")
class BehindAProxy(TestCase):
    def setUp(self):
        self.caddy, self.port = need_program("caddy"), free_port()
        self.address = f"https://localhost:{self.port}"

    def test_the_embedded_mode(self):
        with self.proxied(None) as site:
            self.assertIn(f"{self.address}/join/", site.logs())
            self.use(site)

    def test_gunicorn(self):
        need_services()
        with services() as running, self.proxied(running) as site:
            self.use(site)

    @contextmanager
    def proxied(self, running):
        with Site(running, CROWDSITE_URL=self.address) as site:
            site.add_study({"kind": "filtering", "title": "A", "items": ["B"], "criteria": ["C?"]})
            config = site.folder / "Caddyfile"
            config.write_text(
                (ROOT / "deploy/Caddyfile").read_text().replace("admin off", ONLY_HERE)
            )
            self.authority = site.folder / "caddy/pki/authorities/local/root.crt"
            environment = {
                **dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(site.folder)),
                "CROWDSITE_URL": self.address,
                "CROWDSITE_UPSTREAM": f"{HOST}:{site.port}",
            }
            site.start("web")
            command = [self.caddy, "run", "--config", config]
            with Process(command, site.folder / "proxy", self.port, env=environment) as self.proxy:
                self.proxy.wait_until(self.is_healthy)
                yield site

    def browser(self):
        trust = ssl.create_default_context(cafile=self.authority)
        connection = HTTPSConnection("localhost", self.port, timeout=TIMEOUT, context=trust)
        connection._create_connection = lambda *_: socket.create_connection((HOST, self.port))
        client = Client(self.port, connection)
        client.headers["Origin"] = self.address
        self.addCleanup(connection.close)
        return client

    def is_healthy(self):
        try:
            return self.browser().request("/health/").status == 200
        except FAILURES:
            return False

    def use(self, site):
        self.assertIn("no issues (0 silenced)", site.run("check", "--deploy").stdout)
        first, link = re.findall(rf"{self.address}(/\w+/\w+/)", site.run("links").stdout)

        researcher = self.browser()
        page = researcher.request(first)
        self.assertIn("max-age=", page.headers["Strict-Transport-Security"])
        self.assertIn("Secure", page.headers["Set-Cookie"])
        account = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
        researcher.request(first, page.hidden() | account)
        self.assertIn(self.address + link, researcher.request("/studies/a/recruit/").text)

        person = self.browser()
        question = person.request(link, person.request(link).hidden())
        person.request(person.path, question.hidden() | {"vote": "2"}, HX_Request="true")
        self.assertEqual(site.sql("SELECT value FROM filtering_vote"), [(2,)])

        # A made-up address does not get round the sign-in throttle.
        guesser = self.browser()
        guess = guesser.request("/sign-in/").hidden() | {"username": "ada", "password": "a guess"}
        replies = [
            guesser.request("/sign-in/", guess, X_Forwarded_For=f"192.0.2.{n}") for n in range(6)
        ]
        self.assertEqual((replies[0].status, replies[-1].status), (200, 429))

        with Client(site.port) as plain:
            plain.connection.request("GET", link)
            self.assertEqual(
                plain.connection.getresponse().headers["Location"], self.address + link
            )

        site.stop()
        self.assertEqual(person.request(f"{link}?PROLIFIC_PID={PLATFORM_ID}").status, 502)
        self.proxy.wait_until(lambda: "connection refused" in self.proxy.log.read_text())
        self.assertNotRegex(self.proxy.log.read_text(), f"/join/|{PLATFORM_ID}|remote_ip")
