"""Prolific's secure link, against a stand-in for its keys on loopback."""

import json
import logging
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from django.db import connection
from django.test import override_settings
from jwt.algorithms import RSAAlgorithm

from crowdsite.files.errors import BadInput
from crowdsite.server.logs import DiscreetFormatter
from crowdsite.studies import tasks
from crowdsite.studies.participants import prolific_keys
from tests.mining.test_waves import open_wave
from tests.site import Researcher, SiteTest, Visitor, link_of, mining_study

IDS = {"PROLIFIC_PID": "a" * 24, "STUDY_ID": "b" * 24, "SESSION_ID": "c" * 24}
REFUSED, UNCHECKED = "did not come from Prolific", "could not be checked"


class SecureLinks(SiteTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.keys = {name: rsa.generate_private_key(65537, 2048) for name in ("old", "new")}

    def setUp(self):
        super().setUp()
        self.published, self.fetches, self.may_reply, test = ["old"], 0, threading.Event(), self
        self.may_reply.set()

        class StandIn(BaseHTTPRequestHandler):
            def do_GET(self):
                test.fetches += 1
                test.may_reply.wait(5)
                self.send_response(200 if test.published else 503)
                self.end_headers()
                public = {
                    n: RSAAlgorithm.to_jwk(test.keys[n].public_key(), True) for n in test.published
                }
                keys = [
                    {**key, "kid": name, "use": "sig", "alg": "RS256"}
                    for name, key in public.items()
                ]
                self.wfile.write(json.dumps({"keys": keys}).encode())

            def log_message(self, *_):
                pass

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), StandIn))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.shutdown)
        self.enterContext(mock.patch.object(logging.getLogger("django.request"), "disabled", True))
        self.addCleanup(self.may_reply.set)
        self.enterContext(
            override_settings(PROLIFIC_KEYS=f"http://127.0.0.1:{server.server_port}/")
        )
        self.enterContext(mock.patch.dict("os.environ", no_proxy="127.0.0.1"))
        self.enterContext(
            mock.patch.multiple(
                prolific_keys, KEYS=prolific_keys.KeySet(), REST_SECONDS=0, PATIENCE=5
            )
        )
        recruiting = {"platform": "prolific", "exit_finished": "DONE", "prolific_workspace": "ours"}
        self.study = mining_study(questions=2, secure_link=True, **recruiting)

    def token(self, key="old", kid=None, ids=IDS, age=0, **claims):
        now, address = int(time.time()) - age, f"http://testserver{link_of(self.study)}"
        usual = {"iss": "https://www.prolific.com", "iat": now, "exp": now + 120, "aud": address}
        usual |= {"sub": ids.get("SESSION_ID"), "prolific": {"workspace_id": "ours", **ids}}
        claims = {name: value for name, value in (usual | claims).items() if value is not None}
        return jwt.encode(claims, self.keys[key], "RS256", {"kid": kid or key})

    def visit(self, token, ids=IDS, **options):
        return Visitor(self.study, "?" + urlencode({**ids, "prolific_token": token}), **options)

    def test_a_signed_link_lets_in_also_after_a_long_read_and_its_token_is_kept_nowhere(self):
        visitor = self.visit(token := self.token(), agree=False)
        self.assertNotIn(token, visitor.address + visitor.page.source)
        with mock.patch("time.time", return_value=time.time() + 3600):
            visitor.submit("visit")
        self.assertIn("DONE", visitor.finish().page.text)
        self.assertEqual(self.study.participants.get().platform_id, IDS["PROLIFIC_PID"])
        signature = token.rpartition(".")[2]
        self.assertNotIn(signature.encode(), b"".join(Researcher(self.study).bundle().values()))
        with connection.cursor() as cursor:
            for table in connection.introspection.table_names():
                self.assertNotIn(
                    signature, str(cursor.execute(f"SELECT * FROM {table}").fetchall())
                )
        record = logging.makeLogRecord({"msg": f"/x?prolific_token={token} and {token}"})
        self.assertNotIn(signature, DiscreetFormatter().format(record))

    def test_whatever_does_not_check_out_is_refused(self):
        claims = jwt.decode(self.token(), options={"verify_signature": False})
        other = IDS | {"PROLIFIC_PID": "d" * 24}
        for why, token in {
            "none": "",
            "junk": "a.b.c",
            "another's signature": self.token("new", kid="old"),
            "an unknown key": self.token("new"),
            "unsigned": jwt.encode(claims, None, "none", {"kid": "old"}),
            "a shared secret": jwt.encode(claims, "x" * 32, "HS256", {"kid": "old"}),
            "expired": self.token(age=200),
            "for ever": self.token(exp=None),
            "another site": self.token(aud="https://testserver.example.org"),
            "another study": self.token(aud="http://testserver/join/other/"),
            "no audience": self.token(aud=None),
            "another person": self.token(ids=other),
            "another submission": self.token(ids=IDS | {"SESSION_ID": "d" * 24}),
            "no person": self.token(ids={"SESSION_ID": IDS["SESSION_ID"]}),
            "another workspace": self.token(ids=IDS | {"workspace_id": "theirs"}),
        }.items():
            with self.subTest(why):
                visitor = self.visit(token)
                self.assertEqual(visitor.response.status_code, 403)
                self.assertIn(REFUSED, visitor.page.text)
        preview = IDS | {"SESSION_ID": "0abcdefghij"}
        self.assertIn(REFUSED, self.visit("", preview).page.text)
        passed = self.visit(self.token(), agree=False)
        invented = passed.address.replace(IDS["PROLIFIC_PID"], other["PROLIFIC_PID"])
        self.assertIn(REFUSED, Visitor(address=invented).page.text)
        passed.address = invented
        self.assertIn(REFUSED, passed.submit("visit").page.text)
        self.assertFalse(self.study.participants.exists())

    def test_the_audience_may_be_the_domain_and_the_ids_may_be_in_the_token_alone(self):
        for audience in ("testserver", "https://testserver", ["x", "http://testserver/"]):
            self.assertTrue(self.visit(self.token(aud=audience), ids={}).page.question)
        self.assertEqual(self.study.participants.count(), 1)

    def test_someone_who_has_entered_resumes_once_the_token_has_expired(self):
        first = self.visit(self.token()).answer()
        self.assertTrue(self.visit(self.token(age=9999)).page.question)
        self.assertIn(REFUSED, self.visit("").page.text)
        preview = IDS | {"SESSION_ID": "0abcdefghij"}  # It would show them the exit.
        self.assertIn(REFUSED, self.visit("", preview, client=first.client).page.text)
        self.published = []
        with mock.patch.object(prolific_keys, "KEYS", prolific_keys.KeySet()):
            self.assertTrue(self.visit(self.token(age=9999), client=first.client).page.question)
        self.assertEqual(self.study.participants.count(), 1)

    def test_a_later_wave_needs_a_token_too(self):
        self.visit(self.token()).finish()
        address = open_wave(self.study, exit_finished="SECOND")
        ids = IDS | {"STUDY_ID": "e" * 24, "SESSION_ID": "f" * 24}
        self.assertIn(REFUSED, Visitor(address=f"{address}?{urlencode(ids)}").page.text)
        ids["prolific_token"] = self.token(ids=ids, aud=f"http://testserver{address}")
        self.assertEqual(
            Visitor(address=f"{address}?{urlencode(ids)}").finish().page.exit, "SECOND"
        )

    def test_keys_are_cached_and_a_change_of_keys_is_followed(self):
        for _ in range(3):
            self.visit(self.token(), agree=False)
        self.published = ["new"]
        self.assertTrue(self.visit(self.token("new")).page.question)
        self.assertEqual(self.fetches, 2)
        self.assertIn(REFUSED, self.visit(self.token("old")).page.text)
        with mock.patch.object(prolific_keys, "REST_SECONDS", 60):
            for _ in range(3):
                self.visit(self.token("old"))
        self.assertEqual(self.fetches, 3)

    def test_without_the_keys_they_are_told_to_try_again_and_nobody_waits(self):
        self.published = []
        with self.assertLogs(prolific_keys.logger):
            visitor = self.visit(self.token())
        self.assertEqual(visitor.response.status_code, 503)
        self.assertIn(UNCHECKED, visitor.page.text)
        self.published = ["old"]
        self.may_reply.clear()
        with mock.patch.object(prolific_keys, "PATIENCE", 0):
            self.assertIn(UNCHECKED, visitor.refresh().page.text)
        self.may_reply.set()
        self.assertTrue(visitor.refresh().submit("visit").page.question)

    def test_the_sweep_fetches_the_keys_ahead_and_old_ones_are_not_trusted(self):
        with mock.patch.object(prolific_keys.KEYS, "fetch") as fetch:
            tasks.sweep()
            fetch.assert_called_once()
        self.visit(self.token(), agree=False)
        self.published = []
        too_old = mock.patch.multiple(prolific_keys, USABLE_SECONDS=-1, FRESH_SECONDS=-1)
        with too_old, self.assertLogs(prolific_keys.logger):
            self.assertIn(UNCHECKED, self.visit(self.token()).page.text)

    def test_a_researcher_needs_no_token_for_a_test_run_and_other_platforms_have_none(self):
        visitor = self.visit("", client=Researcher(self.study).client)
        self.assertTrue(visitor.page.question and self.study.participants.get().is_test)
        with self.assertRaisesRegex(BadInput, "only where participants come from Prolific"):
            mining_study(secure_link=True)
