"""Simulated participants, who send over HTTP what the site's script sends from a browser."""

import random
import re
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from html import unescape
from http.client import HTTPConnection, HTTPException, HTTPMessage
from ipaddress import ip_address
from typing import NamedTuple, Self
from urllib.parse import urlencode, urlsplit

from benchmarks.load.processes import HOST

FAILURES = (OSError, HTTPException)
TIMEOUT = 30
"""As long as the site's own script waits."""
POLL_SECONDS = 1.5
"""As the waiting page does."""
RETRY_SECONDS = 0.2
SKIP = {"skip": "1"}
HIDDEN = re.compile(r'<input type="hidden" name="(\w+)" value="([^"]*)"')


class Reply(NamedTuple):
    status: int
    headers: HTTPMessage
    text: str

    def hidden(self) -> dict[str, str]:
        """The page's hidden fields."""
        return {name: unescape(value) for name, value in HIDDEN.findall(self.text)}


class Client:
    """One browser's connection and cookies."""

    def __init__(self, port: int, connection: HTTPConnection | None = None) -> None:
        self.connection = connection or HTTPConnection(HOST, port, timeout=TIMEOUT)
        self.cookies: dict[str, str] = {}
        self.headers: dict[str, str] = {}
        self.path = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def request(self, path: str, form: Mapping[str, str] | None = None, **headers: str) -> Reply:
        """A GET, or with a form a POST. It follows redirects, but never to another host."""
        sent = {**self.headers, **{name.replace("_", "-"): v for name, v in headers.items()}}
        sent["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        if form is not None:
            sent["Content-Type"] = "application/x-www-form-urlencoded"
        body = None if form is None else urlencode(form).encode()
        try:
            self.connection.request("GET" if form is None else "POST", path, body, sent)
            response = self.connection.getresponse()
            text = response.read().decode(errors="replace")
        except FAILURES:
            self.connection.close()
            raise
        for cookie in response.headers.get_all("Set-Cookie", []):
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        if response.status in (302, 303, 307):
            target = urlsplit(response.headers["Location"])
            return self.request(target._replace(scheme="", netloc="").geturl())
        self.path = path
        return Reply(response.status, response.headers, text)


Answerer = Callable[[str, random.Random], dict[str, str]]
"""From a question's HTML to the fields that answer it."""


def at_random(page: str, rng: random.Random) -> dict[str, str]:
    if 'name="vote"' in page:
        return {"vote": str(rng.choice([-3, -2, -1, 1, 2, 3]))}
    fields = {"frequency": str(rng.randint(1, 5)), "confidence": str(rng.randint(0, 4))}
    if 'name="condition_1"' in page:
        terms = list(
            dict.fromkeys(re.findall(r'<option value="([^"]*)">(?=<(?:option|/data))', page))
        )
        fields["condition_1"], fields["outcome_1"] = map(unescape, rng.sample(terms, 2))
    return fields


@dataclass
class Crowd:
    """Like the site's script, each person sends an answer again until it is accepted."""

    port: int
    link: str
    answerer: Answerer = at_random
    pause: float = 0.0
    """Seconds from one of a person's answers to their next."""
    undos: float = 0.0
    skips: float = 0.0
    """The shares of answers that are undone at once, and of questions that are skipped."""
    undone: int = 0
    accepted: dict[str, dict[str, str]] = field(default_factory=dict)
    """What was sent, by lease, for each answer that the site has acknowledged."""
    sent: set[str] = field(default_factory=set)
    times: list[tuple[float, float]] = field(default_factory=list)
    """When each accepted answer's reply came, and how long it took."""
    other_times: list[float] = field(default_factory=list)
    """How long joining, consenting and polling took."""
    errors: list[str] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    _stop: threading.Event = field(default_factory=threading.Event)
    _threads: list[threading.Thread] = field(default_factory=list)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self, people: int, within: float = 0.0) -> Self:
        """They arrive at random within so many seconds. Whoever finishes is replaced."""
        for number in range(people):
            rng = random.Random(number)
            thread = threading.Thread(target=self._come, args=(rng, rng.random() * within, number))
            thread.start()
            self._threads.append(thread)
        return self

    def stop(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _come(self, rng: random.Random, delay: float, number: int) -> None:
        # As in a real crowd, people have addresses of their own. All of these are loopback.
        source = str(ip_address(HOST) + number), 0
        self._stop.wait(delay)
        while not self._stop.is_set():
            connection = HTTPConnection(HOST, self.port, TIMEOUT, source)
            with Client(self.port, connection) as client:
                try:
                    self._sit(client, rng)
                except InterruptedError:
                    return
                except Exception as error:
                    self.errors.append(f"The simulated person failed: {error!r}")
                    raise

    def _sit(self, client: Client, rng: random.Random) -> None:
        reply = self._insist(client, self.link)
        if "visit" not in reply.hidden():  # The study is closed.
            self._stop.wait(POLL_SECONDS)
            return
        reply = self._insist(client, self.link, reply.hidden())
        while "data-finished" not in reply.text:
            form = reply.hidden()
            if "lease" in form:
                self._stop.wait(self.pause)
                if rng.random() < self.skips and 'name="skip"' in reply.text:
                    reply = self._insist(client, client.path, form | SKIP, HX_Request="true")
                    continue
                answer = form | self.answerer(reply.text, rng)
                reply = self._insist(client, client.path, answer, HX_Request="true")
                if rng.random() < self.undos and 'name="undo"' in reply.text:
                    form["undo"] = form.pop("lease")
                    reply = self._insist(client, client.path, form, HX_Request="true")
                    self.undone += 1
            else:
                self.waits.append(time.monotonic())
                self._stop.wait(POLL_SECONDS)
                reply = self._insist(client, client.path, HX_Request="true")

    def _insist(
        self, client: Client, path: str, form: dict[str, str] | None = None, **headers: str
    ) -> Reply:
        lease = form and "skip" not in form and form.get("lease")
        while not self._stop.is_set():
            began = time.monotonic()
            if lease:
                self.sent.add(lease)
            try:
                reply = client.request(path, form, **headers)
            except FAILURES as error:
                self.errors.append(type(error).__name__)
            else:
                now = time.monotonic()
                if reply.status != 200:
                    kept = lease and reply.hidden().get("lease") == lease
                    self.errors.append(f"{reply.status}{', answer kept' if kept else ''}")
                elif not (form and lease):
                    self.other_times.append(now - began)
                    return reply
                elif reply.hidden().get("lease") == lease:
                    raise AssertionError("The site refused the form.")
                else:
                    self.accepted[lease] = form
                    self.times.append((now, now - began))
                    return reply
            self._stop.wait(RETRY_SECONDS)
        raise InterruptedError
