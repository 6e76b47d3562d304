"""Whose request a web process serves next.

The web server gives each request a thread, and most of those only wait here. The few that work
decide how many database connections the process needs, and how much memory.
"""

import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from io import BytesIO
from weakref import WeakValueDictionary
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection

PARTICIPANTS = ("/take/", "/join/")
AT_ONCE = 4
"""Participants' requests that are served side by side, and as many of the others."""


class Turns:
    """A WSGI application in which studies take turns, however many people each has.

    Participants' requests for one address go one at a time. Side by side they would only queue for
    the study's lock, and slow down its holder. They share no queue with the researchers.
    """

    def __init__(self, site: WSGIHandler) -> None:
        self._site = site
        # SQLite has one writer at a time, and one thread serves more answers than several.
        threads = 1 if connection.vendor == "sqlite" else AT_ONCE
        self._participants = ThreadPoolExecutor(threads, "participants")
        self._queues: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._queues_lock = threading.Lock()
        self._others = threading.Semaphore(AT_ONCE)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path, length = environ["PATH_INFO"], environ.get("CONTENT_LENGTH") or "0"
        if is_small := length.isdecimal() and int(length) <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            # A phone that is slow to send its form must not hold up the others.
            environ["wsgi.input"] = BytesIO(environ["wsgi.input"].read(int(length)))
        if not (is_small and path.startswith(PARTICIPANTS)):
            return self._serve_other(environ, start_response)
        with self._queues_lock:
            queue = self._queues.setdefault(path, threading.Lock())
        with queue:
            return self._participants.submit(self._site, environ, start_response).result()

    def _serve_other(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterator[bytes]:
        """On the server's own thread, since a download reads the database while it is sent."""
        is_static = environ["PATH_INFO"].startswith(settings.STATIC_URL)
        with (
            nullcontext() if is_static else self._others,
            closing(connection),
            closing(self._site(environ, start_response)) as body,
        ):
            yield from body
