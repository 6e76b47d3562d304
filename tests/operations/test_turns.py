"""Whose request a web process serves next, and clients that are slow or wrong."""

import io
import queue
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead
from unittest import mock

from django.test import SimpleTestCase

from crowdsite.server import gateway, listening
from crowdsite.server.gateway import AT_ONCE, BLOCK
from crowdsite.server.turns import Turns

PATIENCE = 60
LARGE = 100 * BLOCK
"""More than the system's buffers hold."""


class TakingTurns(SimpleTestCase):
    def test_a_short_queue_does_not_wait_behind_a_long_one(self):
        turns, release, order = Turns(1, "test"), threading.Event(), []
        turns.submit(release.wait)
        names = ["busy"] * 20 + ["small"]
        calls = [turns.submit(lambda name=name: order.append(name), name) for name in names]
        release.set()
        for call in calls:
            call.result(PATIENCE)
        self.assertEqual(order.index("small"), 1)

    def test_one_queues_calls_never_run_side_by_side(self):
        turns, release = Turns(4, "test"), threading.Event()
        turns.submit(release.wait, "study")
        second = turns.submit(release.is_set, "study")
        turns.submit(release.set, "another")
        self.assertTrue(second.result(PATIENCE))

    def test_a_failure_takes_no_other_call_with_it(self):
        turns = Turns(1, "test")
        failing, following = turns.submit(lambda: 1 / 0, "a"), turns.submit(lambda: 7, "a")
        self.assertIsInstance(failing.exception(PATIENCE), ZeroDivisionError)
        self.assertEqual(following.result(PATIENCE), 7)


class TheServer(SimpleTestCase):
    def setUp(self):
        self.served, self.release = queue.SimpleQueue(), threading.Semaphore(0)
        self.closed = threading.Semaphore(0)
        self.enterContext(mock.patch.object(listening, "LOOK_SECONDS", 0.01))
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.address, stop = listener.getsockname(), threading.Event()
        self.threads = self.enterContext(ThreadPoolExecutor(20))
        self.threads.submit(listening.run, self.site, [listener], lambda: not stop.is_set())
        self.addCleanup(stop.set)
        self.addCleanup(self.release.release, 50)

    def site(self, environ, start_response):
        """It sends the body back. A request to a busy address lasts until it is released."""
        self.environ, path = environ, environ["PATH_INFO"]
        self.served.put(path)
        if "busy" in path:
            self.release.acquire(timeout=PATIENCE)
        start_response("200 OK", [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")])
        if path == "/file/":
            file = io.BytesIO(bytes(LARGE))
            file.close = self.closed.release
            return environ["wsgi.file_wrapper"](file)
        return io.BytesIO(bytes(LARGE) if path == "/stream/" else environ["wsgi.input"].read())

    def begin(self, path, body=None, method="POST", **headers):
        client = self.enterContext(closing(HTTPConnection(*self.address, timeout=PATIENCE)))
        client.request(method, path, body, headers)
        return client

    def send(self, path, body=None):
        return self.begin(path, body).getresponse().read()

    def next_served(self, count):
        return [self.served.get(timeout=PATIENCE) for _ in range(count)]

    def test_researchers_and_participants_share_no_queue(self):
        participant = self.begin("/take/busy/")
        self.next_served(1)
        self.send("/studies/quiet/")
        self.release.release()
        participant.getresponse()  # Or one of the next requests could take its release.
        for _ in range(AT_ONCE + 3):
            self.begin("/studies/busy/")
        self.next_served(1 + AT_ONCE)
        self.send("/take/quiet/")
        self.send("/static/site.css")
        self.assertEqual(self.next_served(2), ["/take/quiet/", "/static/site.css"])
        self.assertTrue(self.served.empty())

    def test_slow_senders_hold_up_nobody(self):
        for path in ("/take/one/", "/studies/one/"):
            slow = [self.begin(path, b"sl", **{"Content-Length": "4"}) for _ in range(AT_ONCE)]
            self.assertEqual(self.send(path, b"fast"), b"fast")
            slow[0].send(b"ow")
            self.assertEqual(slow[0].getresponse().read(), b"slow")

    def test_stalled_downloads_hold_up_nobody(self):
        for path in ("/file/", "/stream/"):
            stalled = [self.begin(path).getresponse() for _ in range(AT_ONCE)]
            self.assertEqual(self.send("/sign-in/", b"me"), b"me")
            self.assertEqual(len(stalled[0].read()), LARGE)

    def test_a_client_that_stays_stalled_is_cut_off_and_its_file_closed(self):
        with mock.patch.object(gateway, "STALLED_SECONDS", 0.05):
            sender = self.begin("/take/one/", b"sl", **{"Content-Length": "4"})
            self.assertEqual(sender.getresponse().status, 408)
            download = self.begin("/file/").getresponse()
            self.assertTrue(self.closed.acquire(timeout=PATIENCE))
        self.assertRaises((IncompleteRead, ConnectionError), download.read)
        self.assertEqual(self.next_served(1), ["/file/"])

    def test_a_long_body_arrives_whole_and_one_past_the_limit_is_refused(self):
        body = bytes(range(256)) * (BLOCK // 100)
        self.assertEqual(self.send("/take/one/", body), body)
        self.assertEqual(self.send("/take/one/", iter([b"in ", b"chunks"])), b"in chunks")
        with self.settings(LARGEST_REQUEST=3):
            for sent in (b"four", iter([b"fo", b"ur"])):
                self.assertEqual(self.begin("/new/", sent).getresponse().status, 413)

    def test_a_client_that_asks_first_is_told_to_go_on(self):
        client = self.begin("/new/", b"", **{"Expect": "100-continue", "Content-Length": "4"})
        self.assertEqual(client.sock.recv(100), b"HTTP/1.1 100 Continue\r\n\r\n")
        client.send(b"file")
        self.assertEqual(client.getresponse().read(), b"file")

    def test_head_gets_no_body(self):
        client = self.begin("/file/", method="HEAD")
        client.getresponse().read()
        client.request("POST", "/next/", b"next")
        self.assertEqual(client.getresponse().read(), b"next")

    def test_what_the_site_is_told_of_a_request(self):
        headers = {"X-Forwarded-For": "192.0.2.1", "X_Forwarded_For": "192.0.2.2"}
        reply = self.begin("/caf%C3%A9/?id=a%26b+c", **headers).getresponse()
        self.assertEqual(reply.headers.get_all("Set-Cookie"), ["a=1", "b=2"])
        names = ("PATH_INFO", "QUERY_STRING", "HTTP_X_FORWARDED_FOR", "REMOTE_ADDR")
        self.assertEqual(
            [self.environ[name] for name in names],
            ["/café/".encode().decode("latin-1"), "id=a%26b+c", "192.0.2.1", "127.0.0.1"],
        )
