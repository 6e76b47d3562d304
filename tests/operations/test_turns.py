"""Whose request a web process serves next."""

import io
import queue
import threading
from concurrent.futures import ThreadPoolExecutor

from django.http import HttpResponse
from django.test import SimpleTestCase

from crowdsite.server.turns import AT_ONCE, Turns

PATIENCE = 60


class TakingTurns(SimpleTestCase):
    def setUp(self):
        self.served, self.release = queue.SimpleQueue(), threading.Semaphore(0)
        self.turns = Turns(self.site)
        self.server = self.enterContext(ThreadPoolExecutor(50))
        self.addCleanup(self.release.release, 50)

    def site(self, environ, start_response):
        """A request to a busy address lasts until it is released."""
        self.served.put(environ["PATH_INFO"])
        if "busy" in environ["PATH_INFO"]:
            self.release.acquire(timeout=PATIENCE)
        return HttpResponse(environ["wsgi.input"].read())

    def send(self, path, body=None):
        environ = {"PATH_INFO": path, "CONTENT_LENGTH": "4", "wsgi.input": body or io.BytesIO()}
        return self.server.submit(lambda: b"".join(self.turns(environ, None)))

    def next_served(self, count):
        return [self.served.get(timeout=PATIENCE) for _ in range(count)]

    def test_a_small_studys_request_does_not_wait_behind_a_large_studys_crowd(self):
        for _ in range(20):
            self.send("/take/busy/")
        self.next_served(1)
        small = self.send("/take/small/", io.BytesIO(b"vote"))
        released = 0
        while released < 20 and not small.done():
            self.release.release()
            released += 1
            threading.Event().wait(0.05)
        self.assertEqual(small.result(PATIENCE), b"vote")
        self.assertLess(released, 20)

    def test_researchers_and_participants_share_no_queue(self):
        participant = self.send("/take/busy/")
        self.next_served(1)
        self.send("/studies/quiet/").result(PATIENCE)
        self.assertFalse(participant.done())
        self.release.release()
        participant.result(PATIENCE)  # Or one of the next requests could take its release.
        for _ in range(AT_ONCE + 3):
            self.send("/studies/busy/")
        self.next_served(1 + AT_ONCE)
        self.send("/take/quiet/").result(PATIENCE)
        self.send("/static/site.css").result(PATIENCE)
        self.assertEqual(self.next_served(2), ["/take/quiet/", "/static/site.css"])
        self.assertTrue(self.served.empty())

    def test_a_slow_phone_holds_up_nobody(self):
        reading, sent = threading.Event(), threading.Event()
        self.addCleanup(sent.set)

        class Slow:
            def read(self, size):
                reading.set()
                return sent.wait(PATIENCE) and b"slow"

        slow = self.send("/take/one/", Slow())
        reading.wait(PATIENCE)
        self.assertEqual(self.send("/take/one/", io.BytesIO(b"fast")).result(PATIENCE), b"fast")
        sent.set()
        self.assertEqual(slow.result(PATIENCE), b"slow")
